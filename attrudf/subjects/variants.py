"""The paper's manipulated files, made from the prototype when the user has none."""

from __future__ import annotations  # numpy.random is slow to import, and seldom needed

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from attrudf.signature import Array
from attrudf.subjects.attributes import Attribute

_VARIANTS_OF_EACH_CHANGE = 3
_CHANGED_SHARE = 0.2  # of the columns: a variant should not stray far from its subject
_UNIT_FACTORS = (12 / 52, 0.5, 2.0, 52 / 12)  # such as a week's pay for a month's
_STREETS = np.array([b" High Street", b" Old Mill Lane", b" Station Road", b" Park View Avenue"])

Change = Callable[[list[Attribute], Array, "np.random.RandomState"], list[Attribute]]


def make_variants(prototype: Sequence[Attribute]) -> Iterator[list[Attribute]]:
    random = np.random.RandomState(0)  # whose numbers, unlike a Generator's, never change
    columns = sorted((a for a in prototype if a.count), key=lambda a: a.spelt().tolist())
    changes: list[Change] = [_drop, _add, _change_units, _change_formats]
    for change in changes * _VARIANTS_OF_EACH_CHANGE:
        chosen = random.permutation(len(columns)) < max(_CHANGED_SHARE * len(columns), 1)
        yield change(columns, chosen, random)


def _drop(columns: list[Attribute], chosen: Array, _: np.random.RandomState) -> list[Attribute]:
    return [column for column, is_chosen in zip(columns, chosen, strict=True) if not is_chosen]


def _add(columns: list[Attribute], chosen: Array, random: np.random.RandomState) -> list[Attribute]:
    """An address, and columns that look like some of the others and are unrelated to them."""
    rows = len(columns[0].codes)
    address = np.strings.add(
        (random.permutation(rows) + 1).astype("S"), random.choice(_STREETS, rows)
    )
    unrelated = [
        replace(columns[i], codes=random.permutation(columns[i].codes))
        for i in np.flatnonzero(chosen)
    ]
    return [*columns, Attribute.of(address), *unrelated]


def _change_units(
    columns: list[Attribute], _: Array, random: np.random.RandomState
) -> list[Attribute]:
    """All the amounts at once, as they would change in a real file."""
    factor = random.choice(_UNIT_FACTORS)
    with np.errstate(over="ignore"):  # clustering caps numbers anyway
        return [replace(c, numbers=c.numbers * factor) if c.is_real else c for c in columns]


def _change_formats(
    columns: list[Attribute], chosen: Array, random: np.random.RandomState
) -> list[Attribute]:
    return [
        _reformatted(column, random) if is_chosen else column
        for column, is_chosen in zip(columns, chosen, strict=True)
    ]


def _reformatted(column: Attribute, random: np.random.RandomState) -> Attribute:
    """Amounts lose their fractions; other values gain a prefix, or lose their separators."""
    if column.is_real:
        return replace(column, numbers=np.rint(column.numbers))
    spelt = column.spelt()
    if random.randint(2):
        return Attribute.of(np.where(column.codes < 0, b"", np.strings.add(b"A-", spelt)))
    for separator in (b"-", b"/", b" "):
        spelt = np.strings.replace(spelt, separator, b"")
    return Attribute.of(spelt)
