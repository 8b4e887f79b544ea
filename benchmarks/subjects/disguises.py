"""Making tables of one subject differ, as they do when others have published them."""

import random
import string

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

GRAFT = "grafted column"

_LEAST_COLUMNS = 3
_UNIT_FACTORS = (0.01, 0.3048, 0.5, 0.8, 1.25, 2.2046, 52 / 12, 100.0)
_DATE_FORMATS = ("%Y-%m-%d", "%d/%m/%Y", "%m-%d-%y", "%d %b %Y")
_LABELS = 20  # a column with no more values than this is a category, whose words everyone shares
_SECONDS_IN_A_YEAR = 365 * 86400


def disguised(tables: list[pa.Table], rng: random.Random) -> list[pa.Table]:
    """The tables of one family all stray about equally far."""
    strength = rng.choice([0.1, 0.4, 0.7, 1.0])
    return [_disguised(rows, strength, rng) for rows in tables]


def _disguised(rows: pa.Table, strength: float, rng: random.Random) -> pa.Table:
    width = rows.num_columns
    dropped = round(rng.uniform(0, 0.2 + 0.3 * strength) * width)
    kept = rng.sample(rows.column_names, max(width - dropped, min(width, _LEAST_COLUMNS)))
    publisher = _Publisher(strength, rng)
    return pa.table({name: publisher.respelt(rows[name]) for name in kept})


class _Publisher:
    """Has its own units, years and names of things, and keeps to them in all columns."""

    def __init__(self, strength: float, rng: random.Random) -> None:
        self._rng, self._strength = rng, strength
        self._factor = rng.choice(_UNIT_FACTORS) if self._happens(0.6) else 1.0
        self._years = rng.randint(-9, 9) if self._happens(0.8) else 0
        self._has_own_things = self._happens(0.9)
        groups = ("aeiou", "tnsrl", "hdcm", "fpgwb", string.digits)  # letters about equally common
        plain = "".join(groups)
        cipher = "".join("".join(rng.sample(group, len(group))) for group in groups)
        self._cipher = str.maketrans(plain + plain.upper(), cipher + cipher.upper())

    def _happens(self, chance: float) -> bool:
        return self._rng.random() < chance * self._strength

    def respelt(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
            return self._amounts(column)
        if pa.types.is_date(column.type) or pa.types.is_timestamp(column.type):
            return self._dates(column)
        if pa.types.is_string(column.type):
            return self._texts(column)
        if pa.types.is_integer(column.type):
            return self._integers(column.cast(pa.int64()))
        return column

    def _amounts(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        if self._factor == 1:
            return column
        decimals = max(
            len(f"{value or 0:.6f}".rstrip("0").split(".")[1]) for value in column[:20].to_pylist()
        )
        return pc.round(
            pc.multiply(column.cast(pa.float64()), self._factor),
            decimals + (self._factor < 0.1) * 2,
        )

    def _dates(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        shift = pa.scalar(self._years * _SECONDS_IN_A_YEAR, pa.duration("s"))
        column = pc.add(column, shift).cast(column.type)
        return (
            pc.strftime(column, self._rng.choice(_DATE_FORMATS)) if self._happens(0.3) else column
        )

    def _texts(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        is_category = pc.count_distinct(column).as_py() <= _LABELS
        if self._has_own_things and (not is_category or self._happens(0.3)):
            texts = [text and text.translate(self._cipher) for text in column.to_pylist()]
            column = pa.chunked_array([texts], column.type)
        return pc.utf8_upper(column) if self._happens(0.15) else column

    def _integers(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pc.count_distinct(column).as_py() <= _LABELS:
            return column
        if self._has_own_things:
            column = pc.round(
                pc.multiply(column.cast(pa.float64(), safe=False), self._rng.uniform(0.6, 1.6))
            )
            column = column.cast(pa.int64())
        if self._happens(0.15):
            return pc.utf8_lpad(column.cast(pa.string()), 7, self._rng.choice("0X"))
        return column


def grafted(rows: pa.Table, kept: int, donor: pa.Table, added: int, rng: random.Random) -> pa.Table:
    """Some of a table's columns, and some of another's under headers that nothing else has."""
    rows = rows.select(rng.sample(range(rows.num_columns), kept))
    donor = donor.take(np.arange(len(rows)) % len(donor))
    for i in rng.sample(range(donor.num_columns), min(added, donor.num_columns)):
        rows = rows.append_column(f"{GRAFT} {i}", donor.column(i))
    return rows
