"""What matching compares of columns' values, as arrays with a row for each column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attrudf.matching.sketches import HASH_RANGE, Sketches
from attrudf.signature import Array, Form, Signature
from attrudf.signature.model import LENGTH_BUCKETS, TALLIES, TALLY_COUNT
from attrudf.signature.sketches import WORD_SKETCH_SIZE
from attrudf.words.vocabulary import VECTOR_SCALE, to_stored, vocabulary

QUANTILES = 20  # the minimum, the maximum, and what lies evenly between
SHARE_SCALE = 127
_LOWER, _UPPER, _DIGITS = slice(0, 26), slice(26, 52), slice(52, 62)
_DELIMITERS, _CLASSES = slice(62, 95), slice(95, 103)
_SHARE_OF_ANGLE = np.sin(np.linspace(0, np.pi / 2, SHARE_SCALE + 1, dtype=np.float32)) ** 2
_LARGEST = 1e30  # keeps differences and squares finite


@dataclass(frozen=True, eq=False)
class Traits:
    figures: dict[str, Array]  # a number for each column
    shares: dict[str, Array]  # rows that are compared by distance; see `_angles`
    directions: dict[str, Array]  # rows of unit length, which are compared by cosine
    quantiles: Array
    values: Sketches
    words: Sketches
    withheld: Array  # the share of the distinct values that a safe signature leaves out

    def __len__(self) -> int:
        return len(self.quantiles)

    def __getitem__(self, chosen: Array) -> "Traits":
        figures, shares, directions = (
            {name: array[chosen] for name, array in group.items()}
            for group in (self.figures, self.shares, self.directions)
        )
        return Traits(
            figures,
            shares,
            directions,
            self.quantiles[chosen],
            self.values[chosen],
            self.words[chosen],
            self.withheld[chosen],
        )

    @cached_property
    def distributions(self) -> dict[str, tuple[Array, Array]]:
        """Shares, and their logarithms with some room left for what was not seen."""
        parts = ("letters", "capitals", "digits", "delimiters", "classes")
        present = _SHARE_OF_ANGLE[np.concatenate([self.shares[name] for name in parts], axis=1)]
        shares = {"characters": np.concatenate([present, 1 - present], axis=1)}
        for name in ("lengths", "shapes"):
            shares[name] = (self.directions[name] / np.float32(VECTOR_SCALE)) ** 2
        unseen = 0.3 / (self.figures["count"].clip(max=300)[:, None] + 10)
        return {name: (share, np.log(share + unseen)) for name, share in shares.items()}

    @classmethod
    def join(cls, parts: Sequence["Traits"]) -> "Traits":
        figures, shares, directions = (
            {name: np.concatenate([group[name] for group in groups]) for name in groups[0]}
            for groups in zip(*((p.figures, p.shares, p.directions) for p in parts), strict=True)
        )
        quantiles = np.concatenate([part.quantiles for part in parts])
        values, words = (
            Sketches.join([p.values for p in parts]),
            Sketches.join([p.words for p in parts]),
        )
        withheld = np.concatenate([part.withheld for part in parts])
        return cls(figures, shares, directions, quantiles, values, words, withheld)

    @classmethod
    def of(cls, signatures: Sequence[Signature]) -> "Traits":
        counts = np.array([s.count * s.has_tallies for s in signatures], float)
        tallies = np.array([s.tallies for s in signatures], np.float32).reshape(-1, TALLY_COUNT)
        tallies /= counts.clip(1)[:, None]
        shares = {name: tallies[:, part] for name, part in TALLIES.items()}
        (values, collisions), words = _value_sketches(signatures), _word_sketches(signatures)
        sketched = values.sizes + [len(s.values.withheld) for s in signatures]
        distinct = np.minimum(sketched / values.coverages, counts)
        quantiles = _quantiles(signatures)
        topics, known_words = _topics(words)
        figures = {
            "count": counts,
            "nulls": np.array([s.null_fraction for s in signatures]),
            "longest": np.array([s.longest for s in signatures]),
            "known_words": known_words,
            **_size_figures(quantiles),
            **_form_figures(shares),
            "distinct": distinct,
            "uniqueness": distinct / counts.clip(1),
            "concentration": collisions * values.coverages,
        }
        figures = {name: figure.astype(np.float32) for name, figure in figures.items()}
        directions = {**_directions(shares, quantiles), "topic": topics}
        withheld = ((sketched - values.sizes) / sketched.clip(1)).astype(np.float32)
        return cls(figures, _angles(shares), directions, quantiles, values, words, withheld)


def _value_sketches(signatures: Sequence[Signature]) -> tuple[Sketches, Array]:
    """Also the chance that two of a column's sketched rows hold the same value."""
    hashes, shares, collisions = [], [], []
    for sketch in (signature.values for signature in signatures):
        own, counts = sketch.by_meaning() if len(sketch.keys) else (sketch.keys, sketch.counts)
        all_shares = np.append(counts, sketch.withheld) / max(sketch.all_counts.sum(), 1)
        hashes.append(own)
        shares.append(all_shares[: len(own)])
        collisions.append(all_shares @ all_shares)
    limits = np.ceil([signature.values.coverage * HASH_RANGE - 1 for signature in signatures])
    return Sketches.of(hashes, shares, limits.clip(0).astype(np.uint32)), np.array(collisions)


def _word_sketches(signatures: Sequence[Signature]) -> Sketches:
    hashes = [signature.words for signature in signatures]
    shares = [np.ones(len(own)) / len(own) for own in hashes]
    limits = [own[-1] if len(own) >= WORD_SKETCH_SIZE else HASH_RANGE - 1 for own in hashes]
    return Sketches.of(hashes, shares, np.array(limits, np.uint32))


def _quantiles(signatures: Sequence[Signature]) -> Array:
    """Zeros for a column without numbers."""
    quantiles = np.zeros((len(signatures), QUANTILES))
    for row, signature in enumerate(signatures):
        if len((numbers := signature.numbers).bins):
            quantiles[row, 0], quantiles[row, -1] = numbers.minimum, numbers.maximum
            quantiles[row, 1:-1] = numbers.quantiles(
                QUANTILES - 1, whole=signature.is_whole_numbers
            )
    return quantiles.clip(-_LARGEST, _LARGEST)


def _size_figures(quantiles: Array) -> dict[str, Array]:
    low, middle, high = np.abs(quantiles[:, [2, QUANTILES // 2, -3]].T)
    return {
        "magnitude": np.log1p(np.log1p(middle)),
        "variation": np.sqrt(np.abs(high - low) / (high + low + 1e-9)),  # the same in any unit
        "negatives": (quantiles < 0).mean(axis=1),
        "zeros": (quantiles == 0).mean(axis=1) * quantiles.any(axis=1),
    }


def _form_figures(shares: dict[str, Array]) -> dict[str, Array]:
    forms, lengths = shares["forms"], np.log1p(LENGTH_BUCKETS)
    mean_length = (shares["lengths"] * lengths).sum(axis=1)
    variance = (shares["lengths"] * (lengths - mean_length[:, None]) ** 2).sum(axis=1)
    word_counts = shares["word_counts"]
    return {
        "integers": forms[:, Form.INTEGER],
        "decimals": forms[:, Form.DECIMAL],
        "dates": forms[:, Form.DATE] + forms[:, Form.TIME],
        "quantities": forms[:, Form.QUANTITY],
        "texts": forms[:, Form.TEXT],
        "numbers": forms[:, : Form.TEXT].sum(axis=1),
        "length": mean_length,
        "length_spread": np.sqrt(variance),
        "word_count": (word_counts * np.log1p(np.arange(word_counts.shape[1]))).sum(axis=1),
        "one_shape": (shares["shapes"] ** 2).sum(axis=1),
        "other_scripts": shares["scripts"][:, 1:].max(axis=1),
    }


def _angles(shares: dict[str, Array]) -> dict[str, Array]:
    """The arcsine of the root of each share, whose sampling error is the same for any share."""
    features = shares["features"]
    parts = {
        "letters": np.maximum(features[:, _LOWER], features[:, _UPPER]),
        "capitals": features[:, _UPPER],
        "digits": features[:, _DIGITS],
        "delimiters": features[:, _DELIMITERS],
        "classes": features[:, _CLASSES],
        "scripts": shares["scripts"],
        "length_ranks": shares["lengths"].cumsum(axis=1),
        "word_count_ranks": shares["word_counts"].cumsum(axis=1),
    }
    scale = SHARE_SCALE / (np.pi / 2)
    return {
        name: np.rint(np.arcsin(np.sqrt(part.clip(0, 1))) * scale).astype(np.int8)
        for name, part in parts.items()
    }


def _directions(shares: dict[str, Array], quantiles: Array) -> dict[str, Array]:
    roots = {n: np.sqrt(shares[n]) for n in ("forms", "lengths", "shapes", "trigrams")}
    inner = quantiles[:, 1:-1]
    spread = inner - inner.mean(axis=1, keepdims=True)
    parts = {
        **roots,
        "trigram_peaks": shares["trigrams"] - shares["trigrams"].mean(axis=1, keepdims=True),
        "skew": spread * (inner[:, -1:] > inner[:, :1]),  # the same in any unit
    }
    return {name: to_stored(part) for name, part in parts.items()}


def _topics(words: Sketches) -> tuple[Array, Array]:
    """The mean vector of each column's common words, and their share of its words."""
    known = vocabulary()
    sums = np.zeros((len(words.sizes), known.vectors.shape[1]), np.float32)
    if not len(words.hashes):
        return to_stored(sums), np.zeros(len(sums))
    ranks = known.ranks_of_hashes(words.hashes)
    counts = np.bincount(words.owners[ranks >= 0], minlength=len(sums))
    vectors = known.vectors[ranks[ranks >= 0]]
    ends = counts.cumsum()
    for column in np.flatnonzero(counts):  # faster than reduceat, which has no fast path for rows
        sums[column] = vectors[ends[column] - counts[column] : ends[column]].sum(0, np.int32)
    return to_stored(sums), counts / words.sizes.clip(1)
