"""Which files the command line means, and what their tables are called."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import count, takewhile
from pathlib import Path

from attrudf.cli.messages import some, tell
from attrudf.errors import BadFile
from attrudf.files import DATA_SUFFIXES
from attrudf.names import fold, visible

_COMPRESSED = ".gz", ".bz2", ".zst"
_HIDDEN = ".", "~$"  # the second marks a workbook that is open


def files_and_tables(arguments: Sequence[str]) -> tuple[list[Path], list[str]]:
    """The data files that the leading paths name or hold, and the names of tables after them."""
    paths = [*arguments[:1], *takewhile(_looks_like_path, arguments[1:])]
    for path in paths:
        if not os.path.exists(path):
            raise BadFile(
                f"{path}: no such file or folder",
                "Give a data file, a folder, a DuckDB file, or a postgresql:// URL.",
            )
    files = [file for path in map(Path, paths) for file in _data_files(path)]
    return files, list(arguments[len(paths) :])


def _looks_like_path(argument: str) -> bool:
    has_folder = os.sep in argument and '"' not in argument
    return os.path.exists(argument) or has_folder or _is_data(Path(argument))


def _data_files(path: Path) -> list[Path]:
    return _listed(path) if path.is_dir() else [path]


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
