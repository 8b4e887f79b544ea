"""A PostgreSQL database, with the extension or without."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import duckdb
import psycopg
from psycopg.conninfo import conninfo_to_dict

from attrudf import __version__
from attrudf.catalog import Catalog
from attrudf.catalog.local import LocalStore, Owner
from attrudf.cli.database import Database, SourceArguments
from attrudf.cli.output import tell
from attrudf.engines.postgres.client import ClientConnection
from attrudf.engines.postgres.connection import Cancelled
from attrudf.engines.postgres.metadata import IS_USERS_SCHEMA
from attrudf.engines.postgres.source import PostgresSource
from attrudf.engines.postgres.store import PostgresStore
from attrudf.engines.postgres.transient import TransientStore
from attrudf.errors import InvalidArgument, NotReady, PermissionDenied, QueryFailed
from attrudf.names import reference

# With a bare @ or / in a password, libpq takes a part of it for the host, which errors show.
_STRAY_AT_SIGN = re.compile(r"\w+://(?:[^/@]*@)?+[^@?]*@")
_OWN_PARAMETERS: dict[str, Any] = {
    "client_encoding": "UTF8",
    "fallback_application_name": "attrudf",
}
# By default, a server that vanishes without closing the connection is noticed after two hours.
_KEEPALIVES = {"keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "6"}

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
_CLOSED_TABLES = f"""
    SELECT nspname::text, relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE {IS_USERS_SCHEMA} AND relkind IN ('r', 'p', 'm', 'f') AND NOT relispartition
        AND NOT (has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT'))
    ORDER BY 1, 2
"""


@contextmanager
def open_postgres(given: SourceArguments) -> Iterator[Database]:
    try:
        with closing(_connect(given.words[0])) as client, _open(client, given) as database:
            yield database
    except Cancelled as error:
        hint = "Run the command again: it goes on from the tables that were done."
        raise QueryFailed(str(error), hint) from None


@contextmanager
def _open(client: psycopg.Connection[Any], given: SourceArguments) -> Iterator[Database]:
    reader = ClientConnection(client, read_only=True)
    writer = ClientConnection(client, read_only=False)
    source = PostgresSource(reader, reader.callers_search_path())
    ((name, role, lifetime, version, schemas),) = reader.query(_FACTS)
    described = name, list(map(reference, schemas)), list(given.words[1:])
    find_closed = partial(reader.query, _CLOSED_TABLES)
    extensions_store = None
    if version and not given.catalog:
        if version != __version__:
            raise NotReady(
                f"the extension is version {version}, and this command {__version__}",
                "Upgrade the older of the two, or pass --catalog for a catalog on this machine.",
            )
        extensions_store = PostgresStore(writer)
        if writer.query("SHOW transaction_read_only") == [("off",)]:
            catalog = Catalog(source, TransientStore(extensions_store, source))
            yield Database(catalog, *described, save=writer.commit, find_closed=find_closed)
            writer.commit()
            return
        tell("This connection cannot write, so signatures are kept in a local catalog.")
    owner = _owner(f"{client.info.host}:{client.info.port}", name, role, lifetime)
    with duckdb.connect() as memory:
        store = LocalStore(memory, source, owner, given.catalog, extensions_store)
        guarded = TransientStore(store, source)
        guarded.purge(store.notes(None))
        database = Database(
            Catalog(source, guarded), *described, save=store.save, find_closed=find_closed
        )
        if extensions_store:
            database.refusal = PermissionDenied(
                f"nothing can be recorded in {name}: this connection cannot write",
                "Connect to the primary with a role that may write, or pass --catalog to record"
                " in a file on this machine.",
            )
        try:
            yield database
        finally:
            store.save()


def _connect(conninfo: str) -> psycopg.Connection[Any]:
    try:
        settings: dict[str, Any] = _KEEPALIVES | conninfo_to_dict(conninfo)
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
        return psycopg.connect(**settings | _OWN_PARAMETERS)
    except psycopg.Error as error:
        raise QueryFailed(str(error).strip()) from None


def _owner(server: str, database: str, role: str, lifetime: str) -> Owner:
    digest = hashlib.sha256(repr((server, database, role)).encode()).hexdigest()[:16]
    readable = re.sub(r"[^a-z0-9]+", "_", database.lower())
    return Owner(
        f"role {reference(role)} in database {reference(database)}",
        f"{readable}-{digest}",
        lifetime=f"{server} {lifetime}",
    )
