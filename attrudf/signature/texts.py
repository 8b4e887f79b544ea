"""Values as every engine hands them over: UTF-8 in one buffer, brought to one spelling."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from attrudf.signature.spans import SLACK, Array, Packed, fixed_width, translation

MAX_VALUE_BYTES = 1000
MAX_SEARCHED_BYTES = 10_000  # of text and nested values, for personal details alone
NULL_LENGTH = -1

# PostgreSQL sends values as one stream. It turns these marks into STAND_IN where data has them.
END_MARK, NULL_MARK, STAND_IN = b"\x01", b"\x02", b"\x03"
_NESTED_SPELLING = translation(b"{(})\"'\\ ", b"[[]]" + bytes(4))  # zeros are dropped


class Kind(IntEnum):
    """The category of a declared type. Stored in signatures: never renumber."""

    TEXT = 0
    NUMBER = 1
    DATE = 2  # with or without a time of day
    TIME = 3
    INTERVAL = 4
    BOOLEAN = 5
    BINARY = 6
    NESTED = 7


@dataclass(frozen=True)
class Texts:
    """The values of one column, in row order unless they come with `repeats`."""

    kind: Kind
    data: Array  # bytes, with SLACK to spare after the last value
    starts: Array
    lengths: Array  # NULL_LENGTH for a NULL
    repeats: Array | None = None  # the number of rows that each value stands for

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def rows(self) -> int:
        return len(self) if self.repeats is None else int(self.repeats.sum())

    def __getitem__(self, rows: slice | Array) -> "Texts":
        repeats = None if self.repeats is None else self.repeats[rows]
        return Texts(self.kind, self.data, self.starts[rows], self.lengths[rows], repeats)

    @classmethod
    def of(cls, values: Iterable[str | None], kind: Kind = Kind.TEXT) -> "Texts":
        """For the few values that come as Python strings, such as typed examples."""
        encoded = [None if value is None else value.encode() for value in values]
        lengths = np.array([NULL_LENGTH if v is None else len(v) for v in encoded], np.int64)
        sizes = lengths.clip(0)
        return cls(kind, _buffer(b"".join(filter(None, encoded))), sizes.cumsum() - sizes, lengths)

    @classmethod
    def from_stream(cls, stream: bytes, kinds: list[Kind]) -> list["Texts"]:
        """The columns of a stream that holds row after row, each value followed by END_MARK."""
        data = _buffer(stream)
        ends = np.flatnonzero(data == ord(END_MARK))
        starts = np.append(0, ends + 1)[:-1]
        lengths = np.where(data[starts] == ord(NULL_MARK), NULL_LENGTH, ends - starts)
        width = len(kinds)
        return [
            cls(kind, data, starts[i::width], lengths[i::width]) for i, kind in enumerate(kinds)
        ]

    def to_list(self) -> list[str | None]:
        data = self.data.tobytes()
        return [
            None if length == NULL_LENGTH else data[start : start + length].decode(errors="replace")
            for start, length in zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        ]

    def canonical(self) -> "Texts":
        """The same values in the spelling that all engines share, cut to MAX_VALUE_BYTES."""
        lengths = np.minimum(self.lengths, MAX_VALUE_BYTES)
        texts = Texts(self.kind, self.data, self.starts, lengths, self.repeats)
        if not len(texts):
            return texts
        if self.kind == Kind.NUMBER:
            return _plain_numbers(texts)
        if self.kind == Kind.DATE:
            return _without_utc_offset(texts)
        if self.kind == Kind.NESTED:
            return _without_quoting(texts)
        return texts


def _buffer(content: bytes) -> Array:
    return np.frombuffer(content + bytes(SLACK), np.uint8)


def _from_end(texts: Texts, back: int) -> Array:
    """The byte `back` places from the end of each value; 0 where the value is shorter."""
    return texts.data.take(texts.starts + texts.lengths - back, mode="clip") * (
        texts.lengths >= back
    )


def _plain_numbers(texts: Texts) -> Texts:
    """7.0 and 7.00 become 7, -0 becomes 0, and exponents start at 1e+16 as in Python."""
    has_exponent = _from_end(texts, 4) == ord("e")
    if has_exponent.any():
        texts = _respell_floats(texts, has_exponent)
    suspects = np.flatnonzero(_from_end(texts, 1) == ord("0"))
    if not len(suspects):
        return texts
    spelt = fixed_width(texts.data, texts.starts[suspects], texts.lengths[suspects])
    has_fraction = (np.strings.find(spelt, b".") >= 0) & (np.strings.find(spelt, b"e") < 0)
    spelt = np.where(has_fraction, np.strings.rstrip(np.strings.rstrip(spelt, b"0"), b"."), spelt)
    is_minus_zero = spelt == b"-0"
    starts, lengths = texts.starts.copy(), texts.lengths.copy()
    starts[suspects] += is_minus_zero
    lengths[suspects] = np.strings.str_len(spelt) - is_minus_zero
    return replace(texts, starts=starts, lengths=lengths)


def _respell_floats(texts: Texts, which: Array) -> Texts:
    spelt = fixed_width(texts.data, texts.starts[which], texts.lengths[which])
    spelt = spelt.astype(np.float64).astype("S32")
    starts, lengths = texts.starts.copy(), texts.lengths.copy()
    starts[which] = len(texts.data) + np.arange(len(spelt)) * spelt.itemsize
    lengths[which] = np.strings.str_len(spelt)
    data = np.append(texts.data, _buffer(spelt.tobytes()))
    return replace(texts, data=data, starts=starts, lengths=lengths)


def _without_utc_offset(texts: Texts) -> Texts:
    """Engines render moments in UTC, so the offset is always +00."""
    return replace(texts, lengths=texts.lengths - 3 * (_from_end(texts, 3) == ord("+")))


def _without_quoting(texts: Texts) -> Texts:
    """Both {a,"b c"} and [a, 'b c'] become [a,bc]."""
    packed = Packed.of(texts.data, texts.starts, texts.lengths.clip(0))
    letters = packed.translate(_NESTED_SPELLING)
    starts, lengths = packed.count_flags(letters != 0)
    return replace(
        texts,
        data=_buffer(letters.compress(letters != 0).tobytes()),
        starts=starts,
        lengths=np.where(texts.lengths == NULL_LENGTH, NULL_LENGTH, lengths),
    )
