"""A signature as a few words and a small histogram."""

from typing import Any

import numpy as np

from attrudf.signature import Array, Form, Kind, Signature, describe
from attrudf.signature.model import LENGTH_BUCKETS

_BARS = 24
_MOST = 0.9  # a column is called dates, say, if this share of its values are dates
_FORM_NAMES = {
    Form.INTEGER: "whole numbers",
    Form.DECIMAL: "decimals",
    Form.DATE: "dates",
    Form.TIME: "times",
    Form.TEXT: "text",
    Form.BLANK: "blanks",
}


def reads_as(signature: Signature) -> str:
    """What the values are, whatever the column's type says."""
    if not signature.count:
        return "nothing"
    if signature.kind in (Kind.BOOLEAN, Kind.BINARY, Kind.NESTED, Kind.INTERVAL):
        return f"{signature.kind.name.lower()} values"
    shares = signature.shares("forms")
    shares[Form.TEXT] += shares[Form.QUANTITY]
    shares[Form.QUANTITY] = 0
    if shares[Form.DECIMAL]:
        shares[Form.DECIMAL] += shares[Form.INTEGER]
        shares[Form.INTEGER] = 0
    most = Form(int(shares.argmax()))
    return ("" if shares[most] >= _MOST else "mostly ") + _FORM_NAMES[most]


def chart(signature: Signature) -> dict[str, Any] | None:
    """Bars from 0 to 100, and what their axis shows."""
    if not signature.count:
        return None
    ordered = signature.shares("forms")[[Form.INTEGER, Form.DECIMAL, Form.DATE, Form.TIME]]
    if ordered.sum() >= _MOST and signature.numbers.total:
        return _chart(_spread(signature), _range(signature))
    if len(counts := signature.values.counts) <= _BARS:
        return _chart(np.sort(counts)[::-1], "values, by frequency")
    lengths = signature.tally("lengths")
    used = np.flatnonzero(lengths)
    ends = LENGTH_BUCKETS[used[0]], signature.longest
    if ends[0] == ends[1]:
        return _chart(lengths[used], f"length {ends[0]}")
    return _chart(lengths[used[0] : used[-1] + 1], f"length {ends[0]} to {ends[1]}")


def _chart(counts: Array, axis: str) -> dict[str, Any]:
    return {
        "bars": np.ceil(100 * (counts / counts.max()).round(6)).astype(int).tolist(),
        "axis": axis,
    }


def _spread(signature: Signature) -> Array:
    """The counts of the numbers in equal steps from the least to the greatest."""
    numbers = signature.numbers
    span = numbers.maximum / 2 - numbers.minimum / 2  # halved, so that it cannot overflow
    if not span:
        return numbers.counts
    bars = int(min(2 * span + 1, _BARS)) if signature.is_whole_numbers else _BARS
    low, high = ((bound / 2 - numbers.minimum / 2) / span for bound in numbers.bounds())
    # A bin may straddle several bars, so its count is laid evenly along it.
    points = np.linspace(low, high, _BARS)
    weights = np.broadcast_to(numbers.counts, points.shape)
    return np.histogram(points.clip(0, 1), bars, (0, 1), weights=weights)[0]


def _range(signature: Signature) -> str:
    described = describe(signature)
    if "earliest" in described:
        ends = [described[end][: len("2000-01-01")] for end in ("earliest", "latest")]
    elif signature.shares("forms")[Form.TIME] >= _MOST:
        minutes = [round(described[end] * 60) for end in ("minimum", "maximum")]
        ends = [f"{own // 60:02}:{own % 60:02}" for own in minutes]
    else:
        digits = 15 if signature.is_whole_numbers else 7
        ends = [f"{described[end]:.{digits}g}" for end in ("minimum", "maximum")]
    return " to ".join(dict.fromkeys(ends))
