"""Index entries: what the catalog keeps of each column, so that a search need not decode them all.

An entry is a record of fixed size, the words of the column's name, of its table's and of its
comment, the name's letters, the hashes of its value sketch, and a CRC-32. Each part is a multiple
of four bytes long. Of fitted weights, only those of the semantic types go into it.

A table's owner can store any bytes, so whatever passes `is_sound` must be safe to compute with.
"""

import zlib
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from attrudf.matching.columns import Columns, TypeFamily
from attrudf.matching.contents import TypeChances
from attrudf.matching.names import MOST_WORDS, Name, Phrases
from attrudf.matching.traits import SHARE_SCALE, Traits
from attrudf.matching.value_features import signed_log
from attrudf.semantic_types import TYPES
from attrudf.signature import Array, Signature
from attrudf.words.vocabulary import VECTOR_SCALE

# Raise it when the layout or the meaning of a part changes. It starts the checksum, so an entry
# of another layout fails as a damaged one does.
LAYOUT = 2
_CRC_OF_A_WHOLE = 0x2144DF1C  # of any bytes that end in their own CRC-32
_LONGEST_ENTRY, _LONGEST_PHRASE = 4096, 252

_COUNTS = "distinct", "count"  # kept as logarithms
_OF_TRAITS = "length", "uniqueness", "integers", "dates", "texts", "concentration", "nulls"
_FIGURES = *_COUNTS, *_OF_TRAITS, "withheld", "coverage", "seen_share", "max_length"
_LARGEST_FIGURES = np.array([40, 40, 7, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2**31], np.float32)
_QUANTILES, _LARGEST_QUANTILE = [0, 3, 10, 16, -1], 80
_STYLE_DIMENSIONS, _STYLE_SCALE = 48, 64
_TYPES = len(TYPES) - 1
_TYPE_BYTES = _TYPES + _TYPES % 2  # so that two of them are a multiple of four
_RECORD = np.dtype(
    [
        ("figures", "<f4", len(_FIGURES)),
        ("quantiles", "<f4", len(_QUANTILES)),
        ("word_weights", "<f4", MOST_WORDS),
        ("style", "i1", _STYLE_DIMENSIONS),
        ("held", "u1", _TYPE_BYTES),
        ("asked", "u1", _TYPE_BYTES),
        ("family", "<u4"),
        ("phrase_ends", "<u2", 4),  # as offsets in the entry; the hashes follow the last
    ]
)
_LENGTHS = range(_RECORD.itemsize + 4, _LONGEST_ENTRY + 1, 4)
_LOW_BITS = (1 << 18) - 1
_TINY = 1e-9  # in place of a zero that would be divided by


def encode_entries(columns: Columns) -> list[bytes]:
    traits, sketches = columns.traits, columns.traits.values
    figures = traits.figures | {name: np.log1p(traits.figures[name]) for name in _COUNTS}
    figures |= {"withheld": traits.withheld, "coverage": sketches.coverages}
    figures |= {"seen_share": columns.seen_shares, "max_length": columns.max_lengths}
    records = np.zeros(len(columns), _RECORD)
    records["figures"] = np.stack([figures[name] for name in _FIGURES], axis=1)
    records["quantiles"] = signed_log(traits.quantiles[:, _QUANTILES])
    records["style"] = np.rint(_styles(traits) * _STYLE_SCALE).clip(-127, 127)
    records["family"] = columns.families
    records["held"][:, :_TYPES] = columns.held.scaled
    records["asked"][:, :_TYPES] = columns.asked.scaled
    hashes = np.split(sketches.hashes.astype("<u4"), sketches.starts[1:])
    entries = []
    for record, name, own in zip(records, columns.names, hashes, strict=False):
        record["word_weights"][: len(name.weights)] = name.weights
        phrases = _phrases(name)
        record["phrase_ends"] = _RECORD.itemsize + np.cumsum(list(map(len, phrases)))
        body = b"".join([record.tobytes(), *phrases, own.tobytes()])
        entries.append(body + zlib.crc32(body, LAYOUT).to_bytes(4, "little"))
    return entries


def _phrases(name: Name) -> list[bytes]:
    phrases = name.words, name.table_words, name.comment_words, (name.letters,)
    texts = (" ".join(words).encode()[:_LONGEST_PHRASE] for words in phrases)
    return [text + b" " * (-len(text) % 4) for text in texts]


@lru_cache(maxsize=1 << 12)  # each batch of a catalog has many of the same names
def _words(phrase: bytes) -> tuple[str, ...]:
    return tuple(phrase[:_LONGEST_PHRASE].decode(errors="ignore").split()[:MOST_WORDS])


def _styles(traits: Traits) -> Array:
    """Characters, shapes and trigrams folded into a few dimensions, which keeps distances."""
    angles = ("letters", "capitals", "digits", "delimiters", "classes", "scripts")
    parts: list[Array] = [traits.shares[name] * np.float32(0.4 / SHARE_SCALE) for name in angles]
    parts += [
        traits.directions[name] / np.float32(VECTOR_SCALE)
        for name in ("shapes", "lengths", "trigrams")
    ]
    whole = np.concatenate(parts, axis=1)
    places = np.arange(whole.shape[1])
    folding = np.zeros((len(places), _STYLE_DIMENSIONS), np.float32)
    folding[places, places % _STYLE_DIMENSIONS] = np.where(np.bitwise_count(places) % 2, -1, 1)
    return whole @ folding


def is_sound(entry: bytes) -> bool:
    return len(entry) in _LENGTHS and zlib.crc32(entry, LAYOUT) == _CRC_OF_A_WHOLE


def has_name(entry: bytes, name: Name) -> bool:
    return entry.startswith(b"".join(_phrases(name)), _RECORD.itemsize)


class IndexEntries:
    """One or more sound entries, as arrays whose last axis runs over the columns."""

    def __init__(self, entries: Sequence[bytes]) -> None:
        self._entries = entries
        self._units = np.frombuffer(b"".join(entries), "<u4")  # of four bytes each
        lengths = np.fromiter(map(len, entries), np.intp, len(entries)) // 4
        starts = lengths.cumsum() - lengths
        records = sliding_window_view(self._units, _RECORD.itemsize // 4)[starts]
        self._records = records.view(_RECORD)[:, 0]
        before_hashes = self._records["phrase_ends"][:, -1] // 4
        self.sizes = (lengths - 1 - before_hashes).clip(0)  # of the value sketches
        self._hash_starts = starts + lengths - 1 - self.sizes
        figures = self._bounded("figures", 0, _LARGEST_FIGURES[:, None])
        self.figures = dict(zip(_FIGURES, figures, strict=True))
        for name in ("coverage", "seen_share"):
            self.figures[name] = self.figures[name].clip(_TINY)
        self.quantiles = self._bounded("quantiles", -_LARGEST_QUANTILE, _LARGEST_QUANTILE)
        self.styles = self._records["style"].T / np.float32(_STYLE_SCALE)
        self.families = self._records["family"].clip(max=max(TypeFamily)).astype(np.int8)
        self.held = TypeChances(self._records["held"][:, :_TYPES])
        self.asked = TypeChances(self._records["asked"][:, :_TYPES])

    @classmethod
    def of(cls, columns: Columns) -> "IndexEntries":
        return cls(encode_entries(columns))

    def __len__(self) -> int:
        return len(self._records)

    def _bounded(self, field: str, low: float, high: Array | float) -> Array:
        numbers = np.ascontiguousarray(self._records[field].T)
        return np.where(np.isnan(numbers), low, numbers).clip(low, high)

    def phrases(self, which: int) -> list[bytes]:
        """Each column's name (0), its table's (1), its comment (2), or its letters (3)."""
        ends = self._records["phrase_ends"]
        starts = ends[:, which - 1].tolist() if which else [_RECORD.itemsize] * len(self)
        spans = zip(self._entries, starts, ends[:, which].tolist(), strict=True)
        return [entry[start:end] for entry, start, end in spans]

    @cached_property
    def names(self) -> tuple[Phrases, Array]:
        """The distinct names, since many columns share one, and which of them each column has."""
        return _distinct(self.phrases(0))

    @cached_property
    def table_phrases(self) -> list[bytes]:
        return self.phrases(1)

    @cached_property
    def table_names(self) -> tuple[Phrases, Array]:
        return _distinct(self.table_phrases)

    def shared_values(self, many: "IndexEntries") -> Array:
        """For each pair, the number of hashes in both sketches."""
        own = [self._units[i : i + n] for i, n in zip(self._hash_starts, self.sizes, strict=True)]
        # Their low bits rule out most units at once. Of the rest, a few are no hashes.
        is_wanted = np.zeros(_LOW_BITS + 1, bool)
        is_wanted[np.concatenate(own) & _LOW_BITS] = True
        places = np.flatnonzero(is_wanted[many._units & _LOW_BITS])
        owners = many._hash_starts.searchsorted(places, side="right") - 1
        is_hash = (owners >= 0) & (places < (many._hash_starts + many.sizes)[owners])
        found, which = np.unique(many._units[places[is_hash]], return_inverse=True)
        owners = owners[is_hash]
        shared = [
            np.bincount(owners[np.isin(found, hashes)[which]], minlength=len(many))
            for hashes in own
        ]
        return np.minimum(shared, self.sizes[:, None]).astype(np.float32)  # forged ones may repeat

    def with_signatures(self, signatures: Sequence[Signature]) -> Columns:
        """The columns, named and declared as they were when the entries were made."""
        phrases = zip(*map(self.phrases, range(4)), strict=True)
        all_weights = self._bounded("word_weights", 0, 1).T.tolist()
        names = []
        for own, weights in zip(phrases, all_weights, strict=True):
            words, table_words, comment_words, letters = map(_words, own)
            kept = tuple(weights[: len(words)])
            names.append(Name(words, kept, table_words, comment_words, "".join(letters)))
        declared = self.families, self.figures["max_length"], self.figures["seen_share"]
        return Columns(Traits.of(signatures), names, *declared, self.held, self.asked)


def _distinct(phrases: Sequence[bytes]) -> tuple[Phrases, Array]:
    numbers = {phrase: number for number, phrase in enumerate(dict.fromkeys(phrases))}
    which = np.fromiter(map(numbers.__getitem__, phrases), np.intp, len(phrases))
    return Phrases.unweighted(list(map(_words, numbers))), which
