"""Finds the one format that a column of dates kept as text is written in."""

import re
from collections.abc import Sequence
from datetime import datetime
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
    *("%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
]
_TIMES = "", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"
_FORMATS = [day + time for day, time in product(_DAYS, _TIMES)]
_POSTGRES_FIELDS = {"Y": "YYYY", "y": "YY", "m": "MM", "d": "DD", "b": "Mon", "B": "FMMonth"}
_POSTGRES_FIELDS |= {"H": "HH24", "I": "HH12", "M": "MI", "S": "SS", "p": "AM"}
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?")
_VALUES_TO_CHOOSE_BY = 20


def read_date(text: str, date_format: str | None) -> datetime | None:
    """By a format of strptime, or as ISO 8601 if there is none."""
    try:
        if date_format:
            return datetime.strptime(text, date_format)
        return datetime.fromisoformat(text) if _ISO.fullmatch(text) else None
    except ValueError:
        return None


def best_formats(values: Sequence[str]) -> list[str | None]:
    """The formats that read the most values; several if the values cannot tell them apart."""
    few = values[:: len(values) // _VALUES_TO_CHOOSE_BY + 1]
    if not values or any(read_date(value, None) for value in few):
        return [None]
    possible = [f for f in _FORMATS if any(read_date(value, f) for value in few)]
    readings = {f: tuple(read_date(value, f) for value in values) for f in possible}
    fewest_failures = min((dates.count(None) for dates in readings.values()), default=0)
    best = {dates: f for f, dates in readings.items() if dates.count(None) == fewest_failures}
    return list(best.values()) or [None]


def parse_sql(text: str, date_format: str, dialect: Dialect) -> str:
    if dialect == Dialect.DUCKDB:
        return f"strptime({text}, {literal(date_format)})"
    pattern = re.sub("%(.)", lambda field: _POSTGRES_FIELDS[field[1]], date_format)
    # to_timestamp goes through the session's time zone, which may skip a midnight.
    function = "to_timestamp" if ":" in date_format else "to_date"
    return f"{function}({text}, {literal(pattern)})"
