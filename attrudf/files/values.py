"""Text cells as typed columns. A column gets a type only if every value in it has that type."""

import re
from decimal import Context
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from attrudf import spellings
from attrudf.errors import BadFile, InvalidArgument, did_you_mean
from attrudf.files.grid import (
    MISSING_AMONG_VALUES,
    MISSING_ANYWHERE,
    VALUE_TYPES,
    Body,
    cell_type,
    in_parallel,
    tidy,
    without,
)
from attrudf.files.options import LoadedFile, Options, excerpt

SAMPLE_VALUES, MANY_VALUES = 50, 30

# The ways in which a column can be read, by the value of the option that would choose each.
# A column that no option affects has one reading, under PLAIN; one that is text has none.
Readings = dict[str, pa.ChunkedArray]
PLAIN = ""

EXACT_DIGITS, DECIMAL_DIGITS = 15, 38  # that a double always keeps, and that a decimal can
_NUMBERS = {mark: f"{spellings.number_pattern(mark)}|[-+]?(?i:inf|infinity)" for mark in ".,"}
# Identifiers and addresses, such as 123.456.789, are all of one length; amounts are not.
_GROUPED_CODE = r"\d{1,3}(?:[. ]\d{3}){2,}"
_VERSION = r"\d+(?:\.(?:0|[1-9]\d?))?"  # counts on from 3.9 to 3.10, and so is never 3.05
_IP_ADDRESS = r"\d{1,3}(?:\.[12]\d\d){3}"

_DATE_PATTERNS = {  # with the order of day and month that each implies
    spellings.date_pattern(own, named=True) + spellings.TIME_AFTER_DATE: spellings.date_order(own)
    for own in spellings.DATE_FORMATS
} | {spellings.CLOCK: PLAIN}
_ISO_TYPES = (pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.timestamp("ns"))
_MONTH_NUMBERS = {"sept": "9"} | {
    name[:size]: str(at) for at, name in enumerate(spellings.MONTHS, 1) for size in (3, None)
}
_WIDE_DIGITS = f"[-+.,:/ 0-9{spellings.FULL_WIDTH}]+"  # or narrow ones


def sample_of(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The first values, which rule out most readings at no cost."""
    start = cells[:SAMPLE_VALUES].drop_null()
    return start if len(start) else cells.drop_null()[:SAMPLE_VALUES]


def matches(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$")


def sample_matches(cells: pa.ChunkedArray, pattern: str) -> bool:
    """In Python, which caches compiled patterns. Arrow would compile one for each column."""
    sample = sample_of(cells).to_pylist()
    return bool(sample) and all(map(re.compile(pattern, re.ASCII).fullmatch, sample))


def all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    return sample_matches(cells, pattern) and bool(pc.all(matches(cells, pattern)).as_py())


def any_true(flags: pa.ChunkedArray) -> bool:
    return bool(pc.any(flags).as_py())


def cast_or_none(cells: pa.ChunkedArray, data_type: pa.DataType) -> pa.ChunkedArray | None:
    try:
        sample_of(cells).cast(data_type)
        return cells.cast(data_type)
    except pa.ArrowInvalid:
        return None


def read_numbers(cells: pa.ChunkedArray) -> Readings:
    """By decimal mark. 1,234 has two readings, 1,5 has one and 12 is plain."""
    marks = [mark for mark in ".," if sample_matches(cells, _NUMBERS[mark])]
    if not marks or _are_codes(cells):
        return {}
    if (integers := cast_or_none(cells, pa.int64())) is not None:
        return {PLAIN: integers}
    return _distinct_readings({mark: _numbers_by_mark(cells, mark) for mark in marks})


def _distinct_readings(attempts: dict[str, pa.ChunkedArray | None]) -> Readings:
    readings = {option: values for option, values in attempts.items() if values is not None}
    first, *others = [*readings.values()] or [None]
    return {PLAIN: first} if others and others[0].equals(first) else readings


def currency_of(cells: pa.ChunkedArray) -> str | None:
    signs = re.findall(f"[{spellings.CURRENCY_SIGNS}]", "".join(sample_of(cells).to_pylist()))
    return signs[0] if signs else None


def _are_codes(cells: pa.ChunkedArray) -> bool:
    """Leading zeros, telephone numbers and their like."""
    signed_or_zero = cells.filter(pc.less(cells, "1"))  # a pattern is slow on every cell
    if any_true(matches(signed_or_zero, r"[-+]?0[\dxX].*|\+[\d ]{8,}")):
        return True
    if all_match(cells, _GROUPED_CODE) and len(pc.unique(pc.binary_length(cells).drop_null())) == 1:
        return True
    return any(all_match(cells, own) for own in (_IP_ADDRESS, r"\+[\d ]+", r"\(\d+\)|\d+-"))


def _numbers_by_mark(cells: pa.ChunkedArray, mark: str) -> pa.ChunkedArray | None:
    """Arrow's own parser first: it is many times faster than a pattern."""
    plain: pa.ChunkedArray | None = cells
    if mark == ",":
        has_points = any_true(pc.match_substring(cells, "."))
        plain = None if has_points else pc.replace_substring(cells, ",", ".")
    if plain is not None and (values := _plain_numbers(plain)) is not None:
        return values
    if not all_match(cells, _NUMBERS[mark]):
        return None
    # A second currency stays in, and fails the parse.
    marks = f"[{spellings.GROUP_SEPARATORS[mark]}{currency_of(cells) or ''}]"
    bare = pc.replace_substring(pc.replace_substring_regex(cells, marks, ""), spellings.MINUS, "-")
    signed = pc.replace_substring_regex(bare, spellings.NEGATIVE, r"-\1\2")
    return _plain_numbers(pc.replace_substring(signed, ",", "."))


def _plain_numbers(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    if all_match(cells, r"[-+]?\d+"):
        return cast_or_none(pc.ascii_ltrim(cells, "+"), pa.int64())
    # Where no number has a fraction, 12E3 is a code.
    if all_match(cells, r"\+?[\deE]+") or (values := cast_or_none(cells, pa.float64())) is None:
        return None
    lengths, points = pc.binary_length(cells), pc.find_substring(cells, ".")
    decimals = pc.if_else(pc.less(points, 0), 0, pc.subtract(lengths, pc.add(points, 1)))
    fewest, most = pc.min_max(decimals).as_py().values()
    is_extreme = pc.or_(pc.less(pc.abs(values), 1e-300), pc.is_inf(values))
    is_long = pc.or_(is_extreme, pc.greater(lengths, EXACT_DIGITS))
    long, printed = cells.filter(is_long), values.filter(is_long).cast(pa.string())
    if not all(map(fits_double, pc.unique(long.filter(pc.not_equal(long, printed))).to_pylist())):
        scale = min(most, DECIMAL_DIGITS)
        if not all_match(cells, rf"[-+]?\d{{0,{DECIMAL_DIGITS - scale}}}(\.\d{{0,{scale}}})?"):
            return None
        values = cells.cast(pa.decimal128(DECIMAL_DIGITS, scale))
    return None if fewest < most and _last_zeros_count(cells, values, decimals) else values


def fits_double(text: str) -> bool:
    """Whether the nearest double, printed with as many digits, gives the same number."""
    value = float(text)
    if text == str(value) or text == format(value, ".18e" if "e" in text else ".17g"):  # quick
        return True
    digits = len(re.sub(r"[eE].*|\D", "", text).strip("0"))
    read = Context(prec=len(text) + DECIMAL_DIGITS, traps=[]).create_decimal
    return read(f"{value:.{max(digits - 1, 0)}e}") == read(text) != 0 or not digits


def _last_zeros_count(cells: pa.Array, values: pa.Array, decimals: pa.Array) -> bool:
    """Whether these may be codes: 345.1 beside 345.10, or the version 3.10 beside 3.9."""
    has_tenth = all_match(cells, _VERSION) and any_true(pc.ends_with(cells, ".10"))
    if has_tenth and any_true(pc.equal(decimals, 1)):
        return True
    is_padded = pc.and_(pc.ends_with(cells, "0"), pc.greater(decimals, 0))
    padded = pc.unique(values.filter(pc.and_(is_padded, pc.not_equal(values, 0))))
    if len(pc.unique(cells.filter(pc.is_in(values, padded)))) == len(padded):
        return False
    # Measurements may be padded in some rows only: many recur, and the last place is never used.
    longest = cells.filter(pc.equal(decimals, pc.max(decimals)))
    recur = MANY_VALUES <= pc.count_distinct(cells).as_py() < pc.count(cells).as_py()
    return not (recur and all_match(longest, ".*0"))


def read_dates(cells: pa.ChunkedArray) -> Readings:
    """By the order of day and month. 01/02/2024 has two readings."""
    if sample_matches(cells, spellings.ISO_DATE) and (values := _from_iso(cells)) is not None:
        return {PLAIN: values}
    if not (patterns := [pattern for pattern in _DATE_PATTERNS if sample_matches(cells, pattern)]):
        return {}
    distinct = pc.unique(cells).drop_null()  # dates repeat, so each is read once
    readings = _distinct_readings({_DATE_PATTERNS[p]: _by_pattern(distinct, p) for p in patterns})
    places = pc.index_in(cells, distinct)
    return {order: pc.take(values, places) for order, values in readings.items()}


def _from_iso(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    attempts = (cast_or_none(cells, data_type) for data_type in _ISO_TYPES)
    return next((values for values in attempts if values is not None), None)


def _by_pattern(cells: pa.Array, pattern: str) -> pa.Array | None:
    """Rewrites the cells as ISO 8601, which Arrow reads strictly."""
    found = pc.extract_regex(cells, f"^{pattern}$")
    if found.null_count:
        return None
    parts = {field.name: found.field(field.name) for field in found.type}
    if "year" not in parts:
        moments = cast_or_none(_join("T", "1970-01-01", _iso_time(parts)), pa.timestamp("us"))
        return None if moments is None else moments.cast(pa.time64("us"))
    year, month = parts["year"], pc.ascii_rtrim(pc.ascii_lower(parts["month"]), ".")
    century = pc.if_else(pc.less(year, str(spellings.FIRST_TWO_DIGIT_YEAR)[2:]), "20", "19")
    year = pc.if_else(pc.equal(pc.binary_length(year), 2), _join("", century, year), year)
    named = pc.take([*_MONTH_NUMBERS.values()], pc.index_in(month, pa.array([*_MONTH_NUMBERS])))
    date = _join("-", year, pc.if_else(pc.ascii_is_decimal(month), month, named), parts["day"])
    if any_true(pc.not_equal(parts["hour"], "")):
        zone = pc.replace_substring(parts["zone"], "UTC", "Z")
        date = pc.binary_join_element_wise(date, "T", _iso_time(parts), zone, "")
    return None if date.null_count else _from_iso(date)


def _join(separator: str, *fields: pa.Array | str) -> pa.Array:
    """Each field with at least two digits."""
    return pc.binary_join_element_wise(*(pc.ascii_lpad(own, 2, "0") for own in fields), separator)


def _iso_time(parts: dict[str, pa.Array]) -> pa.Array:
    hour, half = _join("", parts["hour"]).cast(pa.int32()), pc.ascii_lower(parts["half"])
    is_twelve = pc.and_(pc.equal(hour, 12), pc.not_equal(half, ""))
    hour = pc.add(pc.if_else(is_twelve, 0, hour), pc.if_else(pc.equal(half, "pm"), 12, 0))
    return _join(":", hour.cast(pa.string()), parts["minute"], parts["second"])


class _Column(NamedTuple):
    name: str
    text: pa.ChunkedArray
    readings: Readings


def typed_table(body: Body, options: Options, loaded: LoadedFile) -> pa.Table:
    for name in options.text_columns:
        if name not in body.columns:
            hint = did_you_mean(name, body.columns, f"The columns are {', '.join(body.columns)}.")
            raise InvalidArgument(f"text_columns names {name!r}, which is not a column", hint)
    columns = in_parallel(lambda own: _read_column(own, body.columns[own], options), body.columns)
    # A column with one reading, such as 13/02/2024, settles those with two, such as 01/02/2024.
    written = (column.readings for column in columns if column.name not in body.with_floats)
    settled = {next(iter(readings)) for readings in written if len(readings) == 1}
    typed = {}
    for column in columns:
        typed[column.name] = next(iter(column.readings.values()), column.text)
        if len(column.readings) > 1:
            typed[column.name] = _choose_reading(column, body, settled, options, loaded)
        if not column.readings and column.name not in options.text_columns:
            _note_stray_text(column, body, loaded)
        elif column.readings and (sign := currency_of(column.text)):
            loaded.notes.append(f"column {column.name!r} is in {sign}")
    return pa.table(typed)


def _read_column(name: str, cells: pa.ChunkedArray, options: Options) -> _Column:
    shortest = pc.min(pc.binary_length(cells)).as_py() or 0

    def without_markers(markers: tuple[str, ...]) -> pa.ChunkedArray:
        chosen = markers if options.missing is None else options.missing
        # Looking up every cell costs more than parsing it, and often none is short enough.
        if shortest > max((len(marker.encode()) for marker in chosen), default=0):
            return cells
        return without(cells, pc.is_in(cells, pa.array(chosen, pa.string())))

    if name not in options.text_columns:
        values = _with_ascii_digits(without_markers(MISSING_AMONG_VALUES))
        if readings := read_numbers(values) or read_dates(values):
            return _Column(name, values, readings)
        if all_match(values, "(?i:true|false)"):
            return _Column(name, values, {PLAIN: values.cast(pa.bool_())})
    if sample_matches(cells, '=".*"'):  # how exports stop a spreadsheet from changing a code
        cells = tidy(pc.replace_substring_regex(cells, '^="(.*)"$', r"\1"))
    return _Column(name, without_markers(MISSING_ANYWHERE), {})


def _with_ascii_digits(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if not sample_matches(cells, _WIDE_DIGITS) or pc.all(pc.string_is_ascii(cells)).as_py():
        return cells
    # Only these cells, since NFKC would also turn 10² into 102.
    return pc.if_else(matches(cells, _WIDE_DIGITS), pc.utf8_normalize(cells, "NFKC"), cells)


def _choose_reading(
    column: _Column, body: Body, settled: set[str], options: Options, loaded: LoadedFile
) -> pa.ChunkedArray:
    """One of a column's two readings. `settled` has those that other columns are known to need."""
    first, second = column.readings
    option = "decimal" if "." in column.readings else "date_order"
    at = pc.index(pc.not_equal(*column.readings.values()), True).as_py()
    example = column.text[at].as_py()
    has_point = option == "decimal" and "." in example
    if chosen := "." if has_point and column.name in body.with_floats else getattr(options, option):
        return column.readings[chosen]
    evidence = settled & {first, second}
    if has_point and (loaded.delimiter == "," or evidence == {"."}):
        return column.readings["."]
    # Where the comma is the decimal mark, programs write semicolons between cells.
    is_usual = loaded.delimiter != ";" if has_point else loaded.delimiter == ","
    if option == "decimal" and is_usual and not evidence:
        evidence = {"."}
    if len(evidence) != 1:
        raise BadFile(
            f"{example!r} in row {body.positions[at] + 1}, column {column.name!r}, could be "
            f"{column.readings[first][at]} or {column.readings[second][at]}",
            f"Pass {option}={first!r} for the first, or {option}={second!r} for the second.",
        )
    values, where = column.readings[evidence.pop()], f"{example!r} in column {column.name!r}"
    loaded.notes.append(f"{where} is read as {values[at]}; the option {option} can change that")
    return values


def _note_stray_text(column: _Column, body: Body, loaded: LoadedFile) -> None:
    """Say why a column that starts with numbers or dates is text, or that it is in quotes."""
    sample, name = sample_of(column.text).to_pylist(), repr(column.name)
    if loaded.delimiter is not None and sample_matches(column.text, "'.*'"):
        loaded.notes.append(f'column {name} is in single quotes; quote="\'" removes them')
    if sum(cell_type(cell) in VALUE_TYPES for cell in sample) <= len(sample) / 2:
        return
    is_missing = pc.is_in(column.text, pa.array(MISSING_AMONG_VALUES))
    is_value = pc.or_(is_missing, matches(column.text, r"[-+\d.,:/ eET]*"))
    if (at := pc.index(is_value, False).as_py()) >= 0:
        stray = f"{excerpt(column.text[at].as_py())!r} in row {body.positions[at] + 1}"
        loaded.notes.append(f"column {name} is text because of {stray}")
    elif all_match(column.text, r"-?\d*[.,]?\d+") and any_true(matches(column.text, ".*[.,].*")):
        loaded.notes.append(f"column {name} is text: as numbers, values would change or merge")
