"""A statement for every public call, built from its declaration, so that none is forgotten."""

from datetime import datetime

import duckdb
import psycopg

from attrudf.names import literal, parse_reference
from attrudf.operations import OPERATIONS
from attrudf.operations.declaration import REQUIRED, Needs, Style

SIGNATURE = "(SELECT column_signature('x'::text))"
SCHEMA_CALLS = "match_schemas", "migration_sql"  # which take two schemas
_FIRST = "profile_", "learn_", "import_", "verify_", "accept_"


def make_shop(db, rows=60):
    """Tables on which every call has something to say."""
    series = f"FROM generate_series(1, {rows}) AS t (i)"
    db.execute(
        "CREATE TABLE customers AS SELECT i AS customer_id, 'user' || i || '@example.org' AS email,"
        f" 'Town ' || i % 7 AS town {series}",
        "CREATE TABLE clients AS SELECT 'user' || 2 * i || '@example.org' AS email,"
        f" 'Town ' || i % 5 AS town {series}",
        "CREATE TABLE orders AS SELECT 1000 + i AS order_id,"
        f" 1 + i * i % {rows} AS customer_id, i * 1.25 AS total {series}",
    )


def statements(db, source="customers", target="clients", column="email", schema=None, **given):
    """By name, in an order in which all succeed: what stores comes first, what forgets last."""
    exported = f"(SELECT document FROM export_signatures(ARRAY[{literal(source)}]))"
    values = {
        "schema_name": literal(schema or db.schema),
        "subject": "'people'",
        "semantic_type": "'login'",
        "source": literal(f"{source}.{column}"),
        "target": literal(f"{target}.{column}"),
        "source_name": "'legacy'",
        "document": exported,
        "examples": "ARRAY['user1@example.org', 'user2@example.org']",
        "child_table": literal(target),
        "parent_table": literal(source),
        "child_columns": f"ARRAY[{literal(*parse_reference(column))}]",
        "parent_columns": f"ARRAY[{literal(*parse_reference(column))}]",
        "tables": f"ARRAY[{literal(source)}]",
        **given,
    }

    def statement(operation):
        tables = iter([source, target])
        arguments = []
        for field in (field for field in operation.parameters if field.default is REQUIRED):
            if field.needs == Needs.COLUMN_ROWS and field.type is not str:
                arguments.append(f"ARRAY[{values['source']}]")
            elif field.needs in (Needs.COLUMN_NAME, Needs.COLUMN_ROWS):
                arguments.append(literal(f"{next(tables)}.{column}"))
            elif operation.name in SCHEMA_CALLS:
                arguments.append(values["schema_name"])
            elif field.needs and field.name not in ("child_table", "parent_table", "tables"):
                arguments.append(literal(next(tables)))
            else:
                arguments.append(SIGNATURE if field.type is bytes else values[field.name])
        call = f"{operation.name}({', '.join(arguments)})"
        return {
            Style.FUNCTION: f"SELECT * FROM {call}",
            Style.VIEW: f"SELECT * FROM {operation.name}",
            Style.PROCEDURE: f"CALL {call}",
            Style.SCALAR: f"SELECT {call}",
        }[operation.style]

    def turn(name):
        first = [i for i, prefix in enumerate(_FIRST) if name.startswith(prefix)]
        return first[0] if first else len(_FIRST) + name.startswith(("reject_", "forget_"))

    return {name: statement(OPERATIONS[name]) for name in sorted(OPERATIONS, key=turn)}


def reading(calls):
    """Those of some statements that store nothing."""
    writing = (*_FIRST, "acknowledge_", "reject_", "forget_")
    return {name: sql for name, sql in calls.items() if not name.startswith(writing)}


def run(db, sql):
    """A statement's rows, less their timestamps."""
    cursor = db.connection.execute(sql)
    rows = cursor.fetchall() if cursor.description else []
    return [tuple(value for value in row if not isinstance(value, datetime)) for row in rows]


def run_all(db, calls):
    return {name: run(db, sql) for name, sql in calls.items()}


def outcome(db, sql):
    """A statement's rows, or the text of an error that attrudf meant to raise."""
    try:
        return run(db, sql)
    except (psycopg.Error, duckdb.Error) as error:
        text = str(error)
        assert "attrudf failed" not in text and "Traceback" not in text, f"{sql[:200]}: {text}"
        assert "Python exception" not in text, f"{sql[:200]}: {text}"
        return text


def fill_catalog(db):
    """Signatures, test results, two decisions, a subject and an import, on the shop."""
    calls = statements(db)
    for name in "profile_schema", "verify_dependencies", "learn_subject", "import_signatures":
        run(db, calls[name])
    run(db, calls["accept_match"])
    run(db, "SELECT * FROM reject_match('legacy.customers.town', 'clients.town')")


def catalog_contents(db):
    """All that `fill_catalog` stores, as users see it."""
    queries = {
        "signatures": "SELECT table_schema, table_name, column_name, data_type, row_count,"
        " null_fraction, distinct_count, signature FROM column_signatures",
        "decisions": "SELECT source, target, decision FROM match_decisions",
        "subjects": "SELECT * FROM learnt_subjects",
        "verdicts": "SELECT child_table, child_columns, parent_table, status"
        " FROM dependency_candidates WHERE status <> 'candidate'",
    }
    return {name: sorted(run(db, sql), key=repr) for name, sql in queries.items()}
