"""Fits the network that tells whether a column is of the type that an example shows."""

import numpy as np

from attrudf.models import Network
from attrudf.semantic_types.built_in import OTHER, TYPES
from attrudf.semantic_types.learnt import Example, likeness
from attrudf.signature import compute_signatures
from training.fitting import Examples, fit_network
from training.semantic_types import sources
from training.semantic_types.tables import column_name, column_of
from training.semantic_types.values import Dice, code_pattern, draw_of

_CATALOGS, _TYPES_IN_A_CATALOG = 70, 40


def fit_learnt() -> Network:
    examples = Examples.join([_catalog(Dice(f"learnt {seed}")) for seed in range(_CATALOGS)])
    return fit_network(examples, 32, penalty=0.01, steps=6000)


def _catalog(d: Dice) -> Examples:
    """Two columns of each of some types. Each is the other's example, and no other type's."""
    d.locale = sources.some_locale(d)
    draws, pattern = [], code_pattern(d)
    for _ in range(_TYPES_IN_A_CATALOG):
        if d.chance(0.3):
            # A firm's codes often differ in their prefix alone.
            pattern = d.one(pattern, code_pattern(d))
            draws.append(d.form(d.letters(d.one(1, 2, 3, 3)) + d.one("", "-") + pattern))
        else:
            draws.append(draw_of(d.one(OTHER, OTHER, OTHER, d.choice(TYPES)), d))
    names = [column_name(OTHER, d) for _ in draws]
    other_names = [d.one(own, f"old_{own}", column_name(OTHER, d), "c1") for own in names]
    examples, columns = (
        list(map(Example, own, compute_signatures([column_of(f, _rows(d), d) for f in draws])))
        for own in (names, other_names)
    )
    return Examples.of(likeness(columns, examples, names), np.eye(len(draws), dtype=bool))


def _rows(d: Dice) -> int:
    return int(2 ** d.uniform(2, 10))
