"""While DuckDB binds a call: what the caller's own statement must hand over to it."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import duckdb

from attrudf.catalog import Catalog
from attrudf.engines.duckdb.facts import fact_sql, gather_sql
from attrudf.engines.duckdb.feeding import estimate
from attrudf.engines.duckdb.handover import Inbox, Request
from attrudf.engines.duckdb.listing import Listing
from attrudf.engines.duckdb.metadata import TEMPORARY, Scope, metadata_queries, named_condition
from attrudf.errors import Error, QueryFailed
from attrudf.names import fold, identifier, literal, parse_column_reference, parse_reference
from attrudf.operations import OPERATIONS
from attrudf.operations.declaration import Needs, Operation
from attrudf.plugin.duckdb.macros import plan_parameters


def requests_of(
    operation: Operation, arguments: list[Any], catalog: Catalog, database: str
) -> list[Request]:
    """`arguments` are those of the operation's `plan_parameters`."""
    given = dict(zip(plan_parameters(operation), arguments, strict=True))
    exact = any(value for field, value in given.items() if field.name == "exact")
    requests = []
    for field, value in given.items():
        for text in value if isinstance(value, list) else [value]:
            with suppress(Error):  # the call meets the same fault, and reports it
                if field.needs and text is not None:
                    requests += _requests(catalog, Scope(database), field.needs, text)
    return [replace(request, exact=exact) for request in dict.fromkeys(requests)]


def _requests(catalog: Catalog, scope: Scope, needs: Needs, text: str) -> list[Request]:
    """What must be handed over for one name: nothing for a schema or an imported table."""
    if needs == Needs.SEARCH and catalog.schema_tables(text) is not None:
        return []
    is_column = needs in (Needs.COLUMN_NAME, Needs.COLUMN_ROWS)
    name, column = parse_column_reference(text) if is_column else (parse_reference(text), None)
    if catalog.imports.find(name):
        return []
    if needs in (Needs.NAME, Needs.COLUMN_NAME):
        return [Request(name, reads_rows=False)]
    needs_fingerprint = needs == Needs.ROWS_TO_STORE or any(
        profile.is_worth_checking(for_all_columns=not is_column)
        for profile in catalog.store.profiles(list(map(scope.table_id, scope.candidates(name))))
    )
    return [Request(name, True, column, needs_fingerprint)]


def with_estimate(request: Request, cursor: duckdb.DuckDBPyConnection, listing: Listing) -> Request:
    """From a committed table of that name, which need not be the one that the caller sees."""
    *qualifiers, name = map(fold, request.name)
    for table in listing.by_name.get(name, ()) if request.reads_rows else ():
        if set(qualifiers) <= {fold(table.database), fold(table.schema)}:
            with suppress(QueryFailed):
                expected = estimate(cursor, identifier(*table.path), exact=request.exact)
                return replace(request, expected=expected)
    return request


def handover_sql(requests: list[Request], inbox: Inbox, listing: Listing) -> str:
    """The query whose one value tells the call what the caller's own statement sees."""
    own_views = literal(f"^({'|'.join(OPERATIONS)})$")  # a long IN list is slow to plan
    conditions = [f"database_name = '{TEMPORARY}' AND table_name !~ {own_views}"]
    if requests:
        named = named_condition({request.name[-1] for request in requests})
        conditions.append(f"database_name != '{TEMPORARY}' AND {named}")
    queries = metadata_queries(*conditions, among_many=listing.is_long)
    scope = "current_database(), current_schema(), current_setting('search_path')"
    queries.append(fact_sql("statement", f"current_query_id(), {scope}"))
    for request in requests:
        queries += inbox.handover_queries(request)
    return gather_sql(queries)
