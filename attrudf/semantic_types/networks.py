"""The probability of each type. One network reads values, one names, and a third weighs both."""

import zlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from attrudf.models import Model, shipped_model
from attrudf.semantic_types.built_in import TYPES
from attrudf.semantic_types.name_features import feature_names, name_features
from attrudf.semantic_types.value_features import ValueFeatures, value_features
from attrudf.semantic_types.word_lists import shipped_lists
from attrudf.signature import Array, Signature

MODEL = "semantic_types"
# Real columns are harder than generated ones. This changes confidences, and not their order.
_TEMPERATURE = 1.25
_LEAST_LOG = -14  # no network is surer than this that a type is wrong


@cache
def model_checksum() -> int:
    """Types that were stored under another checksum are out of date."""
    weights, cues = files("attrudf.models") / f"{MODEL}.npz", files(__package__) / "cues.txt"
    return zlib.crc32(weights.read_bytes() + cues.read_bytes())


def types_of_values(signatures: Sequence[Signature]) -> Array:
    """A row for each signature, with the probability of each of TYPES. No values are `other`."""
    if not signatures:
        return np.zeros((0, len(TYPES)), np.float32)
    features = value_features(signatures, shipped_lists())
    found = np.exp(logs_of_values(features, shipped_model(MODEL)))
    found[[not own.has_tallies for own in signatures]] = np.eye(len(TYPES))[0]
    return found


def types_of_names(names: Sequence[str], tables: Sequence[str]) -> Array:
    """A row for each column's name, with the probability of each of TYPES."""
    return np.exp(logs_of_names(name_features(names, tables), shipped_model(MODEL)))


def logs_of_values(features: ValueFeatures, model: Model) -> Array:
    return log_softmax(model["values"].outputs(features.names(), features.matrix()))


def logs_of_names(features: Array, model: Model) -> Array:
    return log_softmax(model["names"].outputs(feature_names(), features))


def weighed(by_values: Array, by_names: Array, widths: Sequence[int], model: Model) -> Array:
    """The probabilities of the columns of some tables, of which `widths` has the sizes."""
    start, inputs = weighing_inputs(by_values, by_names, widths, model)
    return np.exp(log_softmax((start + model["both"].outputs(TYPES, inputs)) / _TEMPERATURE))


def weighing_inputs(
    by_values: Array, by_names: Array, widths: Sequence[int], model: Model
) -> tuple[Array, Array]:
    """The logits if name and values were independent, and what the third network mends them by.

    That includes the other columns: a number between a city and a country is a postal code.
    """
    by_values, by_names = by_values.clip(_LEAST_LOG), by_names.clip(_LEAST_LOG)
    prior = logs_of_names(name_features([""], [""]), model)
    start = log_softmax(by_values + by_names - prior)
    alone = np.exp(start)
    sizes = np.array([width for width in widths if width])
    firsts = sizes.cumsum() - sizes
    before, after = np.roll(alone, 1, axis=0), np.roll(alone, -1, axis=0)
    before[firsts] = after[firsts + sizes - 1] = 0
    elsewhere = np.add.reduceat(alone, firsts).repeat(sizes, axis=0) - alone
    logs = by_values / _LEAST_LOG, by_names / _LEAST_LOG
    blocks = *logs, np.exp(by_values), np.exp(by_names), before, after, elsewhere.clip(0, 1)
    return start, np.concatenate(blocks, axis=1)


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
