"""The PostgreSQL extension's files: sql/postgres, and a wrapper for each operation.

catalog.sql runs once. All else can run again, so an upgrade is its migration and then all else.
"""

from datetime import datetime
from importlib.resources import files
from pathlib import Path

from attrudf import __version__
from attrudf.engines.postgres.values import (
    SPELLING_SETTINGS,
    STREAM_ENCODING_SQL,
    cast_sql,
    field_sql,
    output_sql,
    safe_text_sql,
)
from attrudf.names import identifier, literal
from attrudf.operations import OPERATIONS
from attrudf.operations.declaration import REQUIRED, BigInt, Examples, Field, Json, Operation, Style
from attrudf.plugin.defaults import default_sql

_SCRIPTS = files("attrudf.sql").joinpath("postgres")
_RERUNNABLE = "privileges.sql", "upkeep.sql", "calls.sql", "aggregates.sql"
_PREAMBLE = """\\echo Use "CREATE EXTENSION attrudf CASCADE" to load this file. \\quit
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL standard_conforming_strings = on;
"""
# Each row copies the aggregate's state, and each hand-over to Python has a fixed cost.
_STATE_BYTES = 32_000

_TYPES = {
    str: "text",
    int: "int4",
    BigInt: "int8",
    float: "float8",
    bool: "bool",
    bytes: "bytea",
    datetime: "timestamptz",
    Json: "jsonb",
    list[str]: "text[]",
    Examples: "anycompatiblearray",
}


def extension_files(library: Path) -> dict[str, str]:
    """The extension's files by name, for a copy of the package and its libraries in `library`."""
    rerunnable = _fill("\n".join(map(_script, _RERUNNABLE)), library) + "".join(
        _wrapper(operation) for operation in OPERATIONS.values()
    )
    return {
        "attrudf.control": _script("attrudf.control").format(version=__version__),
        f"attrudf--{__version__}.sql": _PREAMBLE + _script("catalog.sql") + rerunnable,
    }


def _script(name: str) -> str:
    return _SCRIPTS.joinpath(name).read_text()


def _fill(script: str, library: Path) -> str:
    path = ascii(str(library)).replace("$", r"\x24")  # it stands between dollar quotes
    blanks = {
        "import_package": f"import sys\nif {path} not in sys.path:\n    sys.path.insert(0, {path})",
        "spelling_settings": " ".join(
            f"SET {k} = {literal(v)}" for k, v in SPELLING_SETTINGS.items()
        ),
        "output_of_value": output_sql("value"),
        "field_of_cast_value": field_sql(safe_text_sql(cast_sql("value"))),
        "field_of_spelt_value": field_sql(safe_text_sql("attrudf.spell(value)")),
        "stream_encoding": STREAM_ENCODING_SQL,
        "state_bytes": str(_STATE_BYTES),
    }
    lines = script.splitlines(keepends=True)
    return "".join(line if line.startswith("--") else line.format(**blanks) for line in lines)


def _wrapper(operation: Operation) -> str:
    """Bodies run under the caller's search path, so they name the schema of everything."""
    name = f"@extschema@.{operation.name}"
    parameters = ", ".join(
        _declared(field)
        + ("" if field.default is REQUIRED else f" DEFAULT {default_sql(field.default)}")
        for field in operation.parameters
    )
    values = ", ".join(_argument(field, i) for i, field in enumerate(operation.parameters, start=1))
    call = f"'{operation.name}', pg_catalog.json_build_array({values})"
    columns = ", ".join(map(_declared, operation.columns))
    rows = (
        f"SELECT {', '.join(f'r.{identifier(field.name)}' for field in operation.columns)}"
        f" FROM attrudf.call({call}) AS r (failure pg_catalog.text, {columns})"
        " WHERE r.failure IS NULL OR attrudf.fail(r.failure)"
    )
    match operation.style:
        case Style.FUNCTION:
            kind, body = (
                "FUNCTION",
                f"({parameters}) RETURNS TABLE ({columns}) LANGUAGE sql AS $$ {rows} $$",
            )
        case Style.SCALAR:
            returns = f"RETURNS {_TYPES[operation.columns[0].type]} IMMUTABLE STRICT PARALLEL SAFE"
            kind, body = "FUNCTION", f"({parameters}) {returns} LANGUAGE sql AS $$ {rows} $$"
        case Style.VIEW:
            # Without the barrier, a WHERE clause could drop the row that carries a failure.
            kind, body = (
                "VIEW",
                f" WITH (security_barrier) AS {rows} OFFSET 0;\nGRANT SELECT ON {name} TO PUBLIC",
            )
        case Style.PROCEDURE:
            kind, body = (
                "PROCEDURE",
                (
                    f"({parameters}) LANGUAGE plpgsql AS $$ DECLARE failure pg_catalog.text; BEGIN"
                    f" CALL attrudf.perform({call}, failure);"
                    " IF failure IS NOT NULL THEN PERFORM attrudf.fail(failure); END IF; END $$"
                ),
            )
    comment = f"COMMENT ON {kind} {name} IS {literal(operation.comment)}"
    return f"\nCREATE OR REPLACE {kind} {name}{body};\n{comment};\n"


def _declared(field: Field) -> str:
    return f"{identifier(field.name)} pg_catalog.{_TYPES[field.type]}"


def _argument(field: Field, position: int) -> str:
    if field.type is bytes:
        return f"pg_catalog.encode(${position}, 'hex')"
    if field.type == Examples:
        return f"attrudf.spell_all(${position})"
    return f"${position}"
