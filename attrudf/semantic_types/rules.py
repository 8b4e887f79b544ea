"""What the networks cannot be trusted with: rules that move probability from type to type."""

from collections.abc import Sequence

import numpy as np

from attrudf.semantic_types.built_in import OTHER, PERSONAL, TYPES
from attrudf.semantic_types.evidence import are_cards, are_signed, are_unlike_ssns, rows_passing
from attrudf.semantic_types.name_features import (
    asked_for,
    is_named_for,
    is_named_for_a_thing,
    is_plain_english,
)
from attrudf.semantic_types.value_features import ValueFeatures, prefix_letters
from attrudf.signature import Array, Form, Kind, Signature
from attrudf.signature.checks import NATIONAL_SCHEMES
from attrudf.signature.patterns import FEATURE_NAMES

IS_PERSONAL = np.isin(TYPES, list(PERSONAL))
_TRUST = 0.8  # the share of a type's probability that a rule moves
_TRUST_IN_GROUPING = 0.6  # a phone number has no check digit
_MOST = 0.9  # of the values
_BEYOND_CHANCE = 10  # distinct values, which do not all pass a check digit by luck
_A_POPULATION = 8  # distinct dates; fewer show no spread of ages
_TOLD_BY_SHAPE = "phone", "national_id", "year", "postal_code"  # many codes and counts look so


def corrected(
    both: Array,
    signatures: Sequence[Signature],
    names: Sequence[str],
    features: ValueFeatures,
    name_features: Array,
) -> Array:
    """`both` has a row for each column, with the probability of each of TYPES."""
    is_asked = asked_for(name_features)
    is_hinted = is_asked | asked_for(name_features, "weak head")
    is_hinted |= asked_for(name_features, "elsewhere")

    # Where only the name could show a personal type, it must.
    is_empty, is_bare = ~features.has_values[:, None], features.are_bare_numbers()[:, None]
    is_guess = IS_PERSONAL & ((is_empty & ~is_asked) | (is_bare & ~is_hinted))
    found = both * ~is_guess
    found[:, TYPES.index(OTHER)] += (both * is_guess).sum(axis=1)

    missing = features.blocks["missing"][:, 0].tolist()
    for place in np.flatnonzero(features.has_values).tolist():
        row, signature, name = found[place], signatures[place], names[place]
        best = int(row.argmax())
        if TYPES[best] == OTHER:
            better = _checked_type(signature, name, missing[place])
        elif TYPES[best] == "date" and is_asked[place, TYPES.index("birth_date")]:
            better = "birth_date"  # of children, say
        else:
            better = None if is_hinted[place, best] else _plainer_type(TYPES[best], signature, name)
        if better:
            trust = _TRUST_IN_GROUPING if better == "phone" else _TRUST
            row[TYPES.index(better)] += trust * row[best]
            row[best] *= 1 - trust
    return found


def _checked_type(signature: Signature, name: str, missing: float) -> str | None:
    """Checks tell more than a vague name does, or than padding and placeholders."""
    rows = rows_passing(signature)
    if rows["number"] < _BEYOND_CHANCE or signature.values.distinct < _BEYOND_CHANCE:
        return None
    blank = int(signature.tally("forms")[Form.BLANK])
    most = max(_MOST * (rows["checked"] * (1 - missing) - rows["filler"] - blank), _BEYOND_CHANCE)
    if min(rows["card"], rows["number"]) >= most and are_cards(rows):
        return "card_number"
    if is_named_for_a_thing(name):
        return None
    if max(map(rows.__getitem__, NATIONAL_SCHEMES)) >= most:
        return "national_id"
    if min(rows["ssn"], rows["social_security"]) >= most and not are_unlike_ssns(signature):
        return "national_id"
    if rows["dialled"] < most or any(is_named_for(name, own) for own in ("key", "code", "number")):
        return None
    # Codes seldom have spaces, and no American area code is below 200.
    spaced = signature.tally("features")[FEATURE_NAMES.index(" ")]
    is_domestic = min(rows["leading_zero"], spaced) >= most
    return "phone" if is_domestic or signature.numbers.minimum >= 200 else None


def _plainer_type(semantic_type: str, signature: Signature, name: str) -> str | None:
    """What a column more likely is, given that its name has no hint of `semantic_type`."""
    distinct = signature.values.distinct
    if semantic_type == "birth_date":
        return "date" if distinct < _A_POPULATION or is_plain_english(name) else None
    if semantic_type == "gender":
        return OTHER if distinct < 2 and signature.longest < 2 else None
    if semantic_type == "time_of_day":  # or a duration
        is_on_clock = signature.numbers.minimum >= 0 and signature.numbers.maximum <= 24
        is_timed = signature.tally("forms")[Form.TIME] == signature.numbers.total
        return OTHER if signature.kind == Kind.INTERVAL or (is_timed and not is_on_clock) else None
    if semantic_type == "phone" and are_signed(signature):
        return OTHER
    if semantic_type not in _TOLD_BY_SHAPE:
        return None
    rows = rows_passing(signature)
    if semantic_type == "national_id" and are_unlike_ssns(signature):
        return OTHER
    if semantic_type not in PERSONAL and is_named_for(name, "key"):
        return OTHER
    if semantic_type == "national_id" and distinct >= _BEYOND_CHANCE and prefix_letters(signature):
        return OTHER
    is_international = rows["phone"] > rows["checked"] / 2
    return OTHER if is_named_for_a_thing(name) and not is_international else None
