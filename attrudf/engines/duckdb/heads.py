"""The hash of a table's first rows: a cheap sign that it still is the table that was profiled."""

from collections.abc import Collection, Sequence

import duckdb

from attrudf.engines import Source, Store, StoredProfile
from attrudf.engines.duckdb.queries import fetch
from attrudf.errors import QueryFailed
from attrudf.tables import Relation, Table

_HEAD_ROWS = 16
_TABLES_AT_ONCE = 100


def _hashes_sql(table: str, label: int = 0) -> str:
    return f"(SELECT {label} AS label, hash(*COLUMNS(*)) AS hash FROM {table} LIMIT {_HEAD_ROWS})"


def head_sql(table: str) -> str:
    return f"SELECT coalesce(sum(hash), 0) FROM {_hashes_sql(table)}"


def stored_head(profile: StoredProfile) -> str:
    return (profile.fingerprint or "").rpartition(":")[2]


def can_probe(table: Table) -> bool:
    """A view may have to compute all its rows for the first, and a cursor sees no temporary one."""
    return table.relation == Relation.TABLE and not table.is_temporary


def read_heads(cursor: duckdb.DuckDBPyConnection, tables: Sequence[Table]) -> dict[str, str]:
    """By table id, less any table that has just been dropped."""
    heads: dict[str, str] = {}
    for start in range(0, len(tables), _TABLES_AT_ONCE):
        some = tables[start : start + _TABLES_AT_ONCE]
        hashes = " UNION ALL ".join(_hashes_sql(table.sql, i) for i, table in enumerate(some))
        try:
            sums = dict(fetch(cursor, f"SELECT label, sum(hash) FROM ({hashes}) GROUP BY label"))
            heads |= {table.id: str(sums.get(i, 0)) for i, table in enumerate(some)}
        except QueryFailed:
            for table in some if len(some) > 1 else ():
                heads |= read_heads(cursor, [table])
    return heads


def swapped(
    cursor: duckdb.DuckDBPyConnection, source: Source, store: Store, table_ids: Collection[str]
) -> dict[str, str | None]:
    """Where one of these tables and another have each the rows that the other was profiled with."""

    def present(ids: Collection[str]) -> dict[str, str]:
        return read_heads(cursor, list(filter(can_probe, source.tables(ids))))

    former = {profile.table_id: stored_head(profile) for profile in store.profiles()}
    now = present(former.keys() & set(table_ids))
    moved = {head for table_id, head in now.items() if head != former[table_id]}
    now |= present([table_id for table_id, head in former.items() if head in moved])
    moves = {(former[i], head): i for i, head in now.items() if head != former[i]}
    return {i: moves[head, old] for (old, head), i in moves.items() if (head, old) in moves}
