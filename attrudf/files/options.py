"""The options of `load_file`, and its result. An option left at None is found from the file."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from attrudf.errors import InvalidArgument, did_you_mean

WHITESPACE = " "
NO_DELIMITER = ""

SHOWN_ROWS = 3
SHOWN_CHARACTERS = 80


def _is_encoding(value: Any) -> bool:
    try:
        return isinstance("".encode(value), bytes)
    except (LookupError, TypeError, ValueError):
        return False


def _like(pattern: str) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, str) and bool(re.fullmatch(pattern, value, re.DOTALL))


def _is_texts(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _option(is_valid: Callable[[Any], bool], expected: str, default: Any = None) -> Any:
    return field(default=default, metadata={"is_valid": is_valid, "expected": expected})


_FLAG = (lambda value: isinstance(value, bool), "True or False")
_COUNT = (lambda value: type(value) is int and value >= 0, "a number of rows, 0 or more")


@dataclass(frozen=True)
class Options:
    encoding: str | None = _option(_is_encoding, "the name of an encoding, such as 'windows-1251'")
    delimiter: str | None = _option(_like(r"[\x01-\t\v\f\x0e-\x7f]?"), "one ASCII character, or ''")
    quote: str = _option(lambda v: v in ('"', "'", ""), "a double or single quote, or ''", '"')
    sheet: str | None = _option(_like(".*"), "the name of a sheet")
    header: bool | None = _option(*_FLAG)
    title_rows: int | None = _option(*_COUNT)
    header_rows: int | None = _option(lambda v: type(v) is int and v > 0, "1 or more rows")
    footnote_rows: int | None = _option(*_COUNT)
    column_range: str | None = _option(_like(r"[1-9]\d{0,5}-\d{1,6}"), "positions such as '4-6'")
    pad_rows: bool = _option(*_FLAG, default=False)
    decimal: str | None = _option(lambda value: value in (".", ","), "'.' or ','")
    date_order: str | None = _option(lambda value: value in ("dmy", "mdy"), "'dmy' or 'mdy'")
    missing: Sequence[str] | None = _option(_is_texts, "a list of texts, such as ['?', '-9999']")
    text_columns: Sequence[str] = _option(_is_texts, "a list of column names", default=())
    replace: bool = _option(*_FLAG, default=False)

    @property
    def columns(self) -> slice:
        first, _, last = (self.column_range or "1").partition("-")
        return slice(int(first) - 1, int(last) if last else None)


def checked_options(given: dict[str, Any]) -> Options:
    rules = {option.name: option.metadata for option in fields(Options)}
    for name, value in given.items():
        if name not in rules:
            hint = did_you_mean(name, list(rules), f"The options are {', '.join(rules)}.")
            raise InvalidArgument(f"unknown option {name!r}", hint)
        if value is not None and not rules[name]["is_valid"](value):
            hint = f"Give {rules[name]['expected']}."
            raise InvalidArgument(f"invalid value {value!r} for {name}", hint)
    return Options(**{name: value for name, value in given.items() if value is not None})


@dataclass
class LoadedFile:
    """What `load_file` made of a file. `str()` gives it as lines for people to read."""

    path: str
    table_name: str
    row_count: int = 0
    columns: list[str] = field(default_factory=list)
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    title: list[str] = field(default_factory=list)
    header: list[str] | None = None
    footnotes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        shape = f"{counted(self.row_count, 'row')}, {counted(len(self.columns), 'column')}"
        details = [f"sheet: {self.sheet}"] if self.sheet else []
        if self.encoding not in (None, "utf-8"):
            details.append(f"encoding: {self.encoding}")
        details += _first_rows("title", self.title)
        details.append(f"header: {excerpt(', '.join(self.header)) if self.header else 'none'}")
        details += _first_rows("footnote", self.footnotes)
        details += [f"note: {note}" for note in self.notes]
        return "\n  ".join([f"{self.path} -> {self.table_name}: {shape}", *details])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def excerpt(text: str) -> str:
    """The start of a text on one line, without characters that a terminal would act on."""
    start = "".join(c if c.isprintable() else " " for c in text[: SHOWN_CHARACTERS + 1])
    return start if len(start) <= SHOWN_CHARACTERS else start[: SHOWN_CHARACTERS - 3] + "..."


def _first_rows(label: str, rows: list[str]) -> list[str]:
    lines = [f"{label}: {excerpt(row)}" for row in rows[:SHOWN_ROWS]]
    more = len(rows[SHOWN_ROWS:])
    return [*lines, f"{label}: and {counted(more, 'more row')}"] if more else lines
