"""The names that a table's columns have in a subject.

Examples vote through their alignments. Those most like the table count most, so where a column has
had several names it gets the one that it had in tables of the same layout. Each alignment is then
scored again in the light of that vote, and the examples vote once more.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from attrudf.confidence import SUGGESTED
from attrudf.matching.reranker import soft_assignment
from attrudf.models import Features, Model, sigmoid
from attrudf.signature import Array
from attrudf.subjects.alignment import (
    LARGEST_LOGIT,
    ROUNDS,
    Alignment,
    best_assignment,
    logit,
    predict,
    rescored,
)

_UNPAIRED = -3  # the logit of getting no name: a poor pair is often right if it is the last left
_HOPELESS = -6  # how far below it a pair lies must not move the others


def recover_names(alignments: Sequence[Alignment], model: Model) -> dict[str, tuple[str, float]]:
    """For each column that gets one, its name and the confidence. No name is given twice."""
    names, features = name_features(reconciled(alignments, model))
    rows, columns, chosen = choose_names(features, predict(model["name"], features))
    confidences = sigmoid(predict(model["chosen_name"], chosen))
    is_known = sigmoid(predict(model["known_column"], chosen)) >= SUGGESTED
    return {
        alignments[0].table.names[rows[i]]: (names[columns[i]], float(confidences[i]))
        for i in np.flatnonzero(is_known)
    }


def reconciled(alignments: Sequence[Alignment], model: Model) -> list[Alignment]:
    """After another round, which each starts halfway between its own answer and that of all."""
    votes = predict(model["name"], name_features(alignments)[1])
    return [
        rescored(replace(own, logits=(own.logits + votes[:, places]) / 2), model[ROUNDS[-1]])
        for own, places in zip(alignments, _names(alignments)[1], strict=True)
    ]


def _names(alignments: Sequence[Alignment]) -> tuple[list[str], list[list[int]]]:
    """The subject's names, and for each example the places of its own among them."""
    spellings: dict[str, str] = {}
    keys = [_header_keys(alignment.example.names) for alignment in alignments]
    for alignment, own in zip(alignments, keys, strict=True):
        for key, name in zip(own, alignment.example.names, strict=True):
            spellings.setdefault(key, name)
    place_of = {key: place for place, key in enumerate(spellings)}
    return list(spellings.values()), [[place_of[key] for key in own] for own in keys]


def name_features(alignments: Sequence[Alignment]) -> tuple[list[str], Features]:
    """The subject's names, and features with a row for each column and a column for each name."""
    table, (names, all_places) = alignments[0].table, _names(alignments)
    chances, logits = np.zeros((2, len(alignments), len(table.names), len(names)), np.float32)
    has, lacks_values = np.zeros((2, len(alignments), 1, len(names)), bool)
    for i, (alignment, places) in enumerate(zip(alignments, all_places, strict=True)):
        chances[i][:, places], logits[i][:, places] = alignment.chances, alignment.logits
        has[i][:, places], lacks_values[i][:, places] = True, ~alignment.example.filled
    layout_scores = np.array([alignment.layout_score for alignment in alignments])
    weights = np.exp(layout_scores - np.logaddexp.reduce(layout_scores))
    uses, is_empty = has.sum(axis=0), ~table.filled[:, None]
    return names, {
        "vote": logit(np.tensordot(weights, chances, 1)),
        "mean_chance": logit(chances.sum(axis=0) / uses),
        "best_logit": np.where(has, logits, -LARGEST_LOGIT).max(axis=0),
        "mean_logit": logits.sum(axis=0) / uses,
        "in_examples": uses / len(alignments),
        "in_like_layouts": np.tensordot(weights, has, 1),
        "is_empty": is_empty,
        "empty_in_examples": is_empty * lacks_values.sum(axis=0) / uses,
        "width_gap": np.sqrt(np.abs(np.log(has.sum(axis=2) / len(table.names))).min()),
    }


def choose_names(features: Features, logits: Array) -> tuple[Array, Array, Features]:
    """The best assignment of names to columns, and the features of each of its pairs."""
    chances = soft_assignment(logits, unmatched=_UNPAIRED)
    rows, columns = best_assignment(logits.clip(_HOPELESS))
    chosen = {
        "logit": logits[rows, columns],
        "chance": logit(chances[rows, columns]),
        "best_logit": features["best_logit"][rows, columns],
        "best_of_any_name": features["best_logit"].max(axis=1)[rows],
        "chance_of_any_name": logit(chances.sum(axis=1).clip(max=1))[rows],
        "names_alike": np.log1p(sigmoid(features["best_logit"]).sum(axis=1))[rows],
        "in_like_layouts": features["in_like_layouts"][0, columns],
        "width_gap": features["width_gap"],
        "mean_confidence": sigmoid(logits[rows, columns]).mean(),
        "is_empty": features["is_empty"][rows, 0],
    }
    return rows, columns, chosen


def plain_header(name: str) -> str:
    """Without case or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def _header_keys(names: Sequence[str]) -> list[str]:
    """The same for 'Last Update' and 'last_update', unless one table has both."""
    keys = [plain_header(name) for name in names]
    uses = Counter(keys)
    return [
        key if key and uses[key] == 1 else f" {name}" for key, name in zip(keys, names, strict=True)
    ]
