"""Fits the model of semantic types. It learns from no corpus."""

import random
from pathlib import Path

import numpy as np

from attrudf.models import Model
from attrudf.semantic_types.built_in import TYPES
from attrudf.semantic_types.name_features import feature_names, name_features
from attrudf.semantic_types.networks import log_softmax, logs_of_names, weighing_inputs
from attrudf.semantic_types.value_features import value_features
from attrudf.semantic_types.word_lists import shipped_lists
from attrudf.signature import Array
from training.semantic_types.examples import Example, examples, with_fewer_values, without_names
from training.semantic_types.learnt import fit_learnt
from training.semantic_types.perceptron import dropped, fit_classes

# Hashed spellings tell the generators apart too well, so more of them are dropped.
_DROPOUT = {"trigrams": 0.5, "shapes": 0.3, "features": 0.25, "lengths": 0.25}
_USUAL_DROPOUT = 0.1


def fit(corpus: Path | None) -> Model:
    rng = random.Random(0)
    model = fit_types([with_fewer_values(own, rng) for own in examples()])
    return {**model, "learnt": fit_learnt()}


def fit_types(tables: list[Example]) -> Model:
    rng = random.Random(0)
    targets = np.eye(len(TYPES), dtype=np.float32)[
        [TYPES.index(t) for e in tables for t in e.types]
    ]
    parts = [value_features(own.signatures, shipped_lists()) for own in tables]
    values = np.concatenate([part.matrix() for part in parts])
    dropout = np.concatenate(
        [
            [_DROPOUT.get(name, _USUAL_DROPOUT)] * own.shape[1]
            for name, own in parts[0].blocks.items()
        ]
    )
    model = {
        "values": fit_classes(
            parts[0].names(), values, targets, width=128, epochs=20, decay=0.05, dropout=dropout
        )
    }

    # Each table serves twice: with its names, and without.
    named = _names(tables), _names([without_names(own, rng) for own in tables])
    names, targets = np.concatenate(named), np.tile(targets, (2, 1))
    model["names"] = fit_classes(feature_names(), names, targets, width=96, epochs=6, decay=0.05)

    # Dropped inputs make the first network err about as it does on columns unlike these.
    centre, noise = values.mean(axis=0), np.random.default_rng(0)
    blurred = (dropped(values - centre, dropout, noise) + centre for _ in named)
    by_values = np.concatenate([model["values"].outputs(parts[0].names(), own) for own in blurred])
    widths = [len(own.types) for own in tables] * 2
    start, inputs = weighing_inputs(
        log_softmax(by_values), logs_of_names(names, model), widths, model
    )
    model["both"] = fit_classes(
        TYPES, inputs, targets, width=48, epochs=5, decay=0.5, dropout=0.15, start=start
    )
    return model


def _names(tables: list[Example]) -> Array:
    names = [name for own in tables for name in own.column_names]
    return name_features(names, [own.name for own in tables for _ in own.types])
