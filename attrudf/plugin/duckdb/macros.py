"""The SQL that DuckDB users call, built from the operations' declarations."""

import json
from datetime import datetime
from functools import cache
from importlib.resources import files

from attrudf.engines.duckdb.feeding import MACROS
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
_PREFIX = "{udf}"


def macro_script(prefix: str) -> str:
    return _template().replace(_PREFIX, prefix)


def plan_parameters(operation: Operation) -> list[Field]:
    """Those that decide what is read. They must be constants or prepared parameters."""
    return [field for field in operation.parameters if field.needs or field.name == "exact"]


@cache
def _template() -> str:
    common = files("attrudf.sql").joinpath("duckdb/macros.sql").read_text()
    return common + ";\n".join([MACROS, *map(_definition, OPERATIONS.values())])


def _definition(operation: Operation) -> str:
    if operation.style == Style.VIEW:
        return f"CREATE OR REPLACE TEMP VIEW {operation.name} AS {_rows(operation)}"
    parameters = ", ".join(
        identifier(field.name)
        + ("" if field.default is REQUIRED else f" := {default_sql(field.default)}")
        for field in operation.parameters
    )
    head = f"CREATE OR REPLACE TEMP MACRO {operation.name}({parameters}) AS"
    if operation.style == Style.SCALAR:
        call = f"{_PREFIX}_scalar('{operation.name}', {_arguments(operation.parameters)})"
        return f"{head} attrudf_checked({call})::{_TYPES[operation.columns[0].type]}"
    return f"{head} TABLE {_rows(operation)}"


def _rows(operation: Operation) -> str:
    """`plan` writes the query that hands over the named tables; `call` starts the work.

    It or a later `poll` gives the rows as JSON.
    """
    name = literal(operation.name)
    plan = f"{_PREFIX}_plan({name}, {_arguments(plan_parameters(operation))}, current_database())"
    call = f"{_PREFIX}_call({name}, {_arguments(operation.parameters)}, attrudf_handover)"
    shape = {f.name: "VARCHAR" if f.type is bytes else _TYPES[f.type] for f in operation.columns}
    shape_sql = literal(json.dumps([shape or {"Success": "BOOLEAN"}]))
    result = f"from_json(attrudf_checked(attrudf_state), {shape_sql})"
    start = f"SELECT {call} FROM query({plan})"
    if operation.style == Style.PROCEDURE:
        # `jobs` says why there are two loops. max() picks the outcome from among their NULLs, and
        # since it needs no order, DuckDB runs the two at once.
        loop = _asking("FROM attrudf_start", is_one_of_two=True)
        outcome = "{'failure': max(attrudf_state.failure), 'result': max(attrudf_state.result)}"
        states = (
            f"(WITH attrudf_start AS MATERIALIZED ({start})"
            f" SELECT {outcome} AS attrudf_state FROM ({loop} UNION ALL {loop}))"
        )
    else:
        states = _asking(start, is_one_of_two=False)
    rows = f"SELECT unnest({result}, max_depth := 2) FROM {states}"
    blobs = [f"from_hex({f.name}) AS {f.name}" for f in operation.columns if f.type is bytes]
    return f"SELECT * REPLACE ({', '.join(blobs)}) FROM ({rows})" if blobs else rows


def _asking(start: str, *, is_one_of_two: bool) -> str:
    return (
        f"(WITH RECURSIVE attrudf_wait (attrudf_state) AS ({start} UNION ALL"
        f" SELECT {_PREFIX}_poll(attrudf_state.job, {is_one_of_two}) FROM attrudf_wait"
        " WHERE attrudf_state.job IS NOT NULL) FROM attrudf_wait)"
    )


def _arguments(parameters: list[Field] | tuple[Field, ...]) -> str:
    casts = [
        (f"{identifier(field.name)}::{_TYPES[field.type]}", field.type) for field in parameters
    ]
    values = ", ".join(f"hex({cast})" if kind is bytes else cast for cast, kind in casts)
    return f"json_array({values})::VARCHAR"
