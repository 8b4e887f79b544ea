"""Tells you what your columns are, from their values, inside PostgreSQL and DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from attrudf.errors import Error

if TYPE_CHECKING:
    from attrudf.files import load_file
    from attrudf.frames import classify, keys, match
    from attrudf.plugin.duckdb import connect, register

__all__ = ["Error", "classify", "connect", "keys", "load_file", "match", "register"]
__version__ = "0.2.0"

# Imported on first use: the PostgreSQL server loads this package, and has no DuckDB.
_HOMES = {
    **dict.fromkeys(("connect", "register"), "plugin.duckdb"),
    **dict.fromkeys(("classify", "keys", "match"), "frames"),
    "load_file": "files",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'attrudf' has no attribute {name!r}")
    return getattr(import_module(f"attrudf.{_HOMES[name]}"), name)
