"""How values are built: their shapes, words and trigrams."""

import string
import unicodedata
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from attrudf.signature.spans import BLOCK, Array, Packed, blocks_at, hash_spans, mix, translation

SHAPE_BITS = 7
TRIGRAM_BITS = 9

_CONTROLS = bytes(range(1, 32))
_CLASSES = translation(
    (string.ascii_uppercase + string.ascii_lowercase + string.digits).encode()
    + bytes(range(128, 256))
    + _CONTROLS,
    b"A" * 26 + b"a" * 26 + b"9" * 10 + b"a" * 128 + b" " * len(_CONTROLS),
)
_BREAKS = _CONTROLS + b" " + string.punctuation.encode()
_LOWER_CASE_WORDS = translation(
    string.ascii_uppercase.encode() + _BREAKS,
    string.ascii_lowercase.encode() + bytes(len(_BREAKS)),
)


def shape_buckets(values: Packed) -> Array:
    """A bucket for each value by its first eight runs of like characters: 'Aa 9', '9-9-9'."""
    classes = values.translate(_CLASSES)
    starts_run = np.ones(len(classes), bool)
    starts_run[1:] = classes[1:] != classes[:-1]
    starts_run[values.starts] = True
    firsts, runs = values.count_flags(starts_run)
    shapes = np.append(classes.compress(starts_run), np.zeros(BLOCK, np.uint8))
    hashes = mix(blocks_at(shapes, firsts, runs))
    return (hashes >> np.uint64(64 - SHAPE_BITS)).astype(np.intp)


@dataclass(frozen=True)
class Words:
    """The runs of letters and digits in some values, without case."""

    data: Array  # the values' bytes in lower case, with zeros between words
    starts: Array
    lengths: Array
    hashes: Array
    counts: Array  # for each value, its number of words
    firsts: Array  # for each value, the index of its first word

    @classmethod
    def of(cls, values: Packed) -> "Words":
        data = values.translate(_LOWER_CASE_WORDS)
        _lower_other_alphabets(data)
        is_edge = np.diff(data != 0, prepend=False)
        edges = np.flatnonzero(is_edge)
        starts, lengths = edges[0::2].copy(), edges[1::2] - edges[0::2]
        firsts, counts = (of_edges >> 1 for of_edges in values.count_flags(is_edge))
        hashes = hash_spans(data, starts, lengths)
        return cls(data, starts, lengths, hashes, counts, firsts)

    @cached_property
    def owners(self) -> Array:
        """For each word, the value that it is in."""
        return np.arange(len(self.counts)).repeat(self.counts)

    def value_hashes(self) -> Array:
        """A hash of each value's words in their order: blind to case, padding and punctuation."""
        places = np.arange(len(self.starts)) - self.firsts.take(self.owners)
        sums = np.zeros(len(self.starts) + 1, np.uint64)
        np.cumsum(self.hashes * (2 * places + 1).view(np.uint64), out=sums[1:])
        return mix(sums.take(self.firsts + self.counts) - sums.take(self.firsts))


@cache
def _lower_case_pairs() -> Array:
    """Lower case for two-byte characters (Latin, Greek, Cyrillic), by their bytes."""
    table = np.arange(1 << 16, dtype=np.uint16)
    for letter in map(chr, range(0x80, 0x800)):
        if unicodedata.category(letter) == "Lu" and len(lower := letter.lower().encode()) == 2:
            table[int.from_bytes(letter.encode())] = int.from_bytes(lower)
    return table


def _lower_other_alphabets(data: Array) -> None:
    if data.max() < 0xC2:
        return
    leads = np.flatnonzero((data >= 0xC2) & (data < 0xE0))
    pairs = _lower_case_pairs()[data[leads].astype(np.intp) << 8 | data[leads + 1]]
    data[leads], data[leads + 1] = pairs >> 8, pairs & 0xFF


def count_trigrams(
    values: Packed, words: Words, columns: Array, repeats: Array, width: int
) -> Array:
    """For each column, a histogram of the three bytes around each byte of a word."""
    buckets = 1 << TRIGRAM_BITS
    data = np.append(np.uint8(0), words.data)
    blocks = len(words.data) // BLOCK - 1
    # Four passes of four bytes each read all the trigrams; the factor pushes the fourth byte out.
    slots = np.empty((4, 2 * blocks), np.uint32)
    is_gap = np.empty(slots.shape, bool)
    for shift, (own, gaps) in enumerate(zip(slots, is_gap, strict=True)):
        quads = np.frombuffer(data, "<u4", len(own), shift)
        np.multiply(quads, np.uint32(0x3779B100), out=own)
        np.equal(quads & np.uint32(0xFF00), 0, out=gaps)
    slots >>= np.uint32(32 - TRIGRAM_BITS)
    # Between words the count goes to a second set of buckets, which is thrown away.
    slots |= is_gap * np.uint16(buckets)
    if width > 1:
        slots += values.per_block((columns * 2 * buckets).astype(np.uint32))[:-1].repeat(2)
    counts = np.zeros(width * 2 * buckets)
    weights = values.per_block(repeats)[:-1].repeat(2) if repeats.max() > 1 else 1.0
    for own in slots:
        np.add.at(counts, own.astype(np.intp), weights)
    return counts.reshape(width, 2, buckets)[:, 0]
