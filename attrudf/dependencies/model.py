"""The fitted models, made by benchmarks/dependencies/fitting.py: features in, log odds out."""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import TypeVar

import numpy as np

from attrudf.signature import Array

CONFIDENCE_DIGITS = 4  # fewer than rounding errors reach, so that results repeat

Features = dict[str, float]
Columns = Mapping[str, Array]  # the features of many cases, by name
T = TypeVar("T", bound=Hashable)


def to_columns(rows: Iterable[Features], dtype: type = np.float32) -> dict[str, Array]:
    """All rows have the same features in the same order."""
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        return {}
    numbers = chain.from_iterable(row.values() for row in chain([first], rows))
    matrix: Array = np.fromiter(numbers, dtype).reshape(-1, len(first))
    return dict(zip(first, matrix.T, strict=True))


def once_each(
    describe: Callable[[T], Features], things: Sequence[T], dtype: type = np.float32
) -> dict[str, Array]:
    """`to_columns` for things that repeat."""
    numbers: dict[T, int] = {}
    indexes = np.array([numbers.setdefault(thing, len(numbers)) for thing in things], np.intp)
    columns = to_columns(map(describe, numbers), dtype)
    return {name: column.take(indexes) for name, column in columns.items()}


@dataclass(frozen=True)
class Scorer:
    """Linear, with two weights for each feature, between which the feature `chance` slides.

    The first is for values that no parent would hold by luck, such as e-mail addresses; the second
    for those that many would, such as small numbers.
    """

    bias: float
    weights: dict[str, list[float]]

    def log_odds(self, columns: Columns) -> Array:
        if not columns:
            return np.zeros(0)
        features = np.array([columns[name] for name in self.weights], float)
        sure, lucky = np.transpose(list(self.weights.values())) @ features
        return self.bias + sure + (lucky - sure) * columns.get("chance", 0)


@dataclass(frozen=True)
class Model:
    key: Scorer
    composite: Scorer  # a link of several columns
    single: Scorer  # a link of one column, seen by itself
    joint: Scorer  # the same among the other links of the schema


@cache
def shipped_model() -> Model:
    document = json.loads(files("attrudf.dependencies").joinpath("weights.json").read_text())
    return Model(**{name: Scorer(**scorer) for name, scorer in document.items()})
