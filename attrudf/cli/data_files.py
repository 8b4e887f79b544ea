"""Files and folders as the tables of a database in memory."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import Any, get_args, get_type_hints

from attrudf.cli.database import Database, Request
from attrudf.cli.messages import some, tell, visible
from attrudf.cli.progress import PROGRESS
from attrudf.errors import BadFile, Error, InvalidArgument, as_error
from attrudf.files import DATA_SUFFIXES, LoadedFile, load_file
from attrudf.files.options import Options, checked_options
from attrudf.names import fold, parse_reference, reference

_COMPRESSED = ".gz", ".bz2", ".zst"
_HIDDEN = ".", "~$"  # the second marks a workbook that is open
_FLAGS = {"true": True, "false": False}


def load_files(database: Database, request: Request) -> dict[str, str]:
    """Load what the request names, and give each file's full path by its table's reference."""
    options = _file_options(request.file_options)
    paths, tables = _paths_and_tables(request.arguments)
    files = [file for path in paths for file in (_listed(path) if path.is_dir() else [path])]
    names = _table_names(files)
    parts = map(parse_reference, tables)
    wanted = {fold(name) for *schema, name in parts if schema in ([], ["main"])}  # not imports
    if request.needs_only_named and tables and wanted <= set(map(fold, names.values())):
        names = {path: name for path, name in names.items() if fold(name) in wanted}
    loaded = {}
    assert database.connection
    for done, (path, name) in enumerate(names.items(), start=1):
        try:
            tell_what_was_set_aside(
                load_file(database.connection, path, reference(name), **options)
            )
            loaded[path] = reference(name)
        except Exception as failure:  # whatever it is, it is about this file alone
            error = _in_our_words(as_error(failure))
            if request.needs_only_named or len(names) == 1:
                raise error from None
            database.leave_out(error)
        PROGRESS.advance("loading files", done, len(names))
    if names and not loaded:
        raise BadFile("none of the files could be read")
    by_full_path = {os.path.realpath(path): table for path, table in loaded.items()}
    in_order = (by_full_path.get(os.path.realpath(file)) for file in files)
    database.file_tables = [table for table in in_order if table]
    database.table_arguments, database.paths = tables, files
    return {table: visible(path) for path, table in by_full_path.items()}


def _paths_and_tables(arguments: Sequence[str]) -> tuple[list[Path], list[str]]:
    """After the files and folders may come names of tables."""
    paths = [*arguments[:1], *takewhile(_looks_like_path, arguments[1:])]
    for path in paths:
        if not os.path.exists(path):
            raise BadFile(
                f"{path}: no such file or folder",
                "Give a data file, a folder, a DuckDB file, or a postgresql:// URL.",
            )
    return list(map(Path, paths)), list(arguments[len(paths) :])


def _looks_like_path(argument: str) -> bool:
    has_folder = os.sep in argument and '"' not in argument
    return os.path.exists(argument) or has_folder or _is_data(Path(argument))


def _listed(folder: Path) -> list[Path]:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith(_HIDDEN))
    files = [path for path in entries if _is_data(path) and not path.is_dir()]
    if not files:
        raise BadFile(
            f"{folder} holds no data file",
            f"Only {' '.join(DATA_SUFFIXES)} are read, and no subfolder. Name others one by one.",
        )
    if others := sorted(visible(path.name) for path in set(entries) - set(files)):
        tell(f"Not read in {folder}: {some(others)}")
    return files


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def _is_data(path: Path) -> bool:
    return _uncompressed(path).suffix.lower() in DATA_SUFFIXES


def _table_names(files: list[Path]) -> dict[Path, str]:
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


def tell_what_was_set_aside(loaded: LoadedFile) -> None:
    if loaded.title or loaded.footnotes or loaded.notes or loaded.encoding not in (None, "utf-8"):
        tell(str(loaded))


def _in_our_words(error: Error) -> Error:
    """The loader's hints name its options as Python's arguments."""
    if any(name in (error.hint or "") for name in get_type_hints(Options)):
        return type(error)(error.message, f"{error.hint} Here that is written -O NAME=VALUE.")
    return error


def _file_options(pairs: Sequence[str]) -> dict[str, Any]:
    types = get_type_hints(Options)
    options: dict[str, Any] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise InvalidArgument(f"-O {pair} has no value", f"Write -O {pair}=VALUE.")
        accepted = types.get(name), *get_args(types.get(name))
        if Sequence[str] in accepted:
            options.setdefault(name, []).append(text)
        elif bool in accepted:
            options[name] = _FLAGS.get(text.lower(), text)
        elif int in accepted:
            options[name] = int(text) if text.isdecimal() else text
        else:
            options[name] = "\t" if text == r"\t" else text
    checked_options(options)  # once, and not for every file
    return options
