"""The safe form of a signature, which neither shows nor confirms a rare value.

A value is rare if fewer than FREQUENT rows hold it. The reader is assumed to know this code and the
text of the frequent values, and to subtract what those add to each count. No noise is added, since
repeated exports would average it away. docs/security.md lists what is kept.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from attrudf.signature.histogram import Histogram, from_ordinals
from attrudf.signature.model import LENGTH_BUCKETS, TALLIES, Form, Signature
from attrudf.signature.sketches import KEY_RANGE, ValueSketch
from attrudf.signature.spans import Array

FREQUENT = 10
_LIMITS_PER_OCTAVE = 32  # rounds an estimated distinct count by at most 2.2%
_MOST_LEVELS = 1000
_MOST_RANGES = 32
_LEAST_STEPS_IN_A_RANGE = 8  # of the smallest step between two numbers of the column
_OFF_CENTRE = 2**-1.5  # irrational, so that the point that stands for a range is no round number

Rounding = Callable[[Array], Array]  # of numbers of rows


def withhold(signature: Signature, *, identifies_people: bool = False) -> Signature:
    """Where values identify people, the frequent ones go too: one customer may have many rows."""
    values, count = signature.values, signature.count
    is_frequent = values.counts >= FREQUENT
    is_harmless = is_frequent.all() and values.coverage == 1 and not identifies_people
    if signature.is_withheld or is_harmless or not count:
        return signature
    frequent, rare = values.counts[is_frequent], np.sort(values.counts[~is_frequent])
    heaviest = int(rare.max(initial=0)) if values.coverage == 1 else FREQUENT - 1
    # Where no rare value has more than a tenth of the rare rows, the others mask it in any count.
    is_masked = values.coverage < 1 or rare.sum() >= FREQUENT * heaviest
    rounding = None if is_masked else _without_rare_rows(frequent, rare, count)
    if rounding is None:
        rounding = _to_steps(FREQUENT if is_masked else FREQUENT * heaviest, count)
        frequent = frequent // FREQUENT * FREQUENT  # so that they cannot be subtracted exactly

    keys = values.keys[is_frequent]
    if identifies_people:
        heaviest = max(heaviest, int(values.counts.max()))
        keys, frequent, rare = keys[:0], frequent[:0], np.append(rare, np.sort(frequent))

    tallies = _tallies(signature, rounding)
    if is_masked:
        tallies[TALLIES["trigrams"]] = _trigrams(signature, heaviest)
    # The largest key is a value's hash, and an unrounded distinct count would give it away.
    octaves = np.ceil(np.log2(values.coverage) * _LIMITS_PER_OCTAVE) / _LIMITS_PER_OCTAVE
    limit = max(int(np.ceil(KEY_RANGE * 2**octaves)) - 1, 1)
    numbers, weights = _numbers(
        signature, rounding, shows_rare=is_masked, identifies_people=identifies_people
    )
    weights = _scaled(weights, tallies[TALLIES["forms"]][: Form.TEXT].sum())
    return replace(
        signature,
        longest=int(LENGTH_BUCKETS[tallies[TALLIES["lengths"]] > 0].max(initial=0)),
        tallies=tallies,
        values=ValueSketch(keys, frequent, rare, limit),
        words=signature.words[:0],  # how many rows hold a word is not known
        numbers=Histogram.of(numbers[weights > 0], weights[weights > 0]),
        checks=rounding(signature.checks),
    )


def _without_rare_rows(frequent: Array, rare: Array, count: int) -> Rounding | None:
    """A rounding whose result does not depend on what the rare values are.

    Any count is the rows of some frequent values plus some of the rare rows. So sums of frequent
    values that the rare rows could bridge form one run, and a run is rounded to one number.
    None if the runs are long, and there are enough other rare rows to blur the commonest one's.
    """
    gap = max(rare.sum(), count / _MOST_LEVELS)
    firsts = lasts = np.zeros(1, np.int64)
    for rows in frequent:
        firsts, lasts = (np.sort(np.append(ends, ends + rows)) for ends in (firsts, lasts))
        is_first = np.append(True, firsts[1:] - lasts[:-1] > gap)
        firsts, lasts = firsts[is_first], lasts[np.roll(is_first, -1)]
    if rare[:-1].sum() >= FREQUENT and (lasts - firsts).max() > max(FREQUENT * rare[-1], count / 4):
        return None
    levels = (firsts + lasts) // 2
    levels[-1] = count
    levels[0] = 0
    return lambda rows: levels[firsts.searchsorted(rows, side="right") - 1]


def _to_steps(step: int, count: int) -> Rounding:
    """To the middle of a step. What less than a step of rows have, or lack, does not show."""
    return lambda rows: np.select(
        [rows < step, rows > count - step], [0, count], rows // step * step + step // 2
    )


def _tallies(signature: Signature, rounding: Rounding) -> Array:
    tallies = np.zeros_like(signature.tallies)
    for name in ("features", "scripts", "shapes"):
        tallies[TALLIES[name]] = rounding(signature.tally(name))
    tallies[TALLIES["shapes"]] = _scaled(tallies[TALLIES["shapes"]], signature.count)
    # Rounding the running total pools neighbouring buckets that are too small alone.
    for name in ("forms", "lengths", "word_counts"):
        tallies[TALLIES[name]] = np.diff(rounding(signature.tally(name).cumsum()), prepend=0)
    return tallies


def _scaled(counts: Array, total: int) -> Array:
    """Whole numbers in the same proportions that add up to `total`, unless all are zero."""
    running = np.rint(counts.cumsum() / max(counts.sum(), 1) * total)
    return np.diff(running, prepend=0).astype(np.int64)


def _trigrams(signature: Signature, heaviest: int) -> Array:
    """In steps larger than one value can add to a bucket. The remainders are spread evenly."""
    step = 1 << max(heaviest * signature.longest, FREQUENT).bit_length()
    steps, remainders = np.divmod(signature.tally("trigrams"), step)
    return steps * step + int(remainders.mean())


def _numbers(
    signature: Signature, rounding: Rounding, *, shows_rare: bool, identifies_people: bool
) -> tuple[Array, Array]:
    """The frequent numbers, and points that stand for the others, with the rows of each."""
    histogram = signature.numbers
    lows, highs = histogram.bounds()
    if signature.is_whole_numbers:
        lows, highs = np.ceil(lows), np.floor(highs)
    is_frequent = (lows == highs) & (histogram.counts >= FREQUENT)
    if identifies_people:  # each counts as one row, so that no range is filled by one person
        histogram = histogram._replace(counts=np.where(is_frequent, 1, histogram.counts))
        is_frequent[:] = False
    numbers, weights = lows[is_frequent], rounding(histogram.counts[is_frequent])
    rare_counts = histogram.counts[~is_frequent]
    if not shows_rare or rare_counts.sum() < FREQUENT or len(lows) < 2:
        return numbers, weights
    starts = from_ordinals(histogram.bins << histogram.dropped_bits)
    with np.errstate(over="ignore", invalid="ignore"):  # near the largest double
        bin_widths = np.spacing(np.abs(starts)) * 2.0**histogram.dropped_bits
        steps = np.maximum(bin_widths, max(np.diff(starts).min(), signature.is_whole_numbers))
        points = _points_in_ranges(starts[~is_frequent], rare_counts, steps[~is_frequent])
    share = rare_counts.sum() // max(len(points), 1)
    return np.append(numbers, points), np.append(weights, np.full(len(points), share))


def _points_in_ranges(numbers: Array, counts: Array, steps: Array) -> Array:
    """Evenly spaced quantiles, each replaced by a point of a range that holds FREQUENT rows.

    A range runs between neighbouring multiples of a power of two, so its ends are not taken from
    the data. No quantile is among the nine least or greatest rows, so outliers have no effect.
    """
    below = np.append(0, counts.cumsum())
    total = below[-1]
    parts = min(total // FREQUENT, _MOST_RANGES)
    margin = min(FREQUENT - 1, (total - 1) // 2)
    ranks = ((np.arange(parts) + 0.5) * total / parts).clip(margin, total - 1 - margin)
    chosen = below.searchsorted(ranks, side="right") - 1
    widths = 2 ** np.ceil(np.log2(_LEAST_STEPS_IN_A_RANGE * steps[chosen]))
    while True:
        lows = np.floor(numbers[chosen] / widths) * widths
        rows = below[numbers.searchsorted(lows + widths)] - below[numbers.searchsorted(lows)]
        # No range spans zero, so one that already reaches past all the numbers can gain no more.
        can_grow = (rows < FREQUENT) & (widths <= np.abs(numbers).max())
        if not can_grow.any():
            break
        widths[can_grow] *= 2
    ranges = np.stack([lows, widths])[:, (rows >= FREQUENT) & np.isfinite(lows + widths)]
    points = [
        low + width * ((place + _OFF_CENTRE) / uses)
        for (low, width), uses in zip(*np.unique(ranges.T, axis=0, return_counts=True), strict=True)
        for place in range(uses)
    ]
    return np.array(points)
