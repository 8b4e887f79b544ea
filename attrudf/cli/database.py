"""An open source as the commands see it, whatever holds its tables."""

import os
import re
import sys
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb

from attrudf.catalog import Catalog, verification
from attrudf.catalog.profiling import profile_one, refresh
from attrudf.cli.output import PROGRESS, Result, complain, some, tell
from attrudf.database_files import is_duckdb_file, is_sqlite_file
from attrudf.errors import Error, InvalidArgument, NotReady
from attrudf.names import parse_reference, reference
from attrudf.operations import OPERATIONS
from attrudf.tables import Relation, Table

_CONNECTION_STRING = re.compile(r"[\w+:]+://|\s*\w+\s*=")


@dataclass(frozen=True)
class SourceArguments:
    """What the command line says about the source."""

    words: tuple[str, ...]  # a database or a folder and then tables; or files and folders
    catalog: str | None = None
    file_options: tuple[str, ...] = ()
    needs_only_named: bool = False  # load no other file, and fail if one of these cannot be read
    writes: bool = False  # False if the command only asks
    watches: bool = False  # it compares data files with what they held at its last run

    def remark(self, text: str) -> None:
        """Say how the source was read; but not to cron, which would mail it every night."""
        if sys.stderr.isatty() or not self.watches:
            tell(text)


@dataclass
class Database:
    catalog: Catalog
    title: str
    schemas: list[str]  # as references; none of the engine's or attrudf's own
    table_arguments: list[str]  # the names of tables on the command line
    connection: duckdb.DuckDBPyConnection | None = None  # None on PostgreSQL
    paths: list[Path] = field(default_factory=list)  # the files that hold the tables
    file_tables: list[str] | None = None  # the tables made of data files; None for a database
    is_copy: bool = False  # its tables were loaded into memory, and end with the command
    save: Callable[[], None] = lambda: None  # makes what was stored in the catalog last
    refusal: Error | None = None  # why nothing can be recorded here
    # The schema and name of each table of which the role may read no column.
    find_closed: Callable[[], Sequence[tuple[str, str]]] = lambda: ()
    is_complete: bool = True  # False once something could not be read

    @property
    def named(self) -> list[str]:
        """The tables that the command line names, or else its files, as references."""
        return self.table_arguments or self.file_tables or []

    @property
    def has_data_files(self) -> bool:
        return self.file_tables is not None

    def call(self, name: str, *arguments: Any) -> Result:
        """What the SQL call of this name gives, as named tuples."""
        operation = OPERATIONS[name]
        rows = operation.run(self.catalog, list(arguments))
        self.catalog.store.commit()
        columns = [column.name for column in operation.columns]
        row_type: Any = namedtuple("row_type", columns)  # type: ignore[misc]
        return Result(columns, list(map(row_type._make, rows)))

    def view(self, name: str, tables: Iterable[Table]) -> Result:
        """The rows about some tables, of a view that has table_schema and table_name."""
        wanted = {(table.schema, table.name) for table in tables}
        return self.call(name).where(lambda row: (row.table_schema, row.table_name) in wanted)

    def tables(self, schemas: Sequence[str] = ()) -> list[Table]:
        """The tables that were named or, if none was, those of some schemas or of all."""
        if self.has_data_files and schemas:
            raise InvalidArgument("--schema is for databases, and these are data files")
        if self.named and schemas:
            raise InvalidArgument("both tables and --schema are given", "Give one or the other.")
        return _each_once(map(self.catalog.table, self.named)) or self.all_tables(schemas)

    def all_tables(self, schemas: Sequence[str] = ()) -> list[Table]:
        source = self.catalog.source
        found = [
            t for s in schemas or self.schemas for t in source.schema_tables(parse_reference(s))
        ]
        if others := [table.reference for table in found if table.runs_others_code]:
            tell(f"Views that run another role's code are read only when named: {some(others)}")
        tables = _each_once(table for table in found if not table.runs_others_code)
        if not tables:
            raise NotReady(
                f"there is no table to read in {', '.join(schemas) or self.title}",
                "Check the name, and that you have USAGE on the schema and SELECT on its tables.",
            )
        return tables

    def closed_tables(self, schemas: Sequence[str] = ()) -> list[str]:
        """What `tables` leaves out because the role may not read it, as references."""
        wanted = {parse_reference(schema)[-1] for schema in schemas}
        closed = () if self.named else self.find_closed()
        return [reference(*name) for name in closed if not wanted or name[0] in wanted]

    def profile(self, tables: list[Table], *, exact: bool = False, verify: bool = False) -> None:
        """Bring the tables' signatures up to date, and say what could not be read."""
        own = [t for t in tables if t.relation != Relation.IMPORTED and not t.runs_others_code]
        if verify:
            verification.verify(self.catalog, own)  # which refreshes them first
        else:
            refresh(self.catalog, own, exact=exact)
        for view in (table for table in tables if table.runs_others_code):
            profile_one(self.catalog, view, exact=exact)
        skipped: dict[tuple[str, str, str], list[str]] = {}
        for row in self.view("skipped_columns", tables).rows:
            key = row.table_schema, row.table_name, row.reason
            skipped.setdefault(key, []).append(reference(row.column_name))
        for (schema, table, reason), columns in skipped.items():
            self.leave_out(f"cannot read {reference(schema, table)} ({some(columns)}): {reason}")

    def prepare_search(self, schemas: Sequence[str]) -> list[str] | None:
        """Profile what is to be searched, and give the `within` of the search."""
        self.check_no_tables_named()
        self.profile(self.all_tables(schemas))
        return list(schemas) or None

    def check_no_tables_named(self) -> None:
        if self.table_arguments:
            raise InvalidArgument(f"unexpected argument {self.named[0]}", "See --help.")

    @contextmanager
    def recording(self) -> Iterator[None]:
        """For the user's own work, which must be saved before it is reported as done."""
        if self.refusal:
            raise self.refusal
        yield
        self.save()

    def leave_out(self, reason: object) -> None:
        """Go on without something, and end with the exit code that says so."""
        complain(reason)
        self.is_complete = False


def _each_once(tables: Iterable[Table]) -> list[Table]:
    return list({table.id: table for table in tables}.values())


@contextmanager
def open_database(given: SourceArguments) -> Iterator[Database]:
    try:
        with _open(given) as database:
            database.catalog.progress = PROGRESS.advance
            if given.file_options and not database.has_data_files:
                raise InvalidArgument("--file-option is for data files, and this is a database")
            yield database
    finally:
        PROGRESS.hide()


def _open(given: SourceArguments) -> AbstractContextManager[Database]:
    """Each kind of source imports its own libraries, which takes longer than most answers."""
    first, *rest = given.words or [""]
    has_file = any(os.path.isfile(word) and os.path.splitext(word)[1] for word in rest)
    if any(map(_is_database, rest)) or (has_file and _is_database(first)):
        raise InvalidArgument(
            "a database must be the first argument, and the only source",
            "To work across sources, see attrudf export and attrudf import.",
        )
    if _is_postgres(first):
        from attrudf.cli.postgres import open_postgres

        return open_postgres(given)
    if is_duckdb_file(first):
        from attrudf.cli.embedded import open_duckdb

        return open_duckdb(given)
    if is_sqlite_file(first):
        from attrudf.cli.sqlite import open_sqlite

        return open_sqlite(given)
    from attrudf.cli.data_files import open_files

    return open_files(given)


def _is_database(argument: str) -> bool:
    return _is_postgres(argument) or is_duckdb_file(argument) or is_sqlite_file(argument)


def _is_postgres(argument: str) -> bool:
    return bool(_CONNECTION_STRING.match(argument)) and not os.path.exists(argument)
