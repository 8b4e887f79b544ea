"""What a caller can settle about a file. Whatever is left at None is found from the file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

from attrudf.errors import InvalidArgument, did_you_mean

WHITESPACE = " "
NO_DELIMITER = ""


@dataclass(frozen=True)
class Options:
    encoding: str | None = None
    delimiter: str | None = None
    quote: str = '"'
    sheet: str | None = None
    header: bool | None = None
    title_rows: int | None = None
    footnote_rows: int | None = None
    pad_rows: bool = False
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] | None = None
    text_columns: Sequence[str] = ()
    replace: bool = False


def _is_encoding(value: Any) -> bool:
    try:
        "".encode(value)
    except (LookupError, TypeError, ValueError):
        return False
    return True


def _is_character(value: Any) -> bool:
    is_short = isinstance(value, str) and len(value) <= 1
    return is_short and value.isascii() and value not in ("\r", "\n", "\0")


def _is_texts(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


_FLAG = (lambda value: isinstance(value, bool), "True or False")
_COUNT = (lambda value: type(value) is int and value >= 0, "a number of rows, 0 or more")
_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "encoding": (_is_encoding, "the name of an encoding, such as 'windows-1251'"),
    "delimiter": (_is_character, "one ASCII character, or '' for a single column"),
    "quote": (lambda value: value in ('"', "'", ""), "a double or single quote, or '' for none"),
    "sheet": (lambda value: isinstance(value, str), "the name of a sheet"),
    "header": _FLAG,
    "title_rows": _COUNT,
    "footnote_rows": _COUNT,
    "pad_rows": _FLAG,
    "decimal": (lambda value: value in (".", ","), "'.' or ','"),
    "date_order": (lambda value: value in ("dmy", "mdy"), "'dmy' or 'mdy'"),
    "missing": (_is_texts, "a list of texts, such as ['?', '-9999']"),
    "text_columns": (_is_texts, "a list of column names"),
    "replace": _FLAG,
}


def checked_options(given: dict[str, Any]) -> Options:
    names = [field.name for field in fields(Options)]
    for name, value in given.items():
        if name not in names:
            raise InvalidArgument(
                f"unknown option {name!r}",
                did_you_mean(name, names, f"The options are {', '.join(names)}."),
            )
        is_valid, expected = _RULES[name]
        if value is not None and not is_valid(value):
            raise InvalidArgument(f"invalid value {value!r} for {name}", f"Give {expected}.")
    return Options(**{name: value for name, value in given.items() if value is not None})
