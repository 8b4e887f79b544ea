"""Reading a table so that one awkward column does not cost the others."""

from collections.abc import Sequence

from attrudf.engines import Source
from attrudf.errors import QueryFailed
from attrudf.signature import Signature
from attrudf.tables import Column, Table

# SQLSTATE classes that say nothing about a column: connection, rollback, a missing table or
# right, resources, locks, foreign servers.
_ABOUT_THE_TABLE = ("08", "40", "42P01", "42501", "53", "55", "HV")


def read_columns(
    source: Source, table: Table, columns: Sequence[Column], *, exact: bool
) -> tuple[int, list[Signature | QueryFailed]]:
    """The table's row count and, for each column, its signature or why it has none."""
    if not columns:
        return 0, []
    try:
        reading = source.read(table, columns, exact=exact)
    except QueryFailed as failure:
        if len(columns) == 1 or failure.sqlstate.startswith(_ABOUT_THE_TABLE):
            return 0, [failure] * len(columns)
    else:
        return reading.row_count, list(reading.signatures)
    middle = len(columns) // 2
    first_count, first = read_columns(source, table, columns[:middle], exact=exact)
    second_count, second = read_columns(source, table, columns[middle:], exact=exact)
    return max(first_count, second_count), first + second
