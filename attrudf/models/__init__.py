"""The fitted models: one file format, one loader, and inference in NumPy alone.

A model is a file `NAME.npz` here, which `make weights` writes. It holds `signature_version` and,
for each of its networks, the arrays `NETWORK.features`, `NETWORK.0`, `NETWORK.1` and so on.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import count, takewhile
from typing import IO

import numpy as np

from attrudf.signature import Array

Features = dict[str, Array]  # by name; the arrays broadcast to one shape

_CASES_AT_A_TIME = 2048  # so that the hidden layer stays in the processor's cache


@dataclass(frozen=True, eq=False)
class Network:
    """A perceptron with ReLU between its layers; with one layer, a logistic regression."""

    features: tuple[str, ...]  # the names of its inputs
    layers: tuple[Array, ...]  # a layer's last column holds its biases

    def logits(self, features: Mapping[str, Array]) -> Array:
        """The log odds of each case. `features` must be exactly those that it was fitted to."""
        self._check(features.keys())
        inputs = stacked([features[name] for name in self.features])
        cases = inputs.reshape(len(inputs), -1)
        starts = range(0, max(cases.shape[1], 1), _CASES_AT_A_TIME)
        outputs = [self._forward(cases[:, i : i + _CASES_AT_A_TIME]) for i in starts]
        return np.concatenate(outputs, axis=1).reshape(inputs.shape[1:])

    def outputs(self, names: Iterable[str], cases: Array) -> Array:
        """Of a network with several outputs, a row for each row of `cases`.

        `names` describe the inputs, a block at a time.
        """
        self._check(names)
        return self._forward(cases.T).T

    def _check(self, names: Iterable[str]) -> None:
        if differing := set(names) ^ set(self.features):
            raise ValueError(
                f"the weights and the code differ in {sorted(differing)}: make weights"
            )

    def _forward(self, signal: Array) -> Array:
        for depth, layer in enumerate(self.layers):
            signal = layer[:, :-1] @ (np.maximum(signal, 0, out=signal) if depth else signal)
            signal += layer[:, -1:]
        return signal


Model = Mapping[str, Network]  # by the network's name


@cache
def shipped_model(name: str) -> Model:
    with files(__name__).joinpath(f"{name}.npz").open("rb") as file:
        return read_model(file)


def read_model(file: IO[bytes]) -> Model:
    with np.load(file) as arrays:
        names = [key.removesuffix(".features") for key in arrays if key.endswith(".features")]

        def network(name: str) -> Network:
            keys = takewhile(arrays.__contains__, (f"{name}.{depth}" for depth in count()))
            return Network(tuple(arrays[f"{name}.features"].tolist()), tuple(map(arrays.get, keys)))

        return {name: network(name) for name in names}


def stacked(features: list[Array]) -> Array:
    """Features that broadcast to one shape, as one array whose first axis runs over them."""
    result = np.empty((len(features), *np.broadcast_shapes(*map(np.shape, features))), np.float32)
    for place, feature in enumerate(features):  # by index, since features may be single numbers
        result[place] = feature
    return result


def sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(-logits.clip(-40, 40)))
