"""Why a pair matches, in a line."""

import math

from attrudf.matching.pairs import Pairs

_ALIKE_NAME, _RELATED_NAME = 0.7, 0.4
_ALIKE_RANKS, _ALIKE_SHAPES, _ALIKE_TRIGRAMS = 0.4, 0.35, 0.45
_WORTH_A_MENTION = 0.05  # of the values
_MANY_WORDS = 0.4
_FEW_VALUES = 10

ACCEPTED = "accepted"


def evidence(pairs: Pairs, row: int, column: int) -> str:
    cue = {name: float(cues[row, column]) for name, cues in pairs.cues.items()}
    reasons = _of_names(cue) + (_of_values(cue) if cue["least_filled"] else [])
    if not reasons:
        reasons.append("same kind of type" if cue["same_family"] else "little in common")
    if not cue["least_filled"]:
        reasons.append("no values to compare")
    elif (count := round(math.expm1(cue["least_count"]))) < _FEW_VALUES:
        reasons.append(f"only {count} value{'s' * (count > 1)} to go by")
    return "; ".join(reasons)


def _of_names(cue: dict[str, float]) -> list[str]:
    if cue["same_name"]:
        return ["same name"]
    if cue["name"] > _ALIKE_NAME:
        return ["similar name"]
    if cue["table_word"] > _RELATED_NAME:
        return ["named after the table"]
    return ["related name"] if cue["name"] > _RELATED_NAME else []


def _of_values(cue: dict[str, float]) -> list[str]:
    reasons = []
    are_dates, are_codes = cue["least_dates"] > 0.5, cue["least_quantities"] > 0.5
    if cue["values_contained"] > _WORTH_A_MENTION:
        reasons.append(f"{cue['values_contained']:.0%} of values shared")
    elif cue["words_touching"] > _MANY_WORDS and not are_dates:
        reasons.append("words in common")
    if cue["has_numbers"] and cue["rank_gap"] < _ALIKE_RANKS and not are_codes:
        reasons.append(f"similar range of {'dates' if are_dates else 'numbers'}")
    elif cue["shapes"] < _ALIKE_SHAPES:
        reasons.append("same format")
    elif cue["trigrams"] < _ALIKE_TRIGRAMS:
        reasons.append("similar text")
    return reasons
