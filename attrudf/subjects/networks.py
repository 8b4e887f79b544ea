"""The small networks of the default method. `python -m benchmarks.subjects.fit` makes them."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from attrudf.matching.network import Features, Network, stacked
from attrudf.signature import Array

WEIGHTS_FILE = "weights.npz"
LARGEST_LOG_ODDS = 12
MOST_EXAMPLES = 4  # that a subject has in fitting; features count no further


@dataclass(frozen=True, eq=False)
class Scorer:
    """A network with one hidden layer, and the names of the features that it was fitted to."""

    features: Array
    network: Network

    def log_odds(self, features: Features) -> Array:
        inputs = stacked([features[name] for name in self.features])
        return self.network.logits(inputs).clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)


Scorers = dict[str, Scorer]


@cache
def shipped_scorers() -> Scorers:
    with files("attrudf.subjects").joinpath(WEIGHTS_FILE).open("rb") as file, np.load(file) as kept:
        return {
            name: Scorer(kept[name], Network((kept[f"{name}.0"], kept[f"{name}.1"])))
            for name in kept
            if "." not in name
        }


def save_scorers(scorers: Scorers) -> None:
    arrays = {name: scorer.features for name, scorer in scorers.items()}
    for name, scorer in scorers.items():
        arrays |= {f"{name}.{depth}": layer for depth, layer in enumerate(scorer.network.layers)}
    np.savez_compressed(Path(__file__).with_name(WEIGHTS_FILE), allow_pickle=False, **arrays)


def to_log_odds(probability: Array) -> Array:
    return np.log((probability + 1e-3) / (1 + 1e-3 - probability))
