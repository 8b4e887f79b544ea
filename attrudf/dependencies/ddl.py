"""The PostgreSQL statements that would declare a link. attrudf never runs them."""

import zlib

from attrudf.dependencies.findings import Link, Status
from attrudf.dependencies.queries import is_integer
from attrudf.names import identifier, literal
from attrudf.signature import Kind
from attrudf.tables import Column, Relation, Table

_NAME_BYTES = 48  # leaves room for a suffix within PostgreSQL's 63


def link_ddl(link: Link) -> str | None:
    """None where there is nothing to declare, or PostgreSQL has no table to declare it on."""
    tables = link.child, link.parent
    is_computed = any(t.relation == Relation.VIEW and not _is_duckdb(t) for t in tables)
    if link.status == Status.DECLARED or is_computed:
        return None
    conversions = [
        f"ALTER TABLE {_table(link.child)} ALTER COLUMN {identifier(child.name)}"
        f" TYPE {wanted} USING {identifier(child.name)}::{wanted};"
        for child, parent in zip(link.child_columns, link.parent_columns, strict=True)
        if (wanted := _needed_type(child, parent))
    ]
    # The test took 7 for '007', which a conversion to text does not.
    may_differ = bool(conversions) and any(c.kind == Kind.TEXT for c in link.parent_columns)
    is_valid = link.status == Status.VERIFIED and not may_differ
    statements = [*conversions, *_unique_index(link), _foreign_key(link, is_valid=is_valid)]
    if conversions and not link.converts:
        lines = "\n".join(statements).splitlines()
        advice = "First correct the child's values that do not fit the parent's type. Then:"
        return "\n".join(f"-- {line}" for line in (advice, *lines)) + "\n"
    if link.parent.is_partitioned and _unique_index(link):
        statements = [_unless_partitioned_otherwise(statements)]
    if conversions:
        statements.insert(0, "-- The child needs the parent's type first; this rewrites its table.")
    return "\n".join(statements)


def _is_duckdb(table: Table) -> bool:
    return table.ignores_case


def _table(table: Table) -> str:
    """DuckDB's default schema stands for PostgreSQL's."""
    is_default = _is_duckdb(table) and table.schema in ("main", "temp")
    return identifier(table.name) if is_default else identifier(table.schema, table.name)


def _list(columns: tuple[Column, ...]) -> str:
    return ", ".join(identifier(column.name) for column in columns)


def _needed_type(child: Column, parent: Column) -> str | None:
    """The type that the child must take before PostgreSQL can compare the two."""
    own, wanted = _comparison_type(child), _comparison_type(parent)
    is_widened = own == "bigint" and parent.kind == Kind.NUMBER
    return None if own == wanted or is_widened or child.kind == Kind.DATE else wanted


def _comparison_type(column: Column) -> str:
    """One type for each group whose members can refer to each other."""
    name = column.data_type.lower()
    if column.kind == Kind.NUMBER:
        if name.startswith(("numeric", "decimal", "hugeint", "uhugeint", "ubigint")):
            return "numeric"
        is_float = name in ("real", "float", "double", "double precision")
        return "double precision" if is_float and not is_integer(column) else "bigint"
    return "uuid" if name == "uuid" else "bytea" if column.kind == Kind.BINARY else "text"


def _unique_index(link: Link) -> list[str]:
    """Named after what it covers, so that several links to one parent make it once."""
    wanted = {column.id for column in link.parent_columns}
    if not _is_duckdb(link.parent) and wanted in map(set, link.parent.keys):
        return []
    parts = [link.parent.name, *(column.name for column in link.parent_columns)]
    start = "_".join(parts).encode()[:_NAME_BYTES].decode(errors="ignore")
    name = identifier(f"{start}_{zlib.crc32(identifier(*parts).encode()):08x}_key")
    target = f"{_table(link.parent)} ({_list(link.parent_columns)})"
    return [f"CREATE UNIQUE INDEX IF NOT EXISTS {name} ON {target};"]


def _foreign_key(link: Link, *, is_valid: bool) -> str:
    child = _table(link.child)
    clause = (
        f" ADD FOREIGN KEY ({_list(link.child_columns)})"
        f" REFERENCES {_table(link.parent)} ({_list(link.parent_columns)})"
        + ("" if is_valid else " NOT VALID")
    )
    if is_valid or not link.child.is_partitioned:
        return f"ALTER TABLE {child}{clause};"
    # Before version 18, only the partitions themselves take NOT VALID.
    return _block(
        "DECLARE leaf regclass; BEGIN FOR leaf IN"
        f" SELECT relid FROM pg_partition_tree({literal(child)}) WHERE isleaf"
        f" LOOP EXECUTE 'ALTER TABLE ' || leaf || {literal(clause)}; END LOOP; END"
    )


def _unless_partitioned_otherwise(statements: list[str]) -> str:
    warning = "no foreign key added: first partition the parent by a column of its key"
    return _block(
        f"BEGIN {' '.join(statements)}"
        f" EXCEPTION WHEN feature_not_supported THEN RAISE WARNING '{warning}'; END"
    )


def _block(body: str) -> str:
    tag = "$ddl$"
    while tag[:-1] in body:
        tag = f"{tag[:-1]}_$"
    return f"DO {tag} {body} {tag};"
