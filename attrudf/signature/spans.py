"""Spans of a byte buffer, read eight bytes at a time.

NumPy costs about the same per element whatever its width, so the work is done on 64-bit blocks.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BLOCK = 8
SLACK = 2 * BLOCK  # spare bytes after a buffer's last span, so that a block can be read anywhere
_SPARE_BLOCKS = np.zeros(SLACK // BLOCK, np.uint64)
_SALT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(BLOCK + 1)], np.uint64)


def blocks_at(data: Array, positions: Array, lengths: Array | None = None) -> Array:
    """The eight bytes from each position, first byte lowest; zeros past `lengths`."""
    blocks: Array = np.ndarray(len(data) - BLOCK + 1, "<u8", data, strides=(1,))[positions]
    if lengths is not None:
        blocks &= _FIRST_BYTES.take(lengths, mode="clip")
    return blocks


def mix(numbers: Array) -> Array:
    """Scramble 64-bit numbers. Stored sketches depend on these constants (SplitMix64's)."""
    mixed = numbers * np.uint64(0xBF58476D1CE4E5B9)
    mixed ^= mixed >> np.uint64(31)
    mixed *= np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> np.uint64(29)
    return mixed


def hash_spans(data: Array, starts: Array, lengths: Array) -> Array:
    """Block after block, which suits short spans such as words."""
    hashes = mix(blocks_at(data, starts, lengths) + _SALT)
    spans = np.arange(len(starts))
    while len(longer := (lengths > BLOCK).nonzero()[0]):
        spans = spans.take(longer)
        starts, lengths = starts.take(longer) + BLOCK, lengths.take(longer) - BLOCK
        hashes[spans] = mix(hashes.take(spans) ^ blocks_at(data, starts, lengths))
    return hashes


def byte_set(members: str) -> Array:
    """For each byte, whether it is in the UTF-8 of `members`."""
    table = np.zeros(256, bool)
    table[list(members.encode())] = True
    return table


def translation(old: bytes, new: bytes) -> Array:
    """A table that replaces bytes, two at a time."""
    singles = np.frombuffer(bytes.maketrans(old, new), np.uint8).astype(np.uint16)
    return (singles[:, None] << 8 | singles).ravel()


def fixed_width(data: Array, starts: Array, lengths: Array) -> Array:
    """The spans as a NumPy array of byte strings."""
    steps = np.arange(0, max(int(lengths.max()), 1), BLOCK)
    positions = np.minimum(starts[:, None] + steps, len(data) - BLOCK)
    blocks = blocks_at(data, positions, lengths[:, None] - steps)
    return blocks.view(f"S{BLOCK * len(steps)}").ravel()


@dataclass(frozen=True)
class Packed:
    """Values side by side, each starting on a block and ended by at least one zero byte."""

    data: Array
    starts: Array
    lengths: Array

    @classmethod
    def of(cls, data: Array, starts: Array, lengths: Array) -> "Packed":
        sizes = lengths // BLOCK + 1
        firsts = sizes.cumsum() - sizes
        steps = np.arange(0, BLOCK * sizes.sum(), BLOCK)
        positions = (starts - BLOCK * firsts).repeat(sizes) + steps
        blocks = np.concatenate([blocks_at(data, positions), _SPARE_BLOCKS])
        blocks[firsts + sizes - 1] &= _FIRST_BYTES.take(lengths & (BLOCK - 1))
        return cls(blocks.view(np.uint8), BLOCK * firsts, lengths)

    @classmethod
    def join(cls, parts: list["Packed"]) -> "Packed":
        if len(parts) == 1:
            return parts[0]
        sizes = np.array([len(part.data) for part in parts])
        offsets = np.repeat(sizes.cumsum() - sizes, [len(part) for part in parts])
        return cls(
            np.concatenate([part.data for part in parts]),
            np.concatenate([part.starts for part in parts]) + offsets,
            np.concatenate([part.lengths for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.starts)

    def select(self, indexes: Array) -> "Packed":
        """The values at ascending `indexes`."""
        if len(indexes) == len(self):
            return self
        return Packed.of(self.data, self.starts[indexes], self.lengths[indexes])

    def hashes(self) -> Array:
        """All blocks at once, each with its place in its value, however long the values are."""
        blocks, firsts = self.data.view("<u8"), self.starts // BLOCK
        places = np.arange(1, len(blocks) + 1) - self.per_block(firsts)
        sums = np.zeros(len(blocks) + 1, np.uint64)
        np.cumsum(mix(blocks + places.view(np.uint64) * _SALT), out=sums[1:])
        totals = sums.take(firsts + self.lengths // BLOCK + 1) - sums.take(firsts)
        return mix(totals + self.lengths.astype(np.uint64))  # a value may end in zero bytes

    def translate(self, table: Array) -> Array:
        """By a table from `translation`. Unlike bytes.translate, this lets other threads run."""
        return table.take(self.data.view(np.uint16)).view(np.uint8)

    def count_flags(self, flags: Array) -> tuple[Array, Array]:
        """With a flag for each byte: how many are set before each value, and how many in it."""
        before = np.zeros(len(flags) // BLOCK + 1, np.intp)
        before[1:] = np.bitwise_count(flags.view(np.uint64))
        bounds = before.cumsum().take(np.append(self.starts, len(flags)) // BLOCK)
        return bounds[:-1], bounds[1:] - bounds[:-1]

    def owners(self, positions: Array) -> Array:
        """The value that each position is in."""
        return self.per_block(np.arange(len(self))).take(positions // BLOCK)

    def per_block(self, per_value: Array) -> Array:
        """Each value's entry, repeated for each block up to the next value."""
        return np.repeat(per_value, np.diff(self.starts, append=len(self.data)) // BLOCK)
