"""What a signature holds, and how signatures merge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate

import numpy as np

from attrudf.errors import InvalidArgument
from attrudf.signature.checks import CHECKS
from attrudf.signature.histogram import NO_NUMBERS, Histogram
from attrudf.signature.patterns import FEATURE_NAMES, SCRIPT_NAMES, SHAPE_BITS, TRIGRAM_BITS
from attrudf.signature.sketches import VALUE_SKETCH_SIZE, ValueSketch, word_sketch
from attrudf.signature.spans import Array
from attrudf.signature.texts import MAX_VALUE_BYTES, Kind


class Form(IntEnum):
    """What a value reads as, whatever its declared type."""

    INTEGER = 0
    DECIMAL = 1
    DATE = 2  # on the number line in years
    TIME = 3  # on the number line in hours
    QUANTITY = 4  # a few words around a number, which goes on the number line: '12 km'
    TEXT = 5
    BLANK = 6  # no letter and no digit


# The least length, in bytes, of each bucket.
LENGTH_BUCKETS = np.array(
    [*range(41), 45, 50, 60, 70, 80, 100, 128, 160, 200, 256, 350, 500, 750, 1000]
)
_LARGEST_EXACT_INTEGER = 2**53  # of the doubles on the number line
MOST_WORDS = 15  # longer values count as this many

# The parts of `Signature.tallies`. All count rows, except trigrams, which counts occurrences.
TALLY_SIZES = {
    "features": len(FEATURE_NAMES),
    "scripts": len(SCRIPT_NAMES),
    "forms": len(Form),
    "lengths": len(LENGTH_BUCKETS),
    "word_counts": MOST_WORDS + 1,
    "shapes": 1 << SHAPE_BITS,
    "trigrams": 1 << TRIGRAM_BITS,
}
TALLIES = {
    name: slice(end - size, end)
    for (name, size), end in zip(TALLY_SIZES.items(), accumulate(TALLY_SIZES.values()), strict=True)
}
TALLY_COUNT = sum(TALLY_SIZES.values())


@dataclass(frozen=True, eq=False)
class Signature:
    """A summary of a column that holds none of its text. It does not depend on row order."""

    kind: Kind
    count: int  # of the values that are not NULL
    nulls: int
    longest: int  # in bytes, up to MAX_VALUE_BYTES
    tallies: Array
    values: ValueSketch
    words: Array  # a sketch of the words of the values that are not numbers
    numbers: Histogram
    checks: Array  # the rows that pass each of CHECKS

    @classmethod
    def empty(cls, kind: Kind, nulls: int = 0) -> "Signature":
        nothing = np.zeros(0, np.int64)
        tallies, checks = np.zeros(TALLY_COUNT, np.int64), np.zeros(len(CHECKS), np.int64)
        values = ValueSketch(nothing, nothing)
        return cls(kind, 0, nulls, 0, tallies, values, nothing, NO_NUMBERS, checks)

    @property
    def rows(self) -> int:
        """The number of rows that were read."""
        return self.count + self.nulls

    @property
    def null_fraction(self) -> float:
        return self.nulls / max(self.rows, 1)

    @property
    def is_withheld(self) -> bool:
        """Whether `withhold` has removed rare values. What it lacks is unknown, not absent."""
        return self.values.rounded_limit > 0

    @property
    def has_tallies(self) -> bool:
        """False if the column has no values, or too few for `withhold` to show anything."""
        return bool(self.tally("forms").any())

    def tally(self, name: str) -> Array:
        return self.tallies[TALLIES[name]]

    def shares(self, name: str) -> Array:
        """A tally as shares of the values. For 'features', the paper's attribute signature."""
        return self.tally(name) / max(self.count, 1)

    @property
    def is_whole_numbers(self) -> bool:
        return self.tally("forms")[Form.INTEGER] == self.numbers.total > 0

    def quantiles(self) -> Array:
        """The paper's numerical signature: nine deciles, then nine of the numbers other than 0."""
        histograms = self.numbers, self.numbers.without_zeros()
        return np.concatenate([h.quantiles(10, whole=self.is_whole_numbers) for h in histograms])

    @property
    def looks_unique(self) -> bool:
        """No repeat among the values sketched, and about as many distinct values as values."""
        three_errors = 3 / VALUE_SKETCH_SIZE**0.5
        has_no_repeat = self.count > 0 and self.values.all_counts.max() == 1
        return bool(has_no_repeat and self.values.distinct >= self.count * (1 - three_errors))

    @property
    def possible_values(self) -> float:
        """How many values the type has, or the range of the integers that were read."""
        if self.kind == Kind.BOOLEAN:
            return 2
        low, high = self.numbers.minimum, self.numbers.maximum
        is_integer = self.kind == Kind.NUMBER and self.tally("forms")[Form.INTEGER] == self.count
        if is_integer and not self.is_withheld and max(-low, high) < _LARGEST_EXACT_INTEGER:
            return high - low + 1
        return math.inf

    @property
    def is_distinct_count_exact(self) -> bool:
        """Whether the sketch has all the values, and no two that were cut short can differ."""
        may_differ = self.longest >= MAX_VALUE_BYTES and len(self.values.all_counts) < self.count
        return self.values.coverage == 1 and not may_differ

    def distinct_count(self, table_rows: int | None = None) -> float:
        """The distinct values read or, given a sampled table's rows, those it should have."""
        seen = self.count if self.looks_unique else min(self.values.distinct, self.count)
        if self.values.coverage < 1:
            seen = max(min(seen, self.possible_values), VALUE_SKETCH_SIZE)
        if not seen or table_rows is None or table_rows <= self.rows:
            return seen
        # Haas and Stokes: the more values were seen just once, the more were missed.
        seen_once = seen * float((self.values.all_counts == 1).mean())
        return seen / (1 - (1 - self.rows / table_rows) * seen_once / self.count)


def merge(signatures: Sequence[Signature]) -> Signature:
    """The signature of all the rows behind one or more signatures."""
    if len(signatures) == 1:
        return signatures[0]
    if any(s.is_withheld for s in signatures):
        raise InvalidArgument(
            "a signature whose rare values were withheld cannot be merged",
            "Export it with with_values => true, and import it again.",
        )
    kinds = {s.kind for s in signatures if s.count} or {min(s.kind for s in signatures)}
    return Signature(
        kind=kinds.pop() if len(kinds) == 1 else Kind.TEXT,
        count=sum(s.count for s in signatures),
        nulls=sum(s.nulls for s in signatures),
        longest=max(s.longest for s in signatures),
        tallies=np.sum([s.tallies for s in signatures], axis=0),
        values=ValueSketch.merge([s.values for s in signatures]),
        words=word_sketch(np.concatenate([s.words for s in signatures])),
        numbers=Histogram.merge([s.numbers for s in signatures]),
        checks=np.sum([s.checks for s in signatures], axis=0),
    )
