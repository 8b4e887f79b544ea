"""Each column's type, whether it is personal, and why."""

from collections.abc import Sequence

import numpy as np

from attrudf.models import shipped_model
from attrudf.semantic_types.built_in import OTHER, PERSONAL, TYPES
from attrudf.semantic_types.evidence import (
    bytes_searched,
    personal_details,
    why_no_type,
    why_values_fit,
)
from attrudf.semantic_types.name_features import name_features
from attrudf.semantic_types.networks import MODEL, logs_of_names, logs_of_values, weighed
from attrudf.semantic_types.rules import IS_PERSONAL, corrected
from attrudf.semantic_types.value_features import ValueFeatures, value_features
from attrudf.semantic_types.word_lists import shipped_lists
from attrudf.signature import Array
from attrudf.tables import Classification, ColumnProfile, TableProfile

_SUREST = 0.99
_TELLING = 0.15  # a probability that is worth a mention
_TABLES_AT_A_TIME = 50


def classify(profiles: Sequence[TableProfile]) -> list[list[Classification]]:
    """For each table, the built-in type of each column. An import keeps those of its source."""
    found = []
    for start in range(0, len(profiles), _TABLES_AT_A_TIME):
        tables = profiles[start : start + _TABLES_AT_A_TIME]
        rows = iter(_classify(tables) if any(own.columns for own in tables) else ())
        found += [
            [c.type_at_source or row for c, row in zip(own.columns, rows, strict=False)]
            for own in tables
        ]
    return found


def _classify(profiles: Sequence[TableProfile]) -> list[Classification]:
    model, columns = shipped_model(MODEL), [c for own in profiles for c in own.columns]
    signatures, names = [own.signature for own in columns], [own.column.name for own in columns]
    features = value_features(signatures, shipped_lists())
    cues = name_features(names, [own.table.name for own in columns])
    by_values, by_names = logs_of_values(features, model), logs_of_names(cues, model)
    both = weighed(by_values, by_names, [len(own.columns) for own in profiles], model)
    both = corrected(both, signatures, names, features, cues)
    # A column of first or last names is personal, even if neither is likelier than `other`.
    is_personal = both @ IS_PERSONAL > 0.5
    best = (both * (is_personal[:, None] == IS_PERSONAL)).argmax(axis=1)
    rows = zip(columns, best.tolist(), both, np.exp(by_values), np.exp(by_names), strict=True)
    return [_explained(own, features, place, *rest) for place, (own, *rest) in enumerate(rows)]


def _explained(
    column: ColumnProfile,
    features: ValueFeatures,
    place: int,
    best: int,
    both: Array,
    by_values: Array,
    by_name: Array,
) -> Classification:
    semantic_type, signature = TYPES[best], column.signature
    if not features.has_values[place]:
        nothing = "only placeholders" if signature.count else "no values"
        reasons = ["its values were withheld" if signature.is_withheld else nothing]
    elif semantic_type == OTHER:
        reasons = [why_no_type(signature)]
    else:
        reasons = why_values_fit(semantic_type, signature, features, place)
        if not reasons and by_values[best] >= _TELLING:
            reasons = ["the values look like it"]
    if semantic_type != OTHER and by_name[best] >= _TELLING:
        reasons.append("the name says so")
    reasons = reasons or ["it fits the columns beside it"]
    if both[best] < 1 - _TELLING:
        rival = max((i for i in np.argsort(both)[-2:] if i != best), key=both.__getitem__)
        reasons += [f"or else {TYPES[rival]}"] * bool(rival and both[rival] >= _TELLING)
    details = [] if semantic_type in PERSONAL else personal_details(signature, column.column.name)
    if not (semantic_type in PERSONAL or details) and (read := bytes_searched(signature)):
        reasons.append(f"only the first {read:,} bytes of a value were read")
    return Classification(
        semantic_type=semantic_type,
        confidence=rounded(both[best]),
        is_personal=semantic_type in PERSONAL or bool(details),
        evidence="; ".join(details + reasons),
    )


def rounded(confidence: float) -> float:
    return min(round(float(confidence), 2), _SUREST)
