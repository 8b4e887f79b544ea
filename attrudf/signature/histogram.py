"""The distribution of a column's numbers.

A bin is the set of doubles that share their leading bits, with as few bits dropped as keeps the
bins within MAX_BINS. So few distinct numbers are kept exactly, outliers cost one bin each, and
merging gives exactly the histogram of the union.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from attrudf.signature.sketches import run_starts, sum_by_key
from attrudf.signature.spans import Array

MAX_BINS = 512
_KEPT_DIGITS_OF_TEXT = 4  # a year stays exact; a card number keeps only the start of its issuer
_LARGEST_EXPONENT = 300
_POWERS_OF_TEN = np.array(
    [float(f"1e{e}") for e in range(-_LARGEST_EXPONENT, _LARGEST_EXPONENT + 1)]
)


def to_ordinals(numbers: Array) -> Array:
    """Integers that sort as the doubles do."""
    return np.abs(numbers).view(np.int64) * np.where(numbers < 0, -1, 1)


def from_ordinals(ordinals: Array) -> Array:
    return np.abs(ordinals).view(np.float64) * np.sign(ordinals)


def coarsen(numbers: Array) -> Array:
    """Round to the leading digits, for numbers that are kept as text and may be secrets."""
    exponents = _POWERS_OF_TEN.searchsorted(np.abs(numbers), side="right") - _LARGEST_EXPONENT
    shift = _KEPT_DIGITS_OF_TEXT - exponents
    up, down = (
        _POWERS_OF_TEN.take(_LARGEST_EXPONENT + s.clip(0), mode="clip") for s in (shift, -shift)
    )
    return np.rint(numbers.clip(-_POWERS_OF_TEN[-1], _POWERS_OF_TEN[-1]) * up / down) * down / up


class Histogram(NamedTuple):
    dropped_bits: int
    bins: Array  # ascending ordinals, less the dropped bits
    counts: Array
    minimum: float
    maximum: float

    @classmethod
    def of(cls, numbers: Array, counts: Array) -> "Histogram":
        if not len(numbers):
            return NO_NUMBERS
        extremes = float(numbers.min()) + 0.0, float(numbers.max()) + 0.0  # no negative zero
        return cls(*_fit(0, to_ordinals(numbers), counts), *extremes)

    @classmethod
    def merge(cls, parts: Sequence["Histogram"]) -> "Histogram":
        parts = [part for part in parts if len(part.bins)]
        if len(parts) < 2:
            return parts[0] if parts else NO_NUMBERS
        dropped = max(part.dropped_bits for part in parts)
        bins = np.concatenate([part.bins >> (dropped - part.dropped_bits) for part in parts])
        counts = np.concatenate([part.counts for part in parts])
        extremes = min(part.minimum for part in parts), max(part.maximum for part in parts)
        return cls(*_fit(dropped, bins, counts), *extremes)

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def bounds(self) -> tuple[Array, Array]:
        """The least and the greatest number that each bin may hold."""
        lowest = self.bins << self.dropped_bits
        highest = np.where(self.bins == 0, 0, lowest + ((1 << self.dropped_bits) - 1))
        extremes = to_ordinals(np.array([self.minimum, self.maximum]))
        return from_ordinals(lowest.clip(*extremes)), from_ordinals(highest.clip(*extremes))

    def without_zeros(self) -> "Histogram":
        kept = self.bins != 0
        return Histogram(
            self.dropped_bits, self.bins[kept], self.counts[kept], self.minimum, self.maximum
        )

    def quantiles(self, parts: int, *, whole: bool = False) -> Array:
        """The numbers at positions floor(i * n / parts) for 0 < i < parts; zeros if there are none.

        Numbers are taken to lie evenly within their bin; `whole` says that all are integers.
        """
        if not len(self.bins):
            return np.zeros(parts - 1)
        passed = self.counts.cumsum()
        positions = np.arange(1, parts) * passed[-1] // parts
        found = passed.searchsorted(positions, side="right")
        if not self.dropped_bits:
            return from_ordinals(self.bins[found])
        low, high = (bound[found] for bound in self.bounds())
        share = 1 - (passed[found] - positions - 0.5) / self.counts[found]
        if whole:
            low, high = np.ceil(low), np.floor(high)
            return np.floor(low + share * (high - low + 1))
        return low + share * (high - low)


def _fit(dropped: int, bins: Array, counts: Array) -> tuple[int, Array, Array]:
    bins, counts = sum_by_key(bins, counts)
    if len(bins) <= MAX_BINS:
        return dropped, bins, counts
    # Neighbours fall into one bin once the highest bit in which they differ is dropped.
    differences = (bins[1:] ^ bins[:-1]).view(np.uint64)
    more = int(np.partition(differences, -MAX_BINS)[-MAX_BINS]).bit_length()
    starts = run_starts(bins >> more)
    return dropped + more, bins[starts] >> more, np.add.reduceat(counts, starts)


NO_NUMBERS = Histogram(0, np.zeros(0, np.int64), np.zeros(0, np.int64), 0.0, 0.0)
