"""What DuckDB's own catalog says about tables: the queries, and `Table`s from their results."""

import json
import re
import zlib
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from attrudf.engines import ListedTable
from attrudf.engines.duckdb.queries import Results, labelled_sql
from attrudf.engines.duckdb.scope import TEMPORARY, Path, Scope, folded, is_transient
from attrudf.engines.labels import read_bounds, read_labels
from attrudf.names import fold, identifier, literal
from attrudf.signature import Kind
from attrudf.tables import Column, ForeignKey, Relation, Table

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

# A view reads files if a function that reads them, or a quoted path, stands where a table would.
_READS_FILES = re.compile(r'(FROM|JOIN|,) \(*("?(\w*read\w*|\w+_scan)"?\(|"[^"]*[./][^"]*"(?!\.))')
# Without the OFFSET, a condition on names would be tried on every table as well.
_VIEWS = "(SELECT *, view_name AS table_name FROM duckdb_views() WHERE NOT internal OFFSET 0)"
_COLUMN_FIELDS = (
    "column_index, column_name, data_type, comment, is_nullable, column_default, is_generated"
)
_CONSTRAINTS = "(FROM duckdb_constraints() WHERE constraint_type != 'NOT NULL')"
_CONSTRAINT_FIELDS = (
    "constraint_type, constraint_column_names, expression, referenced_table,"
    " referenced_column_names"
)
_MOST_LISTED_NAMES = 250
_UNENFORCED_KEY = "attrudf foreign key "
_IGNORES_CASE = "'attrudf ignores case'"
# Unqualified, schema_name would clash with the macro parameter of that name.
SCHEMAS_SQL = labelled_sql(
    "schemas",
    "database_name, oid, listed.schema_name, parent_schema_oid",
    "duckdb_schemas() AS listed WHERE database_name != 'system'",
)


@dataclass
class Definition:
    path: Path
    comment: str | None = None
    size: int | None = None  # None for a view
    query: str | None = None
    columns: list[list[Any]] = field(default_factory=list)
    constraints: list[list[Any]] = field(default_factory=list)
    described: list[list[str]] | None = None  # from DESCRIBE: a view's listed columns may be old


Definitions = dict[Path, Definition]  # by folded path


def named_condition(names: Collection[str]) -> str:
    """For tables with these names, and perhaps a few more.

    DuckDB tests it on each table before listing that one's columns, but only if it has no OR or IN.
    """
    if len(names) > _MOST_LISTED_NAMES:
        return f"lower(table_name) IN (SELECT lower(unnest([{', '.join(map(literal, names))}])))"
    return f"contains(lower({literal('/'.join(names))}), lower(table_name))"


def definitions_sql(*conditions: str) -> list[str]:
    """Labelled queries on the tables that meet any one of some conditions that do not overlap."""

    columns = "(FROM duckdb_columns() WHERE NOT internal)"
    return [
        SCHEMAS_SQL,
        _query("tables", "comment, NULL, sql", _VIEWS, " OR ".join(conditions)),
        _query("constraints", _CONSTRAINT_FIELDS, _CONSTRAINTS, " OR ".join(conditions)),
        # These two are slow in a large database if their condition has an OR.
        *(_query("tables", "comment, estimated_size", "duckdb_tables()", c) for c in conditions),
        *(_query("columns", _COLUMN_FIELDS, columns, c) for c in conditions),
    ]


def _query(label: str, fields: str, source: str, condition: str = "true") -> str:
    where = f"{source} WHERE database_name != 'system' AND ({condition})"
    return labelled_sql(label, f"database_name, schema_oid, table_name, {fields}", where)


LISTING_SQL = [  # only what `to_listed` needs
    SCHEMAS_SQL,
    _query("tables", "NULL", _VIEWS),
    _query("tables", "NULL", "duckdb_tables()"),
    _query(
        "constraints",
        _CONSTRAINT_FIELDS,
        _CONSTRAINTS,
        f"constraint_type = 'FOREIGN KEY' OR contains(expression, '{_UNENFORCED_KEY}')",
    ),
]


def read_schemas(results: Results) -> dict[tuple[str, int], Path]:
    """By database and oid."""
    rows = {(database, oid): (name, parent) for database, oid, name, parent in results["schemas"]}

    def path(database: str, oid: int) -> Path:
        name, parent = rows[database, oid]
        return (database, name) if parent is None else (*path(database, parent), name)

    return {key: path(*key) for key in rows}


def read_definitions(results: Results) -> Definitions:
    schemas = read_schemas(results)
    found = {
        (database, oid, name): Definition((*schemas[database, oid], name), *rest)
        for database, oid, name, *rest in results["tables"]
    }
    for label in ("columns", "constraints"):
        for database, oid, name, *rest in results[label]:
            if definition := found.get((database, oid, name)):
                getattr(definition, label).append(rest)
    return {folded(definition.path): definition for definition in found.values()}


def layout_of(marker: str) -> str:
    """A marker is a table's size and a hash of its layout."""
    return marker.partition(":")[2]


def to_listed(definition: Definition, scope: Scope) -> tuple[str, ListedTable]:
    """With its id."""
    path, parents = definition.path, (key.parent for key in _foreign_keys(definition, scope))
    listed = ListedTable(scope.schema_name(path[:-1]), path[-1], tuple(parents))
    return scope.table_id(path) or "", listed


def to_table(definition: Definition, scope: Scope, existing: Collection[Path]) -> Table:
    """`existing` has at least the folded paths of all tables with the same name."""
    path, query, constraints = definition.path, definition.query, definition.constraints
    columns = _columns(sorted(definition.columns), constraints, definition.described)
    layout = json.dumps([query, *((column.id, column.data_type) for column in columns)])
    return Table(
        id=scope.table_id(path) or "",
        schema=scope.schema_name(path[:-1]),
        name=path[-1],
        reference=scope.shortest_reference(path, existing),
        sql=identifier(*path),
        relation=Relation.VIEW if definition.size is None else Relation.TABLE,
        is_derived=query is not None and not _READS_FILES.search(query),
        columns=columns,
        comment=definition.comment or "",
        keys=_keys(constraints),
        foreign_keys=_foreign_keys(definition, scope),
        is_temporary=path[0] == TEMPORARY,
        is_in_memory=path[0] != TEMPORARY and is_transient(scope.table_id(path) or ""),
        marker=f"{definition.size}:{zlib.crc32(layout.encode()):x}",
        ignores_case=True,
    )


def _ids(names: list[str]) -> tuple[str, ...]:
    return tuple(map(fold, names))


def unenforced_key_sql(columns: list[str], parent: str, parent_columns: list[str]) -> str:
    """DuckDB has no foreign key that rows may break, so a CHECK that always holds stands for it."""
    names = json.dumps([columns, parent, parent_columns]).encode().hex()
    return f"CHECK ('{_UNENFORCED_KEY}{names}' IS NOT NULL)"


def ignoring_case_sql(column: str) -> str:
    """DuckDB does not list a column's collation, so a CHECK that always holds tells of it."""
    return f"COLLATE NOCASE CHECK (coalesce({_IGNORES_CASE}, {identifier(column)}) IS NOT NULL)"


def _foreign_keys(definition: Definition, scope: Scope) -> tuple[ForeignKey, ...]:
    keys = []
    for kind, names, expression, parent, targets in definition.constraints:
        if unenforced := re.search(f"'{_UNENFORCED_KEY}([0-9a-f]+)'", expression or ""):
            names, parent, targets = json.loads(bytes.fromhex(unenforced[1]))
        if unenforced or kind == "FOREIGN KEY":
            parent_id = scope.table_id((*definition.path[:-1], parent)) or ""
            keys.append(ForeignKey(_ids(names), parent_id, _ids(targets), not unenforced))
    return tuple(keys)


def _keys(constraints: list[list[Any]]) -> tuple[tuple[str, ...], ...]:
    kinds = "PRIMARY KEY", "UNIQUE"
    return tuple(_ids(row[1]) for kind in kinds for row in constraints if row[0] == kind)


def _columns(
    listed: list[list[Any]], constraints: list[list[Any]], described: list[list[str]] | None
) -> tuple[Column, ...]:
    details = {name: rest for _, name, _, *rest in listed}
    checks = [
        (fold(names[0]), expression)
        for kind, names, expression, *_ in constraints
        if kind == "CHECK" and len(set(names)) == 1
    ]
    labels = {name: found for name, check in checks if (found := read_labels(check))}
    bounds = {name: ends for name, check in checks if (ends := read_bounds(check))}
    ignoring_case = {name for name, check in checks if _IGNORES_CASE in check}
    columns = []
    for name, data_type in described or [row[1:3] for row in listed]:
        comment, is_nullable, default, is_generated = details.get(name, ("", True, None, False))
        family = _KIND_OF_TYPE.fullmatch(data_type)
        columns.append(
            Column(
                id=fold(name),
                name=name,
                data_type=data_type,
                kind=Kind[family.lastgroup] if family and family.lastgroup else Kind.TEXT,
                comment=comment or "",
                is_nullable=is_nullable,
                has_default=default is not None,
                is_generated=is_generated,
                ignores_case=fold(name) in ignoring_case,
                labels=labels.get(fold(name)) or (() if family else read_labels(data_type)),
                bounds=bounds.get(fold(name)),
                default=default or "",
            )
        )
    return tuple(columns)
