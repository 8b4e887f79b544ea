"""Signatures as bytes and as JSON. Decoding trusts nothing: users can import any bytes.

Format 2, little-endian: the header, then the arrays, then a CRC-32 of all that. An array is its
length, the range of bytes that any of its 64-bit entries uses, and those bytes of each entry.
Ascending arrays are stored as differences. Format 1 lacks the last three arrays.
"""

import math
import struct
import zlib
from typing import Any

import numpy as np

from attrudf.errors import DamagedData
from attrudf.signature.checks import CHECKS
from attrudf.signature.histogram import MAX_BINS, Histogram, to_ordinals
from attrudf.signature.meanings import date_text
from attrudf.signature.model import LENGTH_BUCKETS, TALLIES, TALLY_SIZES, Form, Signature
from attrudf.signature.patterns import FEATURE_NAMES, SCRIPT_NAMES
from attrudf.signature.sketches import KEY_RANGE, VALUE_SKETCH_SIZE, WORD_SKETCH_SIZE, ValueSketch
from attrudf.signature.spans import Array
from attrudf.signature.texts import MAX_VALUE_BYTES, Kind

FORMAT_VERSION = 2
MAGIC = b"ATSG"
_MOST_ROWS = 1 << 50
_MOST_DROPPED_BITS = 62

# magic, version, kind, count, nulls, longest, dropped bits, first bin, minimum, maximum
_HEADER = struct.Struct("<4sBBQQHBqdd")
_ARRAY_HEADER = struct.Struct("<HBB")
_CHECKSUM = struct.Struct("<I")
_TRIGRAMS = TALLIES["trigrams"].start
_TALLIES_OF_ALL_ROWS = np.array(
    [TALLIES[name].start for name in ("forms", "lengths", "word_counts", "shapes")]
)
_ARRAY_LIMITS = (
    _TRIGRAMS,
    TALLY_SIZES["trigrams"],
    VALUE_SKETCH_SIZE,
    VALUE_SKETCH_SIZE,
    WORD_SKETCH_SIZE,
    MAX_BINS,
    MAX_BINS,
    VALUE_SKETCH_SIZE,
    1,
    len(CHECKS),
)


def encode(signature: Signature) -> bytes:
    numbers = signature.numbers
    first_bin = int(numbers.bins[0]) if len(numbers.bins) else 0
    header = _HEADER.pack(
        MAGIC, FORMAT_VERSION, signature.kind, signature.count, signature.nulls,
        signature.longest, numbers.dropped_bits, first_bin, numbers.minimum, numbers.maximum,
    )  # fmt: skip
    arrays = (
        signature.tallies[:_TRIGRAMS],
        signature.tallies[_TRIGRAMS:],
        _differences(signature.values.keys),
        signature.values.counts,
        _differences(signature.words),
        _differences(numbers.bins - first_bin),
        numbers.counts,
        signature.values.withheld,
        np.array([signature.values.rounded_limit]),
        signature.checks,
    )
    body = header + b"".join(map(_pack, arrays))
    return body + _CHECKSUM.pack(zlib.crc32(body))


def decode(encoded: bytes) -> Signature:
    if not encoded.startswith(MAGIC) or len(encoded) < _HEADER.size + _CHECKSUM.size:
        raise DamagedData(
            "this value is not a signature", "Signatures come from column_signature(value)."
        )
    _, version, kind, count, nulls, longest, dropped, first_bin, *extremes = _HEADER.unpack_from(
        encoded
    )
    if version > FORMAT_VERSION:
        raise DamagedData(
            f"this signature has format {version}, and this release reads up to {FORMAT_VERSION}",
            "Upgrade attrudf.",
        )
    try:
        *arrays, checks = _unpack_arrays(encoded, version)
        row_tallies, trigrams, keys, counts, words, bins, bin_counts, withheld, limit = arrays
        signature = Signature(
            kind=Kind(kind),
            count=count,
            nulls=nulls,
            longest=longest,
            tallies=np.concatenate([row_tallies, trigrams]),
            values=ValueSketch(keys.cumsum(), counts, withheld, int(limit.sum())),
            words=words.cumsum(),
            numbers=Histogram(dropped, bins.cumsum() + first_bin, bin_counts, *extremes),
            checks=np.append(checks, np.zeros(len(CHECKS) - len(checks), np.int64)),
        )
        is_sound = version > 0 and _is_consistent(signature)
    except (ValueError, struct.error):
        is_sound = False
    if not is_sound:
        raise DamagedData("this signature is damaged", "Compute it again from its column.")
    return signature


def is_intact(encoded: bytes) -> bool:
    """A quick test for accidents: a format that this release reads, and the right checksum."""
    body, checksum = encoded[: -_CHECKSUM.size], encoded[-_CHECKSUM.size :]
    return (
        len(body) >= _HEADER.size
        and body[len(MAGIC)] <= FORMAT_VERSION
        and checksum == _CHECKSUM.pack(zlib.crc32(body))
    )


def _differences(ascending: Array) -> Array:
    differences = ascending.copy()
    differences[1:] -= ascending[:-1]
    return differences


def _pack(array: Array) -> bytes:
    used = int(np.bitwise_or.reduce(array)) % (1 << 64)
    low = max((used & -used).bit_length() - 1, 0) // 8
    high = (used.bit_length() + 7) // 8
    entries = array.astype("<i8").view(np.uint8).reshape(-1, 8)
    return _ARRAY_HEADER.pack(len(array), low, high) + entries[:, low:high].T.tobytes()


def _unpack_arrays(encoded: bytes, version: int) -> list[Array]:
    if not is_intact(encoded):
        raise ValueError("wrong checksum")
    encoded = encoded[: -_CHECKSUM.size]
    if version == 1:
        encoded += 3 * _ARRAY_HEADER.pack(0, 0, 0)
    arrays = []
    position = _HEADER.size
    for limit in _ARRAY_LIMITS:
        length, low, high = _ARRAY_HEADER.unpack_from(encoded, position)
        if length > limit or not low <= high <= 8:
            raise ValueError("array out of bounds")
        position += _ARRAY_HEADER.size
        planes = np.frombuffer(encoded, np.uint8, length * (high - low), position)
        entries = np.zeros((length, 8), np.uint8)
        entries[:, low:high] = planes.reshape(high - low, length).T
        arrays.append(entries.view("<i8").ravel())
        position += len(planes)
    if position != len(encoded):
        raise ValueError("bytes left over")
    return arrays


def _is_consistent(signature: Signature) -> bool:
    """All that the algorithms rely on, so that a forged signature cannot crash them."""
    count, tallies, values = signature.count, signature.tallies, signature.values
    is_withheld, sketched = signature.is_withheld, len(values.keys) + len(values.withheld)
    return bool(
        signature.rows <= _MOST_ROWS
        and signature.longest <= MAX_VALUE_BYTES
        and len(tallies) == TALLIES["trigrams"].stop
        and _is_at_most(tallies[:_TRIGRAMS], count)
        and _is_at_most(tallies[_TRIGRAMS:], count * MAX_VALUE_BYTES)
        and set(np.add.reduceat(tallies[:_TRIGRAMS], _TALLIES_OF_ALL_ROWS).tolist())
        <= {count, 0 if is_withheld else count}
        and _is_at_most(signature.checks, count)
        and 0 <= values.rounded_limit < KEY_RANGE
        and (is_withheld or not len(values.withheld))
        and _ascends_within(values.keys, 0, values.rounded_limit or KEY_RANGE - 1)
        and _ascends_within(signature.words, 0, (1 << 32) - 1)
        and len(values.counts) == len(values.keys)
        and _are_counts(values.all_counts, sketched, count)
        and (0 < sketched <= VALUE_SKETCH_SIZE) == (count > 0)
        and _is_sound_histogram(signature.numbers, count)
    )


def _is_sound_histogram(numbers: Histogram, count: int) -> bool:
    bins, dropped, extremes = numbers.bins, numbers.dropped_bits, [numbers.minimum, numbers.maximum]
    return bool(
        dropped <= _MOST_DROPPED_BITS
        and -math.inf < numbers.minimum <= numbers.maximum < math.inf
        and (not len(bins) or _ascends_within(bins, *to_ordinals(np.array(extremes)) >> dropped))
        and _are_counts(numbers.counts, len(bins), count)
    )


def _is_at_most(array: Array, most: int) -> bool:
    """Whether all entries are from 0 to `most`. On short arrays argmax is faster than max."""
    unsigned = array.view(np.uint64)
    return not len(array) or int(unsigned[unsigned.argmax()]) <= most


def _ascends_within(array: Array, low: int, high: int) -> bool:
    return not len(array) or bool(
        low <= array[0] and array[-1] <= high and not np.count_nonzero(array[1:] <= array[:-1])
    )


def _are_counts(counts: Array, length: int, most: int) -> bool:
    return len(counts) == length == np.count_nonzero(counts) and (
        not length or (_is_at_most(counts, most) and counts.sum() <= most)
    )


def describe(signature: Signature) -> dict[str, Any]:
    def named(names: Any, tally: str) -> dict[str, float]:
        return dict(zip(map(str, names), signature.shares(tally).tolist(), strict=True))

    def present(names: Any, tally: str) -> dict[str, float]:
        return {name: share for name, share in named(names, tally).items() if share}

    numbers = signature.numbers
    description = {
        "version": FORMAT_VERSION,
        "kind": signature.kind.name.lower(),
        "is_withheld": signature.is_withheld,
        "count": signature.count,
        "null_count": signature.nulls,
        "distinct_count": round(signature.distinct_count()),
        "estimated": [] if signature.is_distinct_count_exact else ["distinct_count"],
        "max_length": signature.longest,
        "features": named(FEATURE_NAMES, "features"),
        "quantiles": signature.quantiles().tolist() if numbers.total else None,
        "minimum": numbers.minimum if numbers.total else None,
        "maximum": numbers.maximum if numbers.total else None,
        "forms": present((form.name.lower() for form in Form), "forms"),
        "scripts": present(SCRIPT_NAMES, "scripts"),
        "lengths": present(LENGTH_BUCKETS, "lengths"),
        "checks": {
            name: rows / signature.count
            for name, rows in zip(CHECKS, signature.checks.tolist(), strict=True)
            if rows
        },
    }
    if signature.tally("forms")[Form.DATE] == numbers.total > 0:
        description |= {
            "earliest": date_text(numbers.minimum),
            "latest": date_text(numbers.maximum),
        }
    return description
