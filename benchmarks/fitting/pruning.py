"""The last step of every fit."""

import numpy as np

from attrudf.matching.network import Network
from attrudf.signature import Array

_NEGLIGIBLE = 1e-12


def pruned_network(hidden: Array, output: Array) -> Network:
    """Without the weights, and the whole units, that weight decay has brought to almost nothing.

    They change no result, and cost time: processors are slow at subnormal numbers.
    """
    hidden, output = (
        np.where(np.abs(layer) < _NEGLIGIBLE, 0, layer).astype(np.float32)
        for layer in (hidden, output)
    )
    is_used = hidden.any(axis=1) & (output[0, :-1] != 0)
    return Network((hidden[is_used], output[:, np.append(is_used, True)]))
