"""The second stage of matching: each pair, scored again among its rivals.

A rival of a pair is another pair with one of the same columns.
"""

import numpy as np

from attrudf.matching.pairs import PairScores
from attrudf.models import Features, sigmoid
from attrudf.signature import Array

CERTAIN = 10.0  # as a logit

_BALANCING_ROUNDS = 12
# The calibration of two tables' pairs, in logits. docs/training.md says how it was chosen.
_SHARPNESS, _UNMATCHED = 1.5, -4.5  # below the second, a column is better left without a match
_WEIGHT_OF_PLAIN, _USUAL_PLAIN, _WEIGHT_OF_TYPE, _WEIGHT_OF_LEAD = 3.0, 0.8, 3.0, 0.3
_RELATED_SHARE, _RELATED_LOGIT = 0.4, -1.0  # tables are related if their other pairs reach these
_COST_OF_FEW, _COST_OF_CONFLICT = 8.0, 5.0
_MOST_GAIN, _MOST_LOSS, _CLEAR_LEAD = 3.5, 0.7, 0.5
_HIGHEST_FLOOR, _SLOPE_OF_SUGGESTED = 2.0, 0.5
_UNLIKE_NAME = 0.3

SEARCH_RIVALS = 24  # only the best candidates count, so a shortlist gives the same confidences
_NO_RIVAL = -8.0  # as a logit
_PASSED_ON_IN_SEARCH = (
    "values_contained", "values_covered", "least_count", "least_distinct", "least_integers",
    "least_dates", "least_known_name", "name", "table_word", "withheld", "same_type",
)  # fmt: skip


def rerank_tables(pairs: PairScores) -> Array:
    """The final logit of each pair of two tables' columns."""
    alone = _adjusted(pairs)
    chances = soft_assignment(alone, _SHARPNESS, _UNMATCHED)
    lead = alone - np.maximum(*(_best_rivals(alone, -CERTAIN, axis) for axis in (0, 1)))
    logits = np.log((chances + 1e-5) / (1 - chances + 1e-3)) + _WEIGHT_OF_LEAD * lead.clip(-3, 3)
    # Where an export withholds values, even the pairs of related tables score poorly.
    logits -= _doubt_of_tables(alone, chances) * (1 - pairs.features["withheld"].max())
    # A good pair with no better rival is not lost just because little else of two tables matches.
    least = np.minimum(alone - _MOST_LOSS, _HIGHEST_FLOOR)
    np.maximum(logits, least, out=logits, where=lead > _CLEAR_LEAD)
    # A pair that is poor by both its names and its values is no match just for having no rival.
    has_both = pairs.features["least_known_name"] * pairs.features["least_filled"] > 0
    np.minimum(logits, alone + _MOST_GAIN, out=logits, where=has_both)
    return np.minimum(logits, _SLOPE_OF_SUGGESTED * logits)


def _adjusted(pairs: PairScores) -> Array:
    """The network's logits, mended where real tables differ from those that it was fitted to."""
    given, logits = pairs.features, pairs.logits.clip(-1.4 * CERTAIN, CERTAIN)
    named, filled = given["least_known_name"], given["least_filled"]
    # A like name or shared texts count for more than a likeness of looks.
    texts = given["least_texts"] + given["least_quantities"]  # the second has codes, as NY-010
    plain = np.maximum(given["name"], given["values_contained"] * texts)
    logits += _WEIGHT_OF_PLAIN * named * (plain - _USUAL_PLAIN)
    # A phone number is no national id, however alike their digits are.
    logits -= _COST_OF_CONFLICT * given["asks_other_type"] * (1 - plain).clip(0)
    # Between nameless values and an empty column, the type that it asks for is all there is.
    logits += _WEIGHT_OF_TYPE * (1 - named) * (1 - filled) * given["holds_asked_type"]
    # Pairs with no values and unlike names must not outweigh a real rival by their number.
    is_blank = (filled == 0) & (given["name"] < _UNLIKE_NAME)
    blanks = np.maximum(is_blank.sum(axis=0), is_blank.sum(axis=1, keepdims=True))
    return logits - is_blank * np.log(blanks.clip(1), dtype=np.float32)


def _doubt_of_tables(logits: Array, chances: Array) -> Array:
    """What each pair loses if few of the other pairs match well."""
    good = chances * sigmoid(logits - _RELATED_LOGIT)
    return _COST_OF_FEW * (_RELATED_SHARE - (good.sum() - good) / min(logits.shape)).clip(0)


def _best_rivals(scores: Array, floor: float, axis: int) -> Array:
    """For each entry, the best of the others along an axis, and at least `floor`."""
    lines = np.arange(scores.shape[1 - axis])
    best = (lines, scores.argmax(axis=1)) if axis else (scores.argmax(axis=0), lines)
    rivals = scores.copy()
    rivals[best] = floor
    runners_up = rivals.max(axis=axis)
    rivals[:] = scores.max(axis=axis, keepdims=True, initial=floor)
    rivals[best] = runners_up
    return rivals


def soft_assignment(logits: Array, sharpness: float = 1, unmatched: float = 0) -> Array:
    """The chance of each pair if a column has one match at most, by Sinkhorn's balancing.

    `unmatched` is the logit of leaving a column without a match.
    """
    odds = np.exp(sharpness * (logits.astype(float) - unmatched))
    rows, columns = (1 / np.sqrt(1 + odds.sum(axis=axis)) for axis in (1, 0))
    for _ in range(_BALANCING_ROUNDS):  # both sides at once, so that neither is favoured
        rows, columns = np.sqrt(rows / (1 + odds @ columns)), np.sqrt(columns / (1 + rows @ odds))
    return (odds * rows[:, None] * columns).clip(max=1).astype(np.float32)


def search_rivals(logits: Array) -> Array:
    """The indexes of the candidates that count as rivals in a search."""
    return np.argsort(-logits, kind="stable")[:SEARCH_RIVALS]


def search_features(pairs: PairScores, tables: Array, is_sibling: Array) -> Features:
    """How each candidate of a search stands among the others.

    `pairs` has one row. `tables` numbers the candidates' tables, and `is_sibling` marks those in
    the table of the column that is looked up.
    """
    logits = pairs.logits[0].clip(2 * _NO_RIVAL, CERTAIN)
    best = search_rivals(logits)
    is_rival = best[:, None] != np.arange(len(logits))
    rivals = np.where(is_rival, logits[best, None], 2 * _NO_RIVAL).astype(np.float32)
    # Of candidates that tie for the last place, any may be the rival, so its table is ignored.
    is_above_last = rivals > (logits[best[-1]] if len(best) == SEARCH_RIVALS else _NO_RIVAL)
    in_its_table = np.where(is_above_last & (tables[best, None] == tables), rivals, _NO_RIVAL)
    return {
        "logit": logits,
        "lead": logits - rivals.max(axis=0, initial=_NO_RIVAL),
        "lead_in_its_table": logits - in_its_table.max(axis=0, initial=_NO_RIVAL),
        "likely_rivals": np.log1p(sigmoid(rivals).sum(axis=0)),
        "close_rivals": np.log1p(sigmoid(rivals - logits + 1).sum(axis=0)),
        "is_sibling": is_sibling,
        **{name: pairs.features[name][0] for name in _PASSED_ON_IN_SEARCH},
    }
