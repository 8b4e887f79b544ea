"""The fitted models, made by benchmarks/dependencies/fitting.py: features in, log odds out."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Any

import numpy as np

from attrudf.matching.network import Network
from attrudf.signature import Array

Features = dict[str, float]
Columns = Mapping[str, Array]  # the features of many cases, by name


def to_columns(rows: Iterable[Features]) -> dict[str, Array]:
    """All rows have the same features in the same order."""
    rows = iter(rows)
    if (first := next(rows, None)) is None:
        return {}
    numbers = chain.from_iterable(row.values() for row in chain([first], rows))
    matrix = np.fromiter(numbers, np.float32).reshape(-1, len(first))
    return dict(zip(first, matrix.T, strict=True))


@dataclass(frozen=True)
class Scorer:
    features: list[str]
    network: Network

    def log_odds(self, columns: Columns) -> Array:
        if not columns:
            return np.zeros(0)
        features = np.array([columns[name] for name in self.features], np.float32)
        return self.network.logits(features).astype(float)


@dataclass(frozen=True)
class Model:
    key: Scorer
    composite: Scorer  # a link of several columns
    single: Scorer  # a link of one column, seen by itself
    joint: Scorer  # the same among the other links of the schema

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "Model":
        return cls(
            **{
                name: Scorer(own["features"], Network(tuple(map(np.float32, own["layers"]))))
                for name, own in document.items()
            }
        )


@cache
def shipped_model() -> Model:
    return Model.from_json(json.loads(files(__package__).joinpath("weights.json").read_text()))
