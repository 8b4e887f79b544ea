"""Data files as the tables of a database in memory: which files, their names, their options."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path
from typing import Any, get_args, get_type_hints

import duckdb

from attrudf.catalog.changes import digest
from attrudf.catalog.local import Owner
from attrudf.cli.database import Database, SourceArguments
from attrudf.cli.embedded import as_database, with_local_catalog
from attrudf.cli.output import PROGRESS, some, tell
from attrudf.errors import BadFile, Error, InvalidArgument, as_error
from attrudf.files import DATA_SUFFIXES, LoadedFile, load_file
from attrudf.files.options import Options, checked_options
from attrudf.names import fold, parse_reference, reference, visible

_COMPRESSED = ".gz", ".bz2", ".zst"
_HIDDEN = ".", "~$"  # the second marks a workbook that is open
_TYPES = get_type_hints(Options)
_FLAGS = {"true": True, "false": False}


@contextmanager
def open_files(given: SourceArguments) -> Iterator[Database]:
    options = parse_file_options(given.file_options)
    files, tables = files_and_tables(given.words, given.remark)
    names = table_names(files)
    if given.needs_only_named:
        names = _only_named(names, tables)
    title = ", ".join(Path(argument).name for argument in given.words)
    connection = duckdb.connect()
    with as_database(connection, title) as database:
        loaded = _load(database, names, options, given)
        # A file that is named twice is loaded once, and listed twice.
        in_order = (loaded.get(os.path.realpath(file)) for file in files)
        database.file_tables = [table for table in in_order if table]
        database.table_arguments, database.paths = tables, files
        watched = digest(*sorted(map(os.path.abspath, given.words))) if given.watches else ""
        owner = Owner("data files", "files", watched=watched)
        with with_local_catalog(database, owner, loaded, given.catalog):
            yield database


def tell_what_was_set_aside(loaded: LoadedFile, remark: Callable[[str], None] = tell) -> None:
    if loaded.title or loaded.footnotes or loaded.notes or loaded.encoding not in (None, "utf-8"):
        remark(str(loaded))


def _only_named(names: dict[Path, str], tables: list[str]) -> dict[Path, str]:
    """The files of these tables. If one has no file, all: the error can then suggest a name."""
    parts = map(parse_reference, tables)
    # A table with another schema was imported, and has no file.
    wanted = {fold(name) for *schema, name in parts if schema in ([], ["main"])}
    named = {path: name for path, name in names.items() if fold(name) in wanted}
    return named if tables and len(named) == len(wanted) else names


def _load(
    database: Database, names: dict[Path, str], options: dict[str, Any], given: SourceArguments
) -> dict[str, str]:
    """The references of the tables that were made, by the full paths of their files."""
    assert database.connection
    loaded = {}
    for done, (path, name) in enumerate(names.items(), start=1):
        table = reference(name)
        try:
            tell_what_was_set_aside(
                load_file(database.connection, path, table, **options), given.remark
            )
            loaded[os.path.realpath(path)] = table
        except Exception as failure:  # whatever it is, it is about this file alone
            error = with_option_syntax(as_error(failure))
            if given.needs_only_named or len(names) == 1:
                raise error from None
            database.leave_out(error)
        PROGRESS.advance("loading files", done, len(names))
    if names and not loaded:
        raise BadFile("none of the files could be read")
    return loaded


def files_and_tables(
    arguments: Sequence[str], remark: Callable[[str], None]
) -> tuple[list[Path], list[str]]:
    """The data files that the leading paths name or hold, and the names of tables after them."""
    paths = [*arguments[:1], *takewhile(_looks_like_path, arguments[1:])]
    for path in paths:
        if not os.path.exists(path):
            raise BadFile(
                f"{path}: no such file or folder",
                "Give a data file, a folder, a DuckDB or SQLite file, or a postgresql:// URL.",
            )
    files = [
        file
        for path in map(Path, paths)
        for file in (_listed(path, remark) if path.is_dir() else [path])
    ]
    return files, list(arguments[len(paths) :])


def _looks_like_path(argument: str) -> bool:
    has_folder = os.sep in argument and '"' not in argument
    return os.path.exists(argument) or has_folder or _is_data(Path(argument))


def _listed(folder: Path, remark: Callable[[str], None]) -> list[Path]:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith(_HIDDEN))
    files = [path for path in entries if _is_data(path) and not path.is_dir()]
    if not files:
        raise BadFile(
            f"{folder} holds no data file",
            f"Only {' '.join(DATA_SUFFIXES)} are read, and no subfolder. Name others one by one.",
        )
    if others := sorted(visible(path.name) for path in set(entries) - set(files)):
        remark(f"Not read in {folder}: {some(others)}")
    return files


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def _is_data(path: Path) -> bool:
    return _uncompressed(path).suffix.lower() in DATA_SUFFIXES


def table_names(files: list[Path]) -> dict[Path, str]:
    """A file's name without its ending or, where that is not enough, with ending or folder."""
    paths = list({os.path.realpath(file): file for file in files}.values())
    choices = {}
    for path in paths:
        stem, ending = _uncompressed(path).stem, _uncompressed(path).suffix[1:]
        choices[path] = stem, f"{stem}_{ending}", f"{path.absolute().parent.name}_{stem}"
    uses = Counter(fold(name) for names in choices.values() for name in set(names))
    numbered = (name for number in count(1) if (name := f"file_{number}") not in uses)
    return {
        path: next((name for name in names if uses[fold(name)] == 1), None) or next(numbered)
        for path, names in choices.items()
    }


def parse_file_options(pairs: Sequence[str]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise InvalidArgument(f"-O {pair} has no value", f"Write -O {pair}=VALUE.")
        accepted = _TYPES.get(name), *get_args(_TYPES.get(name))
        if Sequence[str] in accepted:
            options.setdefault(name, []).append(text)
        elif bool in accepted:
            options[name] = _FLAGS.get(text.lower(), text)
        elif int in accepted:
            options[name] = int(text) if text.isdecimal() else text
        else:
            options[name] = "\t" if text == r"\t" else text
    checked_options(options)  # so that a mistake is reported once, not for every file
    return options


def with_option_syntax(error: Error) -> Error:
    """The loader's hints name its options as Python arguments, so add how to write them here."""
    if any(name in (error.hint or "") for name in _TYPES):
        return type(error)(error.message, f"{error.hint} Here that is written -O NAME=VALUE.")
    return error
