"""What a signature says of its column's type, as numbers for the network."""

import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from attrudf.semantic_types.word_lists import HashedLists, WordLists
from attrudf.signature import Array, Form, Kind, Signature
from attrudf.signature.checks import CHECKS, NATIONAL_SCHEMES
from attrudf.signature.histogram import from_ordinals
from attrudf.signature.model import LENGTH_BUCKETS, TALLIES
from attrudf.signature.patterns import FEATURE_NAMES
from attrudf.signature.sketches import SPELLING_BITS

MISSING = "missing"  # the list of what people write for NULL
_LOOKED_UP = 128  # of each sketch; more would change a share by a few points at most
_FITTED_CHECKS = CHECKS[: CHECKS.index("ssn_like")]  # only rules read the others
_OF_ANY_NUMBER = "checked", "number", "card_like"  # checks that ordinary ids pass
_NEARLY_ALL = 0.95
_MANY = 500  # rows or values, beyond which more say no more
_YEARS = np.array([1000, 1700, 1880, 1915, 1940, 1960, 1975, 1990, 2000, 2008, 2016, 2031, 2101])
_EPOCH_SECONDS = np.array([3e8, 6.3e8, 9.4e8, 1.26e9, 1.6e9, 1.95e9, 2.2e9])
_EDGES = np.unique(
    [
        *(-1e4, -180.01, -125, -90.01, -60, -35, -10, -1, -0.999, 0, 1e-9, 1, 1.001, 2, 3, 6, 13),
        *(24, 32, 45, 60, 72, 90.01, 125, 180.01, 360, *_YEARS, *_YEARS * 1e4, *_EPOCH_SECONDS),
        *(*_EPOCH_SECONDS[2::2] * 1e3, 1.9e13, 2.1e13, *10.0 ** np.arange(1, 20)),
    ]
)


class ValueFeatures(NamedTuple):
    """Blocks of features by name, each with a row for each column."""

    blocks: dict[str, Array]
    lists: WordLists
    has_values: Array  # for each column, whether it shows any but blanks and marks for NULL

    def matrix(self) -> Array:
        return np.concatenate(list(self.blocks.values()), axis=1, dtype=np.float32)

    def names(self) -> tuple[str, ...]:
        return tuple(f"{name} {block.shape[1]}" for name, block in self.blocks.items())

    def are_bare_numbers(self) -> Array:
        """For each column, whether it has whole numbers that are known to pass no check."""
        checks = self.blocks["checks"]
        telling = [i for i, name in enumerate(_FITTED_CHECKS) if name not in _OF_ANY_NUMBER]
        is_whole = self.blocks["forms"][:, Form.INTEGER] > 0.9
        is_checked = checks[:, CHECKS.index("checked")] > 0
        return is_whole & is_checked & (checks[:, telling].max(axis=1) < 0.5)

    def checks(self, place: int) -> dict[str, float]:
        """The share of a column's values that pass each check."""
        return dict(zip(_FITTED_CHECKS, self.blocks["checks"][place].tolist(), strict=True))

    def listed_values(self, place: int) -> dict[str, float]:
        """The share of a column's distinct values that each list has."""
        shares = self.blocks["listed_values"][place].tolist()
        return dict(zip(self.lists.values.names.tolist(), shares, strict=True))

    def listed_words(self, place: int) -> dict[str, float]:
        shares = self.blocks["listed_words"][place].tolist()
        return dict(zip(self.lists.words.names.tolist(), shares, strict=True))


def value_features(signatures: Sequence[Signature], lists: WordLists) -> ValueFeatures:
    """Of one or more signatures. Shares leave blank values out, as they do NULLs."""
    tallies = np.array([s.tallies for s in signatures], np.float32)
    blank = tallies[:, TALLIES["forms"]][:, Form.BLANK, None]
    counts = np.array([[s.count] for s in signatures], np.float32)
    filled = (counts - blank).clip(1)
    checks = np.array([s.checks for s in signatures], np.float32)
    fillers = checks[:, CHECKS.index("filler"), None]
    checks = (checks / (checks[:, :1] * filled / counts.clip(1) - fillers).clip(1)).clip(max=1)
    national = checks[:, [CHECKS.index(name) for name in NATIONAL_SCHEMES]]
    blocks = {
        **_spelling(tallies, filled),
        "kind": np.eye(len(Kind))[[s.kind for s in signatures]],
        "checks": checks[:, : len(_FITTED_CHECKS)],
        "national_check": national.max(axis=1, keepdims=True) ** 4,
        **_sketches(signatures, lists, filled[:, 0]),
        **_number_line(signatures),
    }
    has_values = tallies[:, TALLIES["forms"]].any(axis=1) & (blocks["missing"][:, 0] < 1)
    has_values &= (fillers < filled)[:, 0]
    return ValueFeatures(blocks, lists, has_values)


def prefix_letters(signature: Signature) -> frozenset[int]:
    """The letters that all of a column's codes have, if they have no others: INV-20417."""
    letters = signature.tally("features")[: len(string.ascii_letters)]
    with_digits = signature.tally("features")[FEATURE_NAMES.index("digit")]
    is_fixed = letters >= _NEARLY_ALL * signature.count
    is_code = with_digits >= _NEARLY_ALL * signature.count and is_fixed.sum() > 1
    if not is_code or letters[~is_fixed].max(initial=0) > (1 - _NEARLY_ALL) * signature.count:
        return frozenset()
    return frozenset(np.flatnonzero(is_fixed).tolist())


def _spelling(tallies: Array, filled: Array) -> dict[str, Array]:
    shares = {name: tallies[:, part] / filled for name, part in TALLIES.items()}
    trigrams = shares.pop("trigrams")
    shares["lengths"][:, 0] = shares["word_counts"][:, 0] = 0
    shares = {name: own.clip(max=1) for name, own in shares.items()}
    lengths = shares["lengths"] / shares["lengths"].sum(axis=1, keepdims=True).clip(1e-9)
    logs = np.log1p(LENGTH_BUCKETS, dtype=np.float32)
    mean = lengths @ logs
    spread = np.sqrt((lengths @ logs**2 - mean**2).clip(0))
    words = shares["word_counts"] @ np.log1p(np.arange(shares["word_counts"].shape[1]))
    summary = mean / 2, spread * 3, lengths.max(axis=1), shares["shapes"].max(axis=1), words
    # Long values fill every bucket, so each is measured against what chance puts there.
    chance = trigrams.mean(axis=1, keepdims=True)
    return shares | {
        "features": np.sqrt(shares["features"]),
        "longer_than": 1 - lengths.cumsum(axis=1)[:, 1::3],
        "summary": np.transpose(summary),
        "trigrams": (trigrams - 2 * chance).clip(0, 1),
    }


def _sums(rows: Array, sizes: Array) -> Array:
    """The sum of each run of `sizes` rows."""
    sums = np.zeros((len(sizes), *rows.shape[1:]), np.float32)
    is_filled = sizes > 0
    sums[is_filled] = np.add.reduceat(rows, (sizes.cumsum() - sizes)[is_filled], dtype=np.float32)
    return sums


def _look_up(lists: HashedLists, sketches: list[Array], shift: int = 0) -> tuple[Array, Array]:
    heads = [sketch[:_LOOKED_UP] for sketch in sketches]
    return lists.membership(np.concatenate(heads) >> shift), np.array(list(map(len, heads)))


def _sketches(signatures: Sequence[Signature], lists: WordLists, filled: Array) -> dict[str, Array]:
    members, sizes = _look_up(lists.values, [s.values.keys for s in signatures], SPELLING_BITS)
    rows = np.concatenate([s.values.counts[:_LOOKED_UP] for s in signatures], dtype=np.float32)
    is_present = members[:, lists.values.names.tolist().index(MISSING)] == 0
    members = members * is_present[:, None]
    present, present_rows = _sums(is_present, sizes), _sums(rows * is_present, sizes)
    all_rows = np.array([s.values.all_counts[:_LOOKED_UP].sum() for s in signatures]).clip(1)
    word_members, word_sizes = _look_up(lists.words, [s.words for s in signatures])

    distinct = np.array([s.values.distinct for s in signatures])
    words = np.array([len(s.words) for s in signatures])
    counts = [
        np.log1p(filled.clip(max=_MANY)) / 3,
        np.log1p(distinct.clip(max=_MANY)) / 3,
        np.log1p(present) / 3,
        *(present == few for few in (0, 1, 2, 3)),
        (distinct / filled).clip(max=1),
        _sums(rows == 1, sizes) / sizes.clip(1),
        _sums(rows**2, sizes) / all_rows**2,
        np.log1p(words / distinct.clip(1, _LOOKED_UP)),
        np.array([s.is_withheld for s in signatures]),
    ]
    return {
        "counts": np.transpose(counts),
        "missing": (_sums(rows * ~is_present, sizes) / all_rows)[:, None],
        "listed_values": _sums(members, sizes) / present.clip(1)[:, None],
        "listed_rows": _sums(members * rows[:, None], sizes) / present_rows.clip(1)[:, None],
        "listed_words": _sums(word_members, word_sizes) / word_sizes.clip(1)[:, None],
    }


def _number_line(signatures: Sequence[Signature]) -> dict[str, Array]:
    lines = [s.numbers for s in signatures]
    sizes = np.array([len(line.bins) for line in lines])
    numbers = from_ordinals(np.concatenate([line.bins << line.dropped_bits for line in lines]))
    numbers = numbers.clip(-1e20, 1e20)
    rows = np.concatenate([line.counts for line in lines])
    owners, width = np.arange(len(lines)).repeat(sizes), len(_EDGES) + 1
    slots = owners * width + _EDGES.searchsorted(numbers, side="right")
    ranges = np.bincount(slots, rows, len(lines) * width).reshape(-1, width)
    totals = ranges.sum(axis=1).clip(1)
    ranges = ranges / totals[:, None]

    def mean(of_each: Array) -> Array:
        return np.bincount(owners, of_each * rows, len(lines)) / totals

    centre = mean(numbers)
    spread = np.sqrt(mean((numbers - centre[owners]) ** 2))
    low, high = np.array([(line.minimum, line.maximum) for line in lines]).clip(-1e20, 1e20).T
    distinct = np.array([s.values.distinct for s in signatures])
    is_exact = np.array([line.dropped_bits == 0 for line in lines])
    hundreds = numbers % 100
    summary = [
        *(np.arcsinh(own) / 10 for own in (low, high, centre)),
        np.log10(spread + 1e-4) / 4,
        np.log10((spread + 1e-4) / (np.abs(centre) + 1e-4)).clip(-4, 1) / 2,
        (distinct / (high - low + 1)).clip(max=1) * (sizes > 0),
        mean(hundreds == 0) * is_exact,
        mean(numbers % 5 == 0) * is_exact,
        mean((hundreds <= 31) & (numbers % 10_000 <= 1231)),  # as the end of 20240131 is
        (low >= -90) & (high <= 90),
        (low >= -180) & (high <= 180),
        (low >= 0) & (high <= 1),
    ]
    # 19850131 counts in the same range of years as 1985-01-31 does.
    years = sum(
        np.add.reduceat(ranges, _EDGES.searchsorted(_YEARS * scale) + 1, axis=1)[:, :-1]
        for scale in (1, 1e4)
    )
    return {"ranges": np.sqrt(ranges), "years": np.sqrt(years), "numbers": np.transpose(summary)}
