"""How PostgreSQL spells values for `Texts.from_stream`, in queries and in the aggregate alike.

This SQL runs under the caller's search path, so it names the schema of everything.
"""

from attrudf.names import literal
from attrudf.signature import Kind
from attrudf.signature.texts import (
    END_MARK,
    MAX_SEARCHED_BYTES,
    MAX_VALUE_BYTES,
    NULL_MARK,
    STAND_IN,
)

SPELLING_SETTINGS = {
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "TimeZone": "UTC",
    "bytea_output": "hex",
    "extra_float_digits": "1",
    "lc_monetary": "C",
}

# A type is known by its output function, which a domain shares with its base type.
_OUTPUTS = {
    Kind.NUMBER: "int2out int4out int8out numeric_out float4out float8out oidout cash_out",
    Kind.DATE: "date_out timestamp_out timestamptz_out",
    Kind.TIME: "time_out timetz_out",
    Kind.INTERVAL: "interval_out",
    Kind.BOOLEAN: "boolout",
    Kind.BINARY: "byteaout",
    Kind.NESTED: "array_out record_out",
}
KIND_OF_OUTPUT = {output: kind for kind, outputs in _OUTPUTS.items() for output in outputs.split()}

# These are cast to text: it is quick, no setting changes it, and it drops char(n)'s padding.
# Any other type goes through its output function, since its cast may be a user's code.
CAST_OUTPUTS = (
    "textout",
    "varcharout",
    "bpcharout",
    "boolout",
    "int2out",
    "int4out",
    "int8out",
    "numeric_out",
)


# SQL_ASCII holds bytes of no known encoding; a conversion would fail on the first stray one.
STREAM_ENCODING_SQL = "CASE getdatabaseencoding() WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END"


def mark_sql(mark: bytes) -> str:
    return f"E'\\x{mark.hex()}'"


def cast_sql(value: str) -> str:
    return f"{value}::pg_catalog.text"


def output_sql(value: str) -> str:
    is_not_null = f"pg_catalog.num_nulls({value}) OPERATOR(pg_catalog.=) 0"  # also for a row
    return f"CASE WHEN {is_not_null} THEN pg_catalog.concat({value}) END"


def safe_text_sql(text: str, longest: int = MAX_SEARCHED_BYTES, *, is_stored: bool = False) -> str:
    """`text`, cut short and free of the stream's marks. If stored, it is cheap to use twice."""
    whole = f'{text} COLLATE pg_catalog."C"'
    text = f"pg_catalog.substr({whole}, 1, {longest})"
    if is_stored:  # substr walks through the characters, which is slower than sending some more
        is_short = f"pg_catalog.octet_length({whole}) OPERATOR(pg_catalog.<=) {2 * longest}"
        text = f"CASE WHEN {is_short} THEN {whole} ELSE {text} END"
    for mark in (END_MARK, NULL_MARK):
        text = f"pg_catalog.replace({text}, {mark_sql(mark)}, {mark_sql(STAND_IN)})"
    return text


def value_sql(value: str, output: str, longest: int) -> str:
    kind = KIND_OF_OUTPUT.get(output, Kind.TEXT)
    if kind == Kind.BINARY:
        value = f"pg_catalog.substr({value}, 1, {MAX_VALUE_BYTES // 2})"
    text = cast_sql(value) if output in CAST_OUTPUTS else output_sql(value)
    if output == "numeric_out":  # it may have 147,455 digits
        return f"pg_catalog.substr({text}, 1, {MAX_VALUE_BYTES})"
    if kind not in (Kind.TEXT, Kind.NESTED):
        return text
    return safe_text_sql(text, longest, is_stored=output in ("textout", "varcharout"))


def row_sql(values: list[str], encoding: str) -> str:
    """One row of the stream, from the `value_sql` of each column."""
    fields = f"ARRAY[{', '.join([*values, literal('')])}]"
    text = f"pg_catalog.array_to_string({fields}, {mark_sql(END_MARK)}, {mark_sql(NULL_MARK)})"
    return f"pg_catalog.convert_to({text}, '{encoding}')"


def field_sql(text: str) -> str:
    """One value of the stream, inside the extension."""
    field = f"pg_catalog.textcat(COALESCE({text}, {mark_sql(NULL_MARK)}), {mark_sql(END_MARK)})"
    return f"pg_catalog.convert_to({field}, attrudf.stream_encoding())"
