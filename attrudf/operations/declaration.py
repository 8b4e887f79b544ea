"""How a Python function becomes a SQL call.

The function's name, parameters, defaults and docstring are the call's; the NamedTuple that it
returns a list of gives the result's columns. Both engines build their SQL from this.
"""

import gc
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from enum import Enum
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    NamedTuple,
    NewType,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from attrudf.errors import InvalidArgument

_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class Needs(Enum):
    """What a call needs of a table that an argument names. DuckDB must know before it starts."""

    NAME = "its metadata"
    ROWS = "its metadata and a sample"
    ROWS_TO_STORE = "its metadata, its fingerprint, and a sample or, with `exact`, all rows"
    COLUMN_NAME = "the metadata of the column's table"
    COLUMN_ROWS = "the metadata of the column's table, and a sample of that column"
    SEARCH = "a sample, if it is a table and not a schema"


TableName = Annotated[str, Needs.NAME]
TableToRead = Annotated[str, Needs.ROWS]
TablesToRead = Annotated[list[str] | None, Needs.ROWS]
TableToProfile = Annotated[str, Needs.ROWS_TO_STORE]
ColumnName = Annotated[str, Needs.COLUMN_NAME]
ColumnToRead = Annotated[str, Needs.COLUMN_ROWS]
ColumnsToRead = Annotated[list[str], Needs.COLUMN_ROWS]
Within = Annotated[list[str] | None, Needs.SEARCH]

BigInt = NewType("BigInt", int)
Json = NewType("Json", str)
Examples = list[str | None]  # an array of any type, as text


class Style(Enum):
    FUNCTION = "SELECT * FROM name(...)"
    VIEW = "SELECT * FROM name"
    PROCEDURE = "CALL name(...)"
    SCALAR = "SELECT name(...)"  # takes no catalog, and gives NULL for a NULL


REQUIRED = inspect.Parameter.empty


class Field(NamedTuple):
    """A parameter, or a column of a result."""

    name: str
    type: Any  # str, int, BigInt, float, bool, bytes, datetime, Json, list[str] or Examples
    is_nullable: bool = False
    needs: Needs | None = None
    default: Any = REQUIRED

    def from_json(self, value: Any) -> Any:
        if value is None:
            if self.is_nullable:
                return None
            raise InvalidArgument(f"{self.name} must not be NULL")
        if self.type is bytes:
            return bytes.fromhex(value.removeprefix("\\x"))
        if isinstance(value, list):
            if any(isinstance(item, list) for item in value):
                raise InvalidArgument(f"{self.name} must be an array of one dimension")
            if self.type != Examples and None in value:
                raise InvalidArgument(f"{self.name} must not hold NULL")
        return float(value) if self.type is float else value


class ViewPart(NamedTuple):
    """The rows of a view that are about one table, or one pair of tables, before they are read."""

    names: tuple[str, ...]  # the values of the view's `Narrowing.columns` in these rows
    key: Any  # what the view's function needs to find them


class Narrowing(NamedTuple):
    """Lets a WHERE on some columns choose the parts of a view, so that only those are read."""

    columns: tuple[str, ...]
    list_parts: Callable[
        [Any], list[ViewPart]
    ]  # takes the catalog; must be quick, whatever its size


class Operation(NamedTuple):
    function: Callable[..., Any]
    style: Style
    parameters: tuple[Field, ...]
    columns: tuple[Field, ...]
    records: bool  # it stores or deletes the user's own work, which cannot be computed again
    narrowing: Narrowing | None

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def comment(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    def run(self, catalog: Any, arguments: list[Any]) -> list[tuple[Any, ...]]:
        """The rows of a call whose arguments came as JSON. Those left out take their defaults."""
        if self.narrowing:
            parts = self.narrowing.list_parts(catalog)
            return [row for rows in self.read_parts(catalog, parts) for row in rows]
        arguments = arguments + [field.default for field in self.parameters[len(arguments) :]]
        if self.style == Style.SCALAR and None in arguments:
            return [(None,)]
        values = [
            field.from_json(value) for field, value in zip(self.parameters, arguments, strict=True)
        ]
        if self.style == Style.SCALAR:
            rows = [(self.function(*values),)]
        else:
            with _collecting_seldom():
                rows = self.function(catalog, *values) or []
        return list(map(_plain, rows))

    def read_parts(self, catalog: Any, parts: list[ViewPart]) -> list[list[tuple[Any, ...]]]:
        """The rows of each part of a narrowed view."""
        with _collecting_seldom():
            found = self.function(catalog, [part.key for part in parts])
        return [list(map(_plain, rows)) for rows in found]


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """In a large catalog Python's collector takes a quarter of a call's time, and frees little.

    The setting is the process's. Of calls that overlap, the one that raised it puts it back.
    """
    usual = gc.get_threshold()
    if is_raised := 0 < usual[0] < _OBJECTS_BETWEEN_COLLECTIONS:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        if is_raised:
            gc.set_threshold(*usual)


def _plain(row: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(value.item() if isinstance(value, np.generic) else value for value in row)


DECLARED: dict[str, Operation] = {}

F = TypeVar("F", bound=Callable[..., Any])


def _declare(
    style: Style, *, records: bool = False, narrowing: Narrowing | None = None
) -> Callable[[F], F]:
    def declare(function: F) -> F:
        hints = get_type_hints(function, include_extras=True)
        parameters = list(inspect.signature(function).parameters.values())
        if style == Style.SCALAR:
            columns = {"value": hints["return"]}
        elif narrowing:
            parameters, columns = [], get_type_hints(get_args(get_args(hints["return"])[0])[0])
        else:
            del parameters[0]  # the catalog
            columns = (
                {} if style == Style.PROCEDURE else get_type_hints(get_args(hints["return"])[0])
            )
        DECLARED[function.__name__] = Operation(
            function,
            style,
            tuple(_field(p.name, hints[p.name], p.default) for p in parameters),
            tuple(_field(name, hint) for name, hint in columns.items()),
            records,
            narrowing,
        )
        return function

    return declare


def _field(name: str, hint: Any, default: Any = REQUIRED) -> Field:
    needs = None
    if get_origin(hint) is Annotated:
        hint, needs = get_args(hint)
    is_nullable = get_origin(hint) in (Union, UnionType)
    if is_nullable:
        (hint,) = set(get_args(hint)) - {NoneType}
    assert hint in (str, int, BigInt, float, bool, bytes, datetime, Json, list[str], Examples), hint
    return Field(name, hint, is_nullable, needs, default)


sql_function = _declare(Style.FUNCTION)
sql_recording_function = _declare(Style.FUNCTION, records=True)
sql_view = _declare(Style.VIEW)
sql_procedure = _declare(Style.PROCEDURE)
sql_scalar = _declare(Style.SCALAR)


def sql_narrowed_view(
    list_parts: Callable[[Any], list[ViewPart]], *columns: str
) -> Callable[[F], F]:
    """The function takes the catalog and the keys of some parts, and gives the rows of each."""
    return _declare(Style.VIEW, narrowing=Narrowing(columns, list_parts))
