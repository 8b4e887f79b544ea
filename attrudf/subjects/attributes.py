"""A sample of rows as arrays, the same whatever the engine and the order of rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attrudf.data_types import is_floating_type
from attrudf.signature import Array, Form, Kind, Texts
from attrudf.signature.meanings import read_meanings
from attrudf.signature.spans import SLACK, Packed, fixed_width, hash_spans, mix


@dataclass(frozen=True, eq=False)
class Attribute:
    """The values of one column. Each distinct value is held once, and rows point to it."""

    values: Array  # byte strings, in alphabetical order
    codes: Array  # for each row, the index of its value; -1 where it has none
    numbers: Array  # for each value, its place on the number line, or NaN
    is_numeric: bool  # every value is a plain number
    is_real: bool  # numeric, and written with a decimal point

    @classmethod
    def of(cls, spelt: Array, *, has_point: bool = False) -> "Attribute":
        """From a byte string for each row, empty where the row has no value."""
        values, codes = np.unique(spelt, return_inverse=True)
        if len(values) and not values[0]:
            values, codes = values[1:], codes - 1
        if not len(values):
            return cls(values, codes, np.zeros(0), is_numeric=False, is_real=False)
        packed = _packed(values)
        meanings = read_meanings(packed, hash_spans(packed.data, packed.starts, packed.lengths))
        is_numeric = bool((meanings.forms <= Form.DECIMAL).all())
        has_point = has_point or _has_point(values) or bool((meanings.forms == Form.DECIMAL).any())
        numbers = np.where(meanings.forms < Form.QUANTITY, meanings.numbers, np.nan)
        return cls(values, codes, numbers, is_numeric, is_numeric and has_point)

    @cached_property
    def count(self) -> int:
        return int((self.codes >= 0).sum())

    def per_row(self, per_value: Array) -> Array:
        """A figure of each value, laid out by row; NaN where the row has no value."""
        return np.append(per_value, np.nan)[self.codes]

    def spelt(self) -> Array:
        return np.append(self.values, b"")[self.codes]


def read_attributes(sample: Sequence[Texts], data_types: Sequence[str]) -> list[Attribute]:
    """Rows come out ordered by a hash of their content, so any first rows are a fair sample."""
    columns = [texts.canonical() for texts in sample]
    hashes = np.array([hash_spans(t.data, t.starts, t.lengths.clip(0)) for t in columns])
    order = mix(mix(hashes).sum(axis=0)).argsort(kind="stable")
    return [
        Attribute.of(_strings(texts[order]), has_point=_is_declared_real(raw, data_type))
        for texts, raw, data_type in zip(columns, sample, data_types, strict=True)
    ]


def _is_declared_real(texts: Texts, data_type: str) -> bool:
    """The canonical spelling of 90.0 is 90, which would pass for an integer."""
    return texts.kind == Kind.NUMBER and (
        is_floating_type(data_type) or _has_point(_strings(texts))
    )


def _has_point(values: Array) -> bool:
    return bool((np.strings.find(values, b".") >= 0).any())


def _strings(texts: Texts) -> Array:
    return fixed_width(texts.data, texts.starts, texts.lengths.clip(0))


def _packed(values: Array) -> Packed:
    data = np.frombuffer(values.tobytes() + bytes(SLACK), np.uint8)
    return Packed.of(data, np.arange(len(values)) * values.itemsize, np.strings.str_len(values))
