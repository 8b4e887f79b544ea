"""A PostgreSQL database, with the extension or without."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import duckdb
import psycopg
from psycopg.conninfo import conninfo_to_dict

from attrudf import __version__
from attrudf.catalog import Catalog
from attrudf.cli.database import Database, Request
from attrudf.cli.local_catalog import Owner, local_catalog
from attrudf.cli.messages import tell
from attrudf.engines import Store
from attrudf.engines.duckdb.store import DuckDBStore
from attrudf.engines.postgres.client import ClientConnection
from attrudf.engines.postgres.connection import Cancelled
from attrudf.engines.postgres.metadata import IS_USERS_SCHEMA
from attrudf.engines.postgres.source import PostgresSource
from attrudf.engines.postgres.store import PostgresStore
from attrudf.errors import InvalidArgument, NotReady, QueryFailed
from attrudf.names import reference

# With a bare @ or / in a password, libpq takes a part of it for the host, which errors show.
_STRAY_AT_SIGN = re.compile(r"\w+://(?:[^/@]*@)?+[^@?]*@")

# The third value is the lifetime of the tables' OIDs. A restore changes them, and it either makes
# a new database or restarts the server.
_FACTS = f"""
    SELECT current_database()::text, current_user::text,
        (SELECT oid FROM pg_database WHERE datname = current_database())
            || ' ' || extract(epoch FROM pg_postmaster_start_time()),
        (SELECT extversion FROM pg_extension WHERE extname = 'attrudf'),
        ARRAY(
            SELECT nspname::text FROM pg_namespace
            WHERE {IS_USERS_SCHEMA} AND has_schema_privilege(oid, 'USAGE') ORDER BY nspname
        )
"""


@contextmanager
def open_postgres(request: Request) -> Iterator[Database]:
    conninfo, *tables = request.arguments
    try:
        with ExitStack() as stack:
            client = stack.enter_context(closing(_connect(conninfo)))
            reader = ClientConnection(client, read_only=True)
            source = PostgresSource(reader, reader.callers_search_path)
            ((name, role, lifetime, version, schemas),) = reader.query(_FACTS)
            store = None
            if version and not request.catalog:
                store = _extensions_store(stack.enter_context(closing(_connect(conninfo))), version)
            if store is None:
                store = DuckDBStore(stack.enter_context(duckdb.connect()), "memory")
                server = f"{client.info.host}:{client.info.port}"
                owner = _owner(server, name, role, lifetime)
                stack.enter_context(local_catalog(source, store, owner, request.catalog))
            yield Database(Catalog(source, store), name, list(map(reference, schemas)), tables)
            store.commit()
    except Cancelled as error:
        raise QueryFailed(str(error)) from None


def _connect(conninfo: str) -> psycopg.Connection[Any]:
    try:
        conninfo_to_dict(conninfo)
        is_valid = not _STRAY_AT_SIGN.match(conninfo)
    except (psycopg.Error, UnicodeError):  # its message may quote the password
        is_valid = False
    if not is_valid:
        raise InvalidArgument(
            "the source is not a valid PostgreSQL URL",
            "Write postgresql://role@host/database. Put the password in ~/.pgpass or"
            " PGPASSWORD, or percent-encode it: %40 for @, %2F for /, %25 for %.",
        )
    try:
        return psycopg.connect(
            conninfo, client_encoding="UTF8", fallback_application_name="attrudf"
        )
    except psycopg.Error as error:
        raise QueryFailed(str(error).strip()) from None


def _extensions_store(client: psycopg.Connection[Any], version: str) -> Store | None:
    """On a connection of its own, so that the user's tables are read by one that cannot write."""
    if version != __version__:
        raise NotReady(
            f"the extension is version {version}, and this command {__version__}",
            "Upgrade the older of the two, or pass --catalog to keep a catalog on this machine.",
        )
    writer = ClientConnection(client, read_only=False)
    if writer.query("SHOW transaction_read_only") == [("on",)]:
        tell("This connection cannot write, so a local catalog is used, not the extension's.")
        return None
    return PostgresStore(writer)


def _owner(server: str, database: str, role: str, lifetime: str) -> Owner:
    digest = hashlib.sha256(repr((server, database, role)).encode()).hexdigest()[:16]
    readable = re.sub(r"[^a-z0-9]+", "_", database.lower())
    return Owner(
        f"role {reference(role)} in database {reference(database)}",
        f"{readable}-{digest}",
        lifetime=f"{server} {lifetime}",
    )
