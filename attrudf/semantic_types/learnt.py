"""Types of the user's own, each known by the signatures of a few columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from attrudf.confidence import SUGGESTED
from attrudf.models import Features, shipped_model, sigmoid
from attrudf.semantic_types.built_in import OTHER
from attrudf.semantic_types.classify import classify, rounded
from attrudf.semantic_types.evidence import personal_details
from attrudf.semantic_types.name_features import is_named_for, telling_words
from attrudf.semantic_types.networks import MODEL
from attrudf.semantic_types.value_features import prefix_letters, value_features
from attrudf.semantic_types.word_lists import shipped_lists
from attrudf.signature import Array, Form, Signature
from attrudf.signature.model import TALLIES
from attrudf.tables import Classification, ColumnProfile, TableProfile

_NEARLY_ALL = 0.8
_OF_A_SERIES = 0.8  # the least confidence for codes with the prefix and the form of an example


class Example(NamedTuple):
    name: str  # of the column
    signature: Signature


class LearntType(NamedTuple):
    name: str
    is_personal: bool
    examples: tuple[Example, ...]
    own_columns: frozenset[tuple[str, str]] = frozenset()  # the examples' table and column ids


def classify_with(
    profiles: Sequence[TableProfile], learnt: Sequence[LearntType]
) -> list[list[Classification]]:
    pairs = zip(profiles, classify(profiles), strict=True)
    return [_with_learnt_types(profile.columns, found, learnt) for profile, found in pairs]


def _with_learnt_types(
    columns: Sequence[ColumnProfile], found: Sequence[Classification], learnt: Sequence[LearntType]
) -> list[Classification]:
    """A learnt type replaces a built-in one, unless the column is named for the built-in one."""
    if not (columns and learnt):
        return list(found)
    candidates = [Example(own.column.name, own.signature) for own in columns]
    examples = [(kind, own) for kind in learnt for own in kind.examples]
    features = likeness(candidates, [own for _, own in examples], [k.name for k, _ in examples])
    confidences = sigmoid(shipped_model(MODEL)["learnt"].logits(features))
    prefixes = [prefix_letters(own.signature) for _, own in examples]
    found_prefixes = [prefix_letters(own.signature) for own in candidates]
    is_series = np.array([[bool(a) and a == b for b in prefixes] for a in found_prefixes])
    is_series &= np.minimum(features["same_shapes"], features["same_lengths"]) >= _NEARLY_ALL
    confidences = np.maximum(confidences, _OF_A_SERIES * is_series)
    result = []
    for place, (column, built_in) in enumerate(zip(columns, found, strict=True)):
        best = int(confidences[place].argmax())
        kind, confidence = examples[best][0], confidences[place, best]
        pair = {name: own[place, best] for name, own in features.items()}
        # That one column has no phone numbers says little of others that are merely spelt alike.
        hides_personal = kind.name == OTHER and built_in.is_personal and not _reasons(pair)[1:]
        if taught := [k for k in learnt if (column.table.id, column.column.id) in k.own_columns]:
            kind, confidence, reasons = taught[0], 1, ["you gave it as an example"]
        elif (
            confidence >= SUGGESTED
            and column.signature.has_tallies
            and not hides_personal
            and not is_named_for(column.column.name, built_in.semantic_type)
        ):
            reasons = _reasons(pair)
        else:
            result.append(built_in)
            continue
        name, signature = column.column.name, column.signature
        details = [] if kind.is_personal else personal_details(signature, name, is_learnt=True)
        is_personal, evidence = kind.is_personal or bool(details), "; ".join(details + reasons)
        result.append(Classification(kind.name, rounded(confidence), is_personal, evidence))
    return result


def _reasons(pair: dict[str, float]) -> list[str]:
    reasons = {
        "spelt like your examples": True,
        "shares values with them": pair["shared_values"] > 0.1,
        "named like them": pair["same_words"] > 0,
    }
    return [reason for reason, holds in reasons.items() if holds]


def likeness(
    columns: Sequence[Example], examples: Sequence[Example], type_names: Sequence[str]
) -> Features:
    """Each feature has a row for each column, and a column for each example."""
    signatures = [own.signature for own in (*columns, *examples)]
    blocks = value_features(signatures, shipped_lists()).blocks
    forms = np.array([own.tallies[TALLIES["forms"]] / max(own.count, 1) for own in signatures])

    def sides(block: Array) -> tuple[Array, Array]:
        return block[: len(columns), None], block[None, len(columns) :]

    features = {}
    for name in "shapes", "lengths", "word_counts", "forms":
        features[f"same_{name}"] = np.minimum(*sides(blocks[name])).sum(axis=2)
    for name in "features", "listed_values", "checks", "summary", "ranges", "numbers":
        gaps = np.abs(np.subtract(*sides(blocks[name])))
        features[f"{name}_differ"] = np.log1p(gaps.sum(axis=2))
        features[f"{name}_differ_most"] = gaps.max(axis=2)
    # What nearly every value has, such as the letters of a prefix, the other column must have too.
    for name, shares in ("characters", blocks["features"] ** 2), ("trigrams", blocks["trigrams"]):
        own, other = sides(shares)
        for side, (one, two) in {"column": (own, other), "example": (other, own)}.items():
            is_fixed = one >= _NEARLY_ALL
            features[f"{name}_fixed_in_{side}"] = np.log1p(is_fixed.sum(axis=2))
            features[f"{name}_only_in_{side}"] = np.log1p((is_fixed * (1 - two) ** 2).sum(axis=2))
    summaries = {
        "is_number": forms[:, Form.INTEGER] + forms[:, Form.DECIMAL],
        "length": blocks["summary"][:, 0],
        "one_length": blocks["summary"][:, 2],
        "rows": blocks["counts"][:, 0],
        "distinct": blocks["counts"][:, 1],
    }
    for name, summary in summaries.items():
        features[f"column_{name}"], features[f"example_{name}"] = sides(summary)
    words = [telling_words(own.name) for own in columns]
    wanted = [
        telling_words(own.name) | telling_words(name)
        for own, name in zip(examples, type_names, strict=True)
    ]
    features["same_words"] = np.array(
        [[len(a & b) / max(len(a), 1) for b in wanted] for a in words]
    )
    features["shared_values"] = np.array(
        [[_shared(a.signature, b.signature) for b in examples] for a in columns]
    )
    return dict(zip(features, np.broadcast_arrays(*features.values()), strict=True))


def _shared(column: Signature, example: Signature) -> float:
    """The share of the column's values that the example has, as far as both sketches reach."""
    keys, known = column.values.keys, example.values.keys
    if not len(known):
        return 0
    if example.values.coverage < 1:
        keys = keys[keys <= known[-1]]
    return np.count_nonzero(known.take(known.searchsorted(keys), mode="clip") == keys) / (
        len(keys) + 1
    )
