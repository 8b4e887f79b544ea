"""Why a pair matches, in a line."""

import math

from attrudf.matching.pairs import PairScores
from attrudf.semantic_types import TYPES

_ALIKE_NAME, _RELATED_NAME = 0.7, 0.4
_ALIKE_RANKS, _ALIKE_SHAPES, _ALIKE_TRIGRAMS = 0.4, 0.35, 0.45
_WORTH_A_MENTION = 0.05  # of the values
_MANY_WORDS = 0.4
_FEW_VALUES = 10
_MOSTLY = 0.5

ACCEPTED = "accepted"


def evidence(pairs: PairScores, row: int, column: int) -> str:
    pair = {name: float(feature[row, column]) for name, feature in pairs.features.items()}
    reasons = _of_names(pair) + _of_types(pair) + (_of_values(pair) if pair["least_filled"] else [])
    if not reasons:
        reasons.append("same kind of type" if pair["same_family"] else "little in common")
    if not pair["least_filled"]:
        reasons.append("no values to compare")
    elif (count := round(math.expm1(pair["least_count"]))) < _FEW_VALUES:
        reasons.append(f"only {count} value{'s' * (count > 1)} to go by")
    elif pair["withheld"] > _MOSTLY:
        reasons.append("rare values withheld")
    return "; ".join(reasons)


def _of_names(pair: dict[str, float]) -> list[str]:
    if pair["same_name"]:
        return ["same name"]
    if pair["same_words"]:
        return ["names mean the same"]
    if pair["name"] > _ALIKE_NAME:
        return ["similar name"]
    if pair["table_word"] > _RELATED_NAME:
        return ["named after the table"]
    return ["related name"] if pair["name"] > _RELATED_NAME else []


def _of_types(pair: dict[str, float]) -> list[str]:
    semantic_type = TYPES[int(pair["type"])]
    if pair["same_type"] > _MOSTLY:
        return [f"both of type {semantic_type}"]
    if pair["holds_asked_type"] > _MOSTLY and not pair["least_filled"]:
        return [f"values of type {semantic_type}, as the name asks"]
    return []


def _of_values(pair: dict[str, float]) -> list[str]:
    reasons = []
    are_dates, are_codes = pair["least_dates"] > _MOSTLY, pair["least_quantities"] > _MOSTLY
    if pair["values_contained"] > _WORTH_A_MENTION:
        compared = "frequent values" if pair["withheld"] else "values"
        reasons.append(f"{pair['values_contained']:.0%} of {compared} shared")
    elif pair["words_touching"] > _MANY_WORDS and not are_dates:
        reasons.append("words in common")
    if pair["has_numbers"] and pair["rank_gap"] < _ALIKE_RANKS and not are_codes:
        reasons.append(f"similar range of {'dates' if are_dates else 'numbers'}")
    elif pair["shapes"] < _ALIKE_SHAPES:
        reasons.append("same format")
    elif pair["trigrams"] < _ALIKE_TRIGRAMS:
        reasons.append("similar text")
    return reasons
