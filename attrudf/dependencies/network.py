"""The fitted models: features in, log odds out."""

from collections.abc import Mapping, Sequence

import numpy as np

from attrudf.signature import Array

_WEIGHTS = {
    "key": {"": -1, "is_first": 3, "rivals": -1, "says_key": 1, "has_nulls": -2},
    "single": {
        **{"": -2, "parent_key": 2, "coverage": 2, "narrowness": -1, "surprise": 0.7},
        **{"name_of_either": 4, "child_is_serial": -6, "orphan_values": -6, "doubt": -2},
        **{"name_says_measure": -3, "child_is_few": -3},
    },
    "composite": {"": -4, "sparseness": 1, "orphan_rows": -8, "doubt": -2, "parent_key": 2},
}


def log_odds(model: str, rows: Sequence[Mapping[str, float]]) -> Array:
    weights = _WEIGHTS[model]
    return np.array([sum(w * row.get(name, 1) for name, w in weights.items()) for row in rows])


def probabilities(model: str, rows: Sequence[Mapping[str, float]]) -> list[float]:
    return (1 / (1 + np.exp(-log_odds(model, rows)))).tolist()
