"""Each column's type, whether it is personal, and why."""

from collections.abc import Sequence

import numpy as np

from attrudf.models import shipped_model
from attrudf.semantic_types.built_in import OTHER, PERSONAL, TYPES
from attrudf.semantic_types.evidence import personal_details, why_no_type, why_values_fit
from attrudf.semantic_types.name_features import asked_for, name_features
from attrudf.semantic_types.networks import MODEL, logs_of_names, logs_of_values, weighed
from attrudf.semantic_types.value_features import ValueFeatures, value_features
from attrudf.semantic_types.word_lists import shipped_lists
from attrudf.signature import Array, Signature
from attrudf.signature.texts import MAX_VALUE_BYTES
from attrudf.tables import Classification, TableProfile

_IS_PERSONAL = np.isin(TYPES, list(PERSONAL))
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
    features = value_features([own.signature for own in columns], shipped_lists())
    names = name_features([own.column.name for own in columns], [c.table.name for c in columns])
    by_values, by_names = logs_of_values(features, model), logs_of_names(names, model)
    both = weighed(by_values, by_names, [len(own.columns) for own in profiles], model)
    is_guess = _unfounded(features, names)
    both[:, TYPES.index(OTHER)] += (both * is_guess).sum(axis=1)
    both[is_guess] = 0
    # A column of first or last names is personal, even if neither is likelier than `other`.
    is_personal = both @ _IS_PERSONAL > 0.5
    best = (both * (is_personal[:, None] == _IS_PERSONAL)).argmax(axis=1)
    rows = zip(columns, best.tolist(), both, np.exp(by_values), np.exp(by_names), strict=True)
    return [
        _explained(own.signature, features, place, *rest) for place, (own, *rest) in enumerate(rows)
    ]


def _unfounded(features: ValueFeatures, names: Array) -> Array:
    """For each column, the personal types that only its name could show, and does not."""
    is_asked = asked_for(names)
    is_hinted = is_asked | asked_for(names, "weak head") | asked_for(names, "elsewhere")
    is_empty, is_bare = ~features.has_values[:, None], features.are_bare_numbers()[:, None]
    return _IS_PERSONAL & ((is_empty & ~is_asked) | (is_bare & ~is_hinted))


def _explained(
    signature: Signature,
    features: ValueFeatures,
    place: int,
    best: int,
    both: Array,
    by_values: Array,
    by_name: Array,
) -> Classification:
    semantic_type = TYPES[best]
    if not features.has_values[place]:
        reasons = ["its values were withheld" if signature.is_withheld else "no values"]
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
    details = [] if semantic_type in PERSONAL else personal_details(signature)
    if semantic_type not in PERSONAL and signature.longest >= MAX_VALUE_BYTES:
        reasons.append(f"only the first {MAX_VALUE_BYTES:,} bytes of a value were read")
    return Classification(
        semantic_type=semantic_type,
        confidence=rounded(both[best]),
        is_personal=semantic_type in PERSONAL or bool(details),
        evidence="; ".join(details + reasons),
    )


def rounded(confidence: float) -> float:
    return min(round(float(confidence), 2), _SUREST)
