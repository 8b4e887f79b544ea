"""Finding DuckDB's tables by name and by id, for the length of one call."""

from collections.abc import Collection

import duckdb

from attrudf.engines.duckdb.facts import Facts, gather_sql, read_facts
from attrudf.engines.duckdb.handover import Handed
from attrudf.engines.duckdb.heads import can_probe
from attrudf.engines.duckdb.listing import Listing
from attrudf.engines.duckdb.metadata import (
    OWN_SCHEMA,
    TEMPORARY,
    TOPICS,
    Scope,
    metadata_queries,
    named_condition,
)
from attrudf.engines.duckdb.queries import fetch
from attrudf.engines.duckdb.roster import Listed
from attrudf.errors import UndefinedSchema, UndefinedTable, did_you_mean
from attrudf.names import fold, reference
from attrudf.tables import Table

_DATABASES = "SELECT database_name FROM duckdb_databases()"


class Lookup:
    """Named and temporary tables come as the caller's statement saw them, others from a cursor."""

    def __init__(
        self,
        cursor: duckdb.DuckDBPyConnection,
        scope: Scope,
        listing: Listing | None,
        facts: Facts,
        handed: list[Handed],
    ) -> None:
        self._cursor = cursor
        self.scope = scope
        self._listing = listing  # as of the start of the call
        self._temporary = {t: [row for row in facts[t] if row[0] == TEMPORARY] for t in TOPICS}
        known = {scope.table_id(row[:3]) for row in facts["tables"] + facts["views"]}
        self.handed: dict[str, Handed] = {}
        self._ids_by_name: dict[tuple[str, ...], str] = {}
        for table in handed:
            table_id = self._first(table.name, known)
            if table_id is None:  # a file, or a Python variable that DuckDB found by its name
                facts["views"].append([TEMPORARY, "main", ".".join(table.name), None, None, None])
                table_id = scope.table_id(facts["views"][-1][:3])
            self._ids_by_name[table.name] = table_id
            former = self.handed.get(table_id)
            if not (former and former.reader and former.only_column is None):  # keep the fullest
                self.handed[table_id] = table
        described = {table_id: table.columns for table_id, table in self.handed.items()}
        self._seen_by_caller = scope.tables(facts, described)
        self.oids = {scope.table_id(row[:3]): row[-1] for row in facts["tables"]}

    def temporary_tables(self) -> dict[int, Listed]:
        return {
            self.oids[table.id]: Listed(0, table.id, tuple(column.id for column in table.columns))
            for table in self._seen_by_caller.values()
            if table.is_temporary and table.id in self.oids
        }

    def _first(self, name: tuple[str, ...], ids: Collection[str]) -> str | None:
        candidates = map(self.scope.table_id, self.scope.candidates(name))
        return next((table_id for table_id in candidates if table_id in ids), None)

    def _committed(self, condition: str) -> dict[str, Table]:
        """Tables that meet `condition`, which must let through all that could hide their names."""
        ((text,),) = fetch(self._cursor, gather_sql(metadata_queries(condition)))
        facts = read_facts(text)
        for topic, rows in self._temporary.items():
            facts[topic] += rows
        return self.scope.tables(facts, {})

    def _named(self, names: Collection[str]) -> dict[str, Table]:
        return self._committed(named_condition(names))

    def table(self, name: tuple[str, ...]) -> Table:
        if name in self._ids_by_name:
            return self._seen_by_caller[self._ids_by_name[name]]
        tables = self._named([name[-1]]) | self._seen_by_caller
        if found := self._first(name, tables):
            return tables[found]
        wanted = reference(*name)
        names = [table.reference for table in self._committed("true").values()]
        raise UndefinedTable(
            f"table {wanted} does not exist",
            did_you_mean(wanted, names, "Check its name and schema."),
        )

    def schema_tables(self, name: tuple[str, ...]) -> list[Table]:
        listed = (
            "SELECT database_name, schema_name FROM duckdb_schemas()"
            " WHERE database_name != 'system'"
        )
        schemas = {(fold(d), fold(s)): s for d, s in fetch(self._cursor, listed) if s != OWN_SCHEMA}
        places = [path[:2] for path in self.scope.candidates((*name, ""))]
        # Every connection has a temp.main, but 'main' means the database's.
        places.sort(key=lambda place: place[0] == TEMPORARY)
        place = next((place for place in places if place in schemas), None)
        if place is None:
            names = sorted({reference(schema) for schema in schemas.values()})
            hint = did_you_mean(name[-1], names, f"The schemas are {', '.join(names)}.")
            raise UndefinedSchema(f"schema {reference(*name)} does not exist", hint)
        tables = self._committed("true")
        return [
            t for table_id, t in sorted(tables.items()) if self.scope.path(table_id)[:2] == place
        ]

    def tables(self, ids: Collection[str], *, may_be_cached: bool = False) -> list[Table]:
        """A cached table has its present definition, but its marker may have an old size."""
        cached = self._cached() if may_be_cached else {}
        tables = {i: cached[i] for i in ids if i in cached} | self._seen_by_caller
        if missing := [table_id for table_id in ids if table_id not in tables]:
            found = self._named([self.scope.path(table_id)[2] for table_id in missing])
            tables = found | tables
            cached |= {i: found[i] for i in missing if i in found and can_probe(found[i])}
        return [tables[table_id] for table_id in ids if table_id in tables]

    def _cached(self) -> dict[str, Table]:
        if self._listing is None:
            return {}
        hiding = {row[2] for row in self._temporary["tables"] + self._temporary["views"]}
        return self._listing.described.setdefault((self.scope, frozenset(hiding)), {})

    def dropped(self, ids: Collection[str]) -> set[str]:
        attached = {fold(name) for (name,) in fetch(self._cursor, _DATABASES)}
        absent = set(ids) - {table.id for table in self.tables(ids)}
        return {table_id for table_id in absent if self.scope.path(table_id)[0] in attached}
