"""Which database a file is, by its first bytes."""

import os
from pathlib import Path


def is_duckdb_file(path: str | Path) -> bool:
    return _start(path)[8:12] == b"DUCK"


def is_sqlite_file(path: str | Path) -> bool:
    return _start(path) == b"SQLite format 3\0"


def _start(path: str | Path) -> bytes:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return b""
    with open(path, "rb") as file:
        return file.read(16)
