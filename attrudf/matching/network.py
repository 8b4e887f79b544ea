"""The fitted networks, made by benchmarks/fitting, and what goes into and comes out of them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files
from itertools import count, takewhile

import numpy as np

from attrudf.signature import Array

Features = dict[str, Array]

_LOGIT_DIGITS = 3  # coarser than rounding errors, so that results repeat and equal pairs tie
_CASES_AT_A_TIME = 2048  # so that the hidden layer stays in the processor's cache
_MOST_CERTAIN = 12.0


@dataclass(frozen=True)
class Network:
    """A perceptron with ReLU between its layers. A layer's last column holds its biases."""

    layers: tuple[Array, ...]

    def logits(self, features: Array) -> Array:
        """The first axis of `features` runs over the features."""
        inputs = features.reshape(len(features), -1).astype(np.float32, copy=False)
        starts = range(0, max(inputs.shape[1], 1), _CASES_AT_A_TIME)
        outputs = [self._forward(inputs[:, i : i + _CASES_AT_A_TIME]) for i in starts]
        return np.concatenate(outputs, axis=1).reshape(features.shape[1:])

    def _forward(self, signal: Array) -> Array:
        for depth, layer in enumerate(self.layers):
            signal = layer[:, :-1] @ (np.maximum(signal, 0, out=signal) if depth else signal)
            signal += layer[:, -1:]
        return signal


@dataclass(frozen=True)
class Model:
    pair: Network  # two columns alone
    table: Network  # a pair among the other columns of its two tables
    review: Network  # the same again, knowing what `table` made of the others
    calibration: Network  # from the logit of `review` to one that holds on real tables
    link: Network  # two columns alone that may be from anywhere in a catalog
    crowd: Network  # such a pair among its rivals in the catalog
    rough: Network  # a quick estimate of `link`

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Model":
        def network(name: str) -> Network:
            keys = takewhile(arrays.__contains__, (f"{name}{depth}" for depth in count()))
            return Network(tuple(arrays[key] for key in keys))

        return cls(*(network(field.name) for field in fields(cls)))

    def arrays(self) -> dict[str, Array]:
        return {
            f"{name}{depth}": layer
            for name, network in vars(self).items()
            for depth, layer in enumerate(network.layers)
        }


@cache
def shipped_model() -> Model:
    with files("attrudf.matching").joinpath("data/weights.npz").open("rb") as file:
        return Model.from_arrays(np.load(file))


def both(name: str, some: Array, others: Array) -> Features:
    """A figure of each side as two features of the pair, the same whichever side is which."""
    return {f"least_{name}": np.minimum(some, others), f"most_{name}": np.maximum(some, others)}


def stacked(features: list[Array]) -> Array:
    """A network's input, from features that broadcast to one shape."""
    result = np.empty((len(features), *np.broadcast_shapes(*map(np.shape, features))), np.float32)
    for place, feature in enumerate(features):  # by index, since features may be single numbers
        result[place] = feature
    return result


def sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(-logits.clip(-40, 40)))


def to_confidences(logits: Array) -> Array:
    """Below 1, which is kept for a decision, and with enough digits to rank the unlikely."""
    rounded = np.round(logits.astype(float), _LOGIT_DIGITS).clip(max=_MOST_CERTAIN)
    return np.round(sigmoid(rounded), 9)
