"""The SQL that DuckDB users call, built from the operations' declarations."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from importlib.resources import files

from attrudf.engines.duckdb.rows import MACROS
from attrudf.names import identifier, literal
from attrudf.operations import OPERATIONS
from attrudf.operations.declaration import REQUIRED, BigInt, Examples, Field, Json, Operation, Style
from attrudf.plugin.defaults import default_sql

_TYPES = {
    str: "VARCHAR",
    int: "INTEGER",
    BigInt: "BIGINT",
    float: "DOUBLE",
    bool: "BOOLEAN",
    bytes: "BLOB",
    datetime: "TIMESTAMPTZ",
    Json: "JSON",
    list[str]: "VARCHAR[]",
    Examples: "VARCHAR[]",
}
_AGGREGATES = {
    "column_signature": "(value) AS attrudf_checked({udf}_summarise(list(value)))",
    "merge_signatures": "(signature) AS attrudf_checked({udf}_merge(list(signature::BLOB)))",
}


def macro_script(prefix: str, users_macros: Collection[str], users_tables: Collection[str]) -> str:
    """A name that the user has taken is left alone, and ours is the macro attrudf_NAME."""
    macros, views = dict(_AGGREGATES), []
    for name, operation in OPERATIONS.items():
        if operation.style == Style.VIEW:
            macros[f"attrudf_{name}"] = _macro(operation)
            if name not in users_tables:
                views.append(f"VIEW {name} AS FROM attrudf_view('{name}')")
        else:
            macros[name] = _macro(operation)
    named = [f"MACRO {'attrudf_' * (n in users_macros)}{n}{rest}" for n, rest in macros.items()]
    common = files("attrudf.sql").joinpath("duckdb/macros.sql").read_text()
    script = "".join(f";\nCREATE TEMP {definition}" for definition in named + views)
    return (common + MACROS + script).replace("{udf}", prefix)


def plan_parameters(operation: Operation) -> list[Field]:
    """The parameters that decide what is read. They must be constants or prepared parameters."""
    return [field for field in operation.parameters if field.needs or field.name == "exact"]


def result_columns(operation: Operation) -> Sequence[Field]:
    """The columns of the rows that `wait` gives. For a narrowed view, those rows list its parts."""
    if not operation.narrowing:
        return operation.columns
    numbers = [Field("attrudf_call", BigInt), Field("attrudf_part", BigInt)]
    return numbers + [Field(name, str) for name in operation.narrowing.columns]


def row_type(operation: Operation) -> str:
    return (
        f"STRUCT({', '.join(f'{identifier(f.name)} {_TYPES[f.type]}' for f in operation.columns)})"
    )


def _macro(operation: Operation) -> str:
    """The part of CREATE MACRO that follows the name: its parameters and its body."""
    parameters = ", ".join(
        identifier(field.name)
        + ("" if field.default is REQUIRED else f" := {default_sql(field.default)}")
        for field in operation.parameters
    )
    if operation.style == Style.SCALAR:
        call = f"{{udf}}_scalar('{operation.name}', {_arguments(operation.parameters)})"
        return f"({parameters}) AS attrudf_checked({call})::{_TYPES[operation.columns[0].type]}"
    if operation.narrowing:
        return f"() AS TABLE {_narrowed_rows(operation, operation.narrowing.columns)}"
    return f"({parameters}) AS TABLE {_rows(operation)}"


def _rows(operation: Operation) -> str:
    """`plan` writes the query that reads the named tables, and `start` begins the work with its
    result. Two loops then call `wait` until one gets the rows, as JSON (see `background.py`).
    """
    name, planned = literal(operation.name), _arguments(plan_parameters(operation))
    sees_check = "attrudf_sees_write_check()" if operation.records else "false"
    plan = f"{{udf}}_plan({name}, {planned}, attrudf_scope(), {sees_check})"
    context = "attrudf_scope(), attrudf_json, current_query_id()"
    start = f"{{udf}}_start({name}, {_arguments(operation.parameters)}, {context})"
    shape = {field.name: _TYPES[field.type] for field in result_columns(operation)}
    shape_sql = literal(json.dumps([shape or {"Success": "BOOLEAN"}]))
    loops = ", ".join(
        f"""attrudf_loop_{loop} (attrudf_state) AS (
            FROM attrudf_started
            UNION ALL
            SELECT {{udf}}_wait(attrudf_state.running, {loop}) FROM attrudf_loop_{loop}
            WHERE attrudf_state.running IS NOT NULL
        )"""
        for loop in (0, 1)
    )
    return f"""
        WITH RECURSIVE attrudf_started AS MATERIALIZED (SELECT {start} FROM query({plan})), {loops}
        SELECT unnest(from_json(max(attrudf_checked(attrudf_state)), {shape_sql}), max_depth := 2)
        FROM (FROM attrudf_loop_0 UNION ALL FROM attrudf_loop_1)
    """


def _narrowed_rows(operation: Operation, names: Collection[str]) -> str:
    """The call lists the parts. A UDF of the view's own reads those that WHERE lets through."""
    read = f"unnest(attrudf_checked({{udf}}_{operation.name}(attrudf_call, attrudf_part)))"
    fields = [f.name if f.name in names else f"attrudf_row.{f.name}" for f in operation.columns]
    parts = f"SELECT {', '.join(names)}, {read} AS attrudf_row FROM ({_rows(operation)})"
    return f"SELECT {', '.join(fields)} FROM ({parts})"


def _arguments(parameters: Sequence[Field]) -> str:
    casts = [
        (f"{identifier(field.name)}::{_TYPES[field.type]}", field.type) for field in parameters
    ]
    values = ", ".join(f"hex({cast})" if kind is bytes else cast for cast, kind in casts)
    return f"json_array({values})::VARCHAR"
