"""A column as the search for keys sees it: a set of values that may identify something."""

import re
from bisect import bisect_right
from dataclasses import replace
from enum import Enum
from functools import cached_property

import numpy as np

from attrudf.data_types import is_integer_type, is_text_type
from attrudf.dependencies.conventions import Layout
from attrudf.dependencies.findings import Condition, Count, address
from attrudf.signature import Array, Form, Kind, Texts, compute_signatures
from attrudf.signature.model import LENGTH_BUCKETS
from attrudf.signature.sketches import MEANING_BITS
from attrudf.tables import Column, ColumnProfile

_LONGEST_MEAN_LENGTH = 120  # longer texts are prose
_MOST_WORDS_OF_A_NAME = 6
_MOSTLY = 0.8
_NEARLY_ALL = 0.97
_ARRAY_BOUNDS = re.compile(r"\[\d*\]$")
_DAYS_IN_A_YEAR = 365.25
_FILTER_BITS = 4096
_UNSEEN_END = 0.004  # of its range, the most that a sample is likely to miss at each end
_GAPLESS_IN_A_SAMPLE = 0.97  # the row count of a sampled table may be an estimate
_ROUNDING_OF_TEXT = 1e-3  # signatures keep four digits of a number that is held as text

# What people write for "none" where they could have written NULL.
_SENTINEL_TEXTS = ("", "-", "?", "n/a", "na", "none", "null", "unknown")
_SENTINEL_NUMBERS = (0, -1, -2, -9, -99, -999, -9999, *(10**digits - 1 for digits in range(3, 11)))
_SENTINELS = Texts.of([*_SENTINEL_TEXTS, *map(str, _SENTINEL_NUMBERS)])
_SENTINEL_HASHES = compute_signatures([_SENTINELS])[0].values.by_meaning()[0]


class ValueType(Enum):
    INTEGER = "whole numbers, of any type"
    DATE = "dates and moments"
    TEXT = "texts and bytes"


def value_type_of(profile: ColumnProfile) -> ValueType | None:
    """None for what identifies nothing: fractions, flags, prose, arrays, empty columns."""
    signature = profile.signature
    if not signature.count:
        return None
    forms = signature.tally("forms")
    if signature.kind == Kind.NUMBER:  # a stray fraction is an orphan, and no reason to give up
        is_whole = forms[Form.INTEGER] > _NEARLY_ALL * signature.numbers.total
        return ValueType.INTEGER if is_whole else None
    if signature.kind == Kind.DATE:
        return ValueType.DATE if signature.numbers.total else None
    if signature.kind not in (Kind.TEXT, Kind.BINARY):
        return None
    if forms[Form.INTEGER] > _MOSTLY * (signature.count - forms[Form.BLANK]):
        return ValueType.INTEGER if signature.numbers.total else None
    is_prose = signature.shares("lengths") @ LENGTH_BUCKETS > _LONGEST_MEAN_LENGTH
    return None if is_prose else ValueType.TEXT


def element_of(array: Column) -> Column | None:
    """An array column as if it held single elements; None if these could not be keys."""
    data_type = _ARRAY_BOUNDS.sub("", array.data_type)
    if array.kind != Kind.NESTED or data_type == array.data_type:
        return None
    if is_integer_type(data_type):
        return replace(array, data_type=data_type, kind=Kind.NUMBER)
    is_text = is_text_type(data_type) or data_type.lower() == "uuid"
    return replace(array, data_type=data_type, kind=Kind.TEXT) if is_text else None


class Values:
    """What a signature tells of a column, corrected by its exact count if there is one."""

    def __init__(
        self,
        profile: ColumnProfile,
        value_type: ValueType,
        layout: Layout,
        count: Count | None = None,
        condition: Condition | None = None,
    ) -> None:
        self.table, self.column, self.signature = profile.table, profile.column, profile.signature
        self.value_type, self.layout, self.condition = value_type, layout, condition
        self.position, self.name = layout.positions[self.column.id], layout.names[self.column.id]
        self.address = address(self.table, (self.column,), condition)
        self.count = None if count is None or count.is_probe else count
        self.rows = max(profile.row_count, self.signature.rows)
        self.sampled_share = self.signature.rows / self.rows
        self.filled = max(profile.filled_count, 1)
        self._is_counted = self.count is not None or profile.counted is not None
        self.is_unique = self.address.column_ids in self.table.keys or (
            count.is_unique if count else profile.looks_unique
        )
        self.distinct = max(self.filled if self.is_unique else profile.distinct_count, 1)
        if self.count:
            self.filled, self.distinct = max(self.count.filled, 1), max(self.count.distinct, 1)
        elif count:  # pairs of equal rows grow with the square of the rows
            repeats = (count.filled - count.distinct) * self.filled / max(count.filled, 1) ** 2
            self.distinct = min(self.distinct, max(self.filled / (1 + repeats), 1))
        self.hashes, self.repeats = self.signature.values.by_meaning()
        self.hash_limit = self.signature.values.coverage * 2**MEANING_BITS
        self.is_complete = self.sampled_share == self.signature.values.coverage == 1

    @cached_property
    def uniqueness(self) -> float:
        """Its distinct values, as a share of its filled rows."""
        if self.is_unique:
            return 1.0
        if not self._is_counted and self.sampled_share == 1:  # better than the sketch's estimate
            return len(self.signature.values.counts) / self.signature.values.counts.sum()
        return min(self.distinct / self.filled, 1.0)

    @property
    def _may_have_sentinels(self) -> bool:
        """In a table's own key, 0 stands for a row like any other value."""
        return not (self.is_unique and self.filled == self.rows > 2 and self.position <= 2)

    @cached_property
    def sentinel_places(self) -> list[int]:
        """Indexes into `hashes`."""
        if not self._may_have_sentinels:
            return []
        nearest = _SENTINEL_HASHES.take(_SENTINEL_HASHES.searchsorted(self.hashes), mode="clip")
        return np.flatnonzero(nearest == self.hashes).tolist()

    @cached_property
    def hash_bits(self) -> int:
        """A bit for each of `hashes`, as in a Bloom filter: one that is 0 rules values out."""
        bits = np.zeros(_FILTER_BITS, bool)
        bits[self.hashes % _FILTER_BITS] = True
        return int.from_bytes(np.packbits(bits).tobytes())

    @cached_property
    def mean_length(self) -> float:
        return float(self.signature.shares("lengths") @ LENGTH_BUCKETS)

    @cached_property
    def word_count(self) -> float:
        shares = self.signature.shares("word_counts")
        return float(shares @ np.arange(len(shares)))

    @cached_property
    def is_label(self) -> bool:
        """Names and titles, as against codes: of several words, any length, and seldom repeated."""
        is_free_text = self.word_count > 1.1 and self.signature.shares("lengths").max() < 0.5
        return (
            self.value_type == ValueType.TEXT
            and bool(is_free_text)
            and self.distinct > self.rows / 2
        )

    @property
    def is_prose(self) -> bool:
        """Comments that are unique by accident, in a table so large that counting them is slow."""
        return self.sampled_share < 1 and self.is_label and self.word_count > _MOST_WORDS_OF_A_NAME

    @cached_property
    def is_moment(self) -> bool:
        """A date with a time of day."""
        return self.value_type == ValueType.DATE and self.signature.longest > len("2000-01-01")

    @cached_property
    def base_type(self) -> str:
        column = self.column
        return (
            column.data_type.partition("(")[0] if column.kind == Kind.NUMBER else column.kind.name
        )

    @cached_property
    def characters(self) -> Array:
        return self.signature.shares("features")

    # The rest is for integers, and for dates, which count in days.

    @cached_property
    def bins(self) -> tuple[Array, Array]:
        """The least and the greatest value of each bin of the histogram."""
        lows, highs = self.signature.numbers.bounds()
        if self.value_type == ValueType.DATE:
            return lows * _DAYS_IN_A_YEAR, highs * _DAYS_IN_A_YEAR
        return np.ceil(lows), np.maximum(np.floor(highs), np.ceil(lows))

    @cached_property
    def values_below(self) -> Array:
        """About how many distinct values come before each bin, and after the last."""
        lows, highs = self.bins
        counts = self.signature.numbers.counts
        in_bin = counts if self.is_unique else np.minimum(counts, highs - lows + 1)
        return np.append(0, in_bin.cumsum()) * (self.distinct / in_bin.sum())

    @cached_property
    def span(self) -> tuple[float, float]:
        if self.count and self.count.low is not None and self.count.high is not None:
            return float(self.count.low), float(self.count.high)
        return float(self.bins[0][0]), float(self.bins[1][-1])

    @cached_property
    def reach(self) -> tuple[float, float]:
        """The span, widened by what sampling and rounding may have hidden."""
        low, high = self.span
        is_exact = self.sampled_share == 1 or (self.count and self.count.low is not None)
        margin = 0 if is_exact else _UNSEEN_END * (high - low)
        return low - margin - self.rounding, high + margin + self.rounding

    @cached_property
    def rounding(self) -> int:
        """By how much its signature may misplace a number."""
        is_text = self.signature.kind == Kind.TEXT
        return int(_ROUNDING_OF_TEXT * abs(self.bins[1][-1])) if is_text else 0

    @cached_property
    def density(self) -> float:
        """The share of the integers or days in its span that it holds; 0 for text."""
        if self.value_type == ValueType.TEXT:
            return 0.0
        density = min(self.distinct / (self.span[1] - self.span[0] + 1), 1.0)
        is_estimate = self.count is None and self.sampled_share < 1
        return 1.0 if is_estimate and density > _GAPLESS_IN_A_SAMPLE else density

    @cached_property
    def sentinel_bins(self) -> list[float]:
        """The ends of its span that are sentinels."""
        ends = {*self.bins[0][:2].tolist(), float(self.signature.numbers.maximum)}
        return [end for end in ends if end in _SENTINEL_NUMBERS and self._may_have_sentinels]

    def rank(self, number: float) -> float:
        """About how many of its distinct values are at most `number`."""
        lows, highs, below, _ = self.steps
        index = bisect_right(lows, number) - 1
        if index < 0:
            return 0.0
        share = min((number - lows[index] + 1) / (highs[index] - lows[index] + 1), 1.0)
        return below[index] + share * (below[index + 1] - below[index])

    @cached_property
    def steps(self) -> list[memoryview]:
        """`bins`, `values_below` and the rows below, as views: NumPy is slow on one entry."""
        rows_below = np.append(0, self.signature.numbers.counts.cumsum())
        return [own.data for own in (*self.bins, self.values_below, rows_below)]
