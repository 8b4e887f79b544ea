"""Finds the one format that a column of dates kept as text is written in."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from itertools import product

from attrudf.names import Dialect, literal

_DAYS = [
    "%Y%m%d",
    *(joint.join(("%Y", "%m", "%d")) for joint in "/-."),
    *(
        joint.join((*order, year))
        for joint in "/-."
        for order in (("%d", "%m"), ("%m", "%d"))
        for year in ("%Y", "%y")
    ),
    "%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y",
]  # fmt: skip
_TIMES = "", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"
_FORMATS = [day + time for day, time in product(_DAYS, _TIMES)]
_POSTGRES_FIELDS = {"Y": "YYYY", "y": "YY", "m": "MM", "d": "DD", "b": "Mon", "B": "FMMonth"}
_POSTGRES_FIELDS |= {"H": "HH24", "I": "HH12", "M": "MI", "S": "SS", "p": "AM"}
_FIELD_SHAPES = {"Y": "[0-9]{4}", "y": "[0-9]{2}", "b": "[A-Za-z]{3}", "B": "[A-Za-z]+"}
_FIELD_SHAPES |= {"p": "[AaPp][Mm]"} | dict.fromkeys("mdHIMS", "[0-9]{1,2}")
_ISO_SHAPE = "[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}.*)?"
_VALUES_TO_CHOOSE_BY = 20


@cache
def shape(date_format: str | None) -> str:
    """A pattern, for Python and both engines, that the dates of a format fit and few others do."""
    if date_format is None:
        return _ISO_SHAPE
    pattern = date_format.replace("%Y%m%d", "[0-9]{8}").replace(".", "[.]").replace(" ", " +")
    return re.sub("%(.)", lambda field: _FIELD_SHAPES[field[1]], pattern)


def read_date(text: str, date_format: str | None) -> datetime | None:
    """By a format of strptime, or as ISO 8601 if there is none."""
    if not re.fullmatch(shape(date_format), text):
        return None
    try:
        return datetime.strptime(text, date_format) if date_format else datetime.fromisoformat(text)
    except ValueError:
        return None


def best_formats(values: Sequence[str]) -> list[str | None]:
    """The format that reads the most values; two if day and month could be either way round."""
    few = values[:: len(values) // _VALUES_TO_CHOOSE_BY + 1]
    if not values or any(read_date(value, None) for value in few):
        return [None]
    possible = [f for f in _FORMATS if any(read_date(value, f) for value in few)]
    readings = {f: tuple(read_date(value, f) for value in values) for f in possible}
    fewest_failures = min((dates.count(None) for dates in readings.values()), default=0)
    best = {dates: f for f, dates in readings.items() if dates.count(None) == fewest_failures}
    formats = list(best.values())
    return [f for f in formats if shape(f) == shape(formats[0])] or [None]


def parse_sql(text: str, date_format: str, dialect: Dialect) -> str:
    if dialect == Dialect.DUCKDB:
        return f"strptime({text}, {literal(date_format)})"
    pattern = re.sub("%(.)", lambda field: _POSTGRES_FIELDS[field[1]], date_format)
    # to_timestamp goes through the session's time zone, which may skip a midnight.
    function = "to_timestamp" if ":" in date_format else "to_date"
    return f"{function}({text}, {literal(pattern)})"
