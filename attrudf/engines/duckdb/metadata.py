"""What DuckDB's catalog says about tables, and which table a name finds."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from attrudf.engines.duckdb.facts import Facts, fact_sql
from attrudf.engines.labels import read_labels
from attrudf.names import fold, identifier, literal, parse_reference, reference
from attrudf.signature import Kind
from attrudf.tables import Column, ForeignKey, Relation, Table

TEMPORARY = "temp"
OWN_SCHEMA = "attrudf"

Path = tuple[str, str, str]  # database, schema, table

_KINDS = {
    Kind.NESTED: r".*\]|(STRUCT|TUPLE|MAP|UNION)\(.*",
    Kind.NUMBER: r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|FLOAT|DOUBLE|DECIMAL.*",
    Kind.DATE: r"DATE|TIMESTAMP.*",
    Kind.TIME: r"TIME.*",
    Kind.INTERVAL: r"INTERVAL",
    Kind.BOOLEAN: r"BOOLEAN",
    Kind.BINARY: r"BLOB|BIT|GEOMETRY.*",
}
_KIND_OF_TYPE = re.compile("|".join(f"(?P<{k.name}>{p})" for k, p in _KINDS.items()), re.DOTALL)

# A view reads files if a table function or a quoted path stands where a table would.
_READS_FILES = re.compile(r'(FROM|JOIN) \(*("?\w+"?\(|"[^"]*[./][^"]*")')

# By topic: where its rows come from, and what follows the database, schema and table in each.
_METADATA = {
    "tables": ("duckdb_tables()", "comment, estimated_size, table_oid"),
    "views": (  # without the OFFSET, a condition on names would be tried on every table as well
        "(SELECT *, view_name AS table_name FROM duckdb_views() WHERE NOT internal OFFSET 0)",
        "comment, NULL, sql",
    ),
    "columns": (
        "(FROM duckdb_columns() WHERE NOT internal)",
        "column_index, column_name, data_type, comment, is_nullable,"
        " column_default IS NOT NULL, is_generated",
    ),
    "constraints": (
        "(FROM duckdb_constraints() WHERE constraint_type != 'NOT NULL')",
        "constraint_type, constraint_column_names, expression, referenced_table,"
        " referenced_column_names",
    ),
}
TOPICS = tuple(_METADATA)
_LONG_TOPICS = "tables", "columns"
_MOST_LISTED_NAMES = 250


def named_condition(names: Collection[str]) -> str:
    """For tables with these names, and perhaps a few more.

    DuckDB tests it on each table before listing that one's columns, but only if it has no OR or IN.
    """
    if len(names) > _MOST_LISTED_NAMES:
        return f"lower(table_name) IN (SELECT lower(unnest([{', '.join(map(literal, names))}])))"
    return f"contains(lower({literal('/'.join(names))}), lower(table_name))"


def metadata_queries(*conditions: str, among_many: bool = False) -> list[str]:
    """For the facts that `Scope.tables` reads, on the tables that meet any of the conditions.

    With an OR, DuckDB lists every table's columns first. Among many, more queries are cheaper.
    """
    # Unqualified, schema_name would clash with the macro parameter of that name.
    path = "database_name, listed.schema_name, table_name"
    joined = f"database_name != 'system' AND ({' OR '.join(conditions)})"
    return [
        fact_sql(topic, f"{path}, {fields}", f"{source} AS listed WHERE {condition}")
        for topic, (source, fields) in _METADATA.items()
        for condition in (conditions if among_many and topic in _LONG_TOPICS else [joined])
    ]


def layout_of(marker: str) -> str:
    """A marker is a table's size and a hash of its layout."""
    return marker.partition(":")[2]


@dataclass(frozen=True)
class Scope:
    """Where the caller's connection looks for names."""

    database: str
    schema: str = "main"
    search_path: str = ""

    def _schemas(self) -> list[tuple[str, str]]:
        entries = re.findall(r'(?:"[^"]*"|[^,])+', self.search_path)
        listed = [(self.database, *parse_reference(entry))[-2:] for entry in entries]
        places = [
            (TEMPORARY, "main"),
            (self.database, self.schema),
            *listed,
            (self.database, "main"),
        ]
        return [(fold(database), fold(schema)) for database, schema in places]

    def candidates(self, name: tuple[str, ...]) -> list[Path]:
        """The tables that a name may mean, in the order that DuckDB tries them."""
        *qualifiers, table = map(fold, name)
        if len(qualifiers) == 1:
            databases = dict.fromkeys(database for database, _ in self._schemas())
            return [(d, qualifiers[0], table) for d in databases] + [(qualifiers[0], "main", table)]
        if qualifiers:
            return [(qualifiers[-2], qualifiers[-1], table)]
        return [(database, schema, table) for database, schema in self._schemas()]

    def table_id(self, path: Sequence[str]) -> str:
        """Without the name of the current database, which changes when its file is renamed."""
        database, schema, name = map(fold, path)
        return reference(*([] if database == fold(self.database) else [database]), schema, name)

    def path(self, table_id: str) -> Path:
        database, schema, name = (fold(self.database), *parse_reference(table_id))[-3:]
        return database, schema, name

    def tables(self, facts: Facts, described: dict[str, Any]) -> dict[str, Table]:
        """By id. `described` has the columns of named tables, since a view's may be out of date."""
        tables, views, column_rows, constraint_rows = (facts[topic] for topic in TOPICS)
        columns, constraints = _by_table(column_rows), _by_table(constraint_rows)
        paths = {tuple(map(fold, row[:3])) for row in tables + views}
        result = {}
        for database, schema, name, comment, size, definition in tables + views:
            path = database, schema, name
            table_id = self.table_id(path)
            own = _columns(sorted(columns[path]), constraints[path], described.get(table_id))
            query = definition if size is None else None  # a table has its oid there
            layout = json.dumps([query, *((column.id, column.data_type) for column in own)])
            result[table_id] = Table(
                id=table_id,
                schema=TEMPORARY if database == TEMPORARY else schema,
                name=name,
                reference=self._shortest_reference(path, paths),
                sql=identifier(*path),
                relation=Relation.VIEW if size is None else Relation.TABLE,
                is_derived=query is not None and not _READS_FILES.search(query),
                columns=own,
                comment=comment or "",
                keys=_keys(constraints[path]),
                foreign_keys=tuple(
                    ForeignKey(
                        _ids(names), self.table_id((database, schema, parent)), _ids(targets)
                    )
                    for kind, names, _, parent, targets in constraints[path]
                    if kind == "FOREIGN KEY"
                ),
                is_temporary=database == TEMPORARY,
                marker=f"{size}:{zlib.crc32(layout.encode()):x}",
                ignores_case=True,
            )
        return result

    def _shortest_reference(self, path: Path, existing: set[tuple[str, ...]]) -> str:
        folded = tuple(map(fold, path))
        for name in (path[2:], path[1:]):
            if next((p for p in self.candidates(name) if p in existing), None) == folded:
                return reference(*name)
        return reference(*path)


def _by_table(rows: list[list[Any]]) -> dict[Path, list[list[Any]]]:
    grouped = defaultdict(list)
    for database, schema, table, *rest in rows:
        grouped[database, schema, table].append(rest)
    return grouped


def _ids(names: list[str]) -> tuple[str, ...]:
    return tuple(map(fold, names))


def _keys(constraints: list[list[Any]]) -> tuple[tuple[str, ...], ...]:
    kinds = "PRIMARY KEY", "UNIQUE"
    return tuple(_ids(row[1]) for kind in kinds for row in constraints if row[0] == kind)


def _columns(
    listed: list[list[Any]], constraints: list[list[Any]], described: list[list[str]] | None
) -> tuple[Column, ...]:
    details = {name: rest for _, name, _, *rest in listed}
    checks = {
        fold(names[0]): labels
        for kind, names, expression, *_ in constraints
        if kind == "CHECK" and len(set(names)) == 1 and (labels := read_labels(expression))
    }
    columns = []
    for name, data_type in described or [row[1:3] for row in listed]:
        comment, is_nullable, has_default, is_generated = details.get(
            name, ("", True, False, False)
        )
        family = _KIND_OF_TYPE.fullmatch(data_type)
        columns.append(
            Column(
                id=fold(name),
                name=name,
                data_type=data_type,
                kind=Kind[family.lastgroup] if family and family.lastgroup else Kind.TEXT,
                comment=comment or "",
                is_nullable=is_nullable,
                has_default=has_default,
                is_generated=is_generated,
                labels=checks.get(fold(name)) or (() if family else read_labels(data_type)),
            )
        )
    return tuple(columns)
