"""The second stage of matching: each pair, scored again among its rivals.

A rival of a pair is another pair with one of the same columns.
"""

import numpy as np

from attrudf.matching.pairs import PairScores
from attrudf.matching.value_features import least_and_most
from attrudf.models import Features, Model, sigmoid
from attrudf.signature import Array

CERTAIN = 10.0  # as a logit

_BALANCING_ROUNDS = 12
# How sharply logits count, and the logit below which a column is better left unmatched.
_ASSIGNMENTS = {
    "strict": (1.5, -1.0),
    "middling": (1.5, -4.0),
    "generous": (1.0, -6.0),
    "sharp": (2.5, -4.0),
}
# Calibration to real tables, related and unrelated. docs/training.md says how these were chosen.
_SHARE_OF_ASSIGNMENT = 0.7
_RELATED_SHARE, _RELATED_LOGIT = 0.4, -1.0  # tables are related if their other pairs reach these
_COST_OF_FEW, _COST_OF_POOR = 4.0, 0.3
_WEIGHT_OF_PLAIN, _WEIGHT_OF_TYPE = 1.5, 3.0
_MOST_GAIN, _MOST_LOSS, _CLEAR_LEAD = 2.5, 0.7, 0.5  # in logits
_HIGH_LOGIT, _SLOPE_OF_HIGH = 1.0, 0.5
_UNLIKE_NAME = 0.3

SEARCH_RIVALS = 24  # only the best candidates count, so a shortlist gives the same confidences
_NO_RIVAL = -8.0  # as a logit
_PASSED_ON_IN_SEARCH = (
    "values_contained", "values_covered", "least_count", "least_distinct", "least_integers",
    "least_dates", "least_known_name", "name", "table_word", "withheld", "same_type",
)  # fmt: skip


def rerank_tables(pairs: PairScores, model: Model) -> Array:
    """The final logit of each pair of two tables' columns."""
    given, features = pairs.features, table_features(pairs)
    learnt = model["table_reranker"].logits(features)
    # On real tables the plain assignment ranks better than the network, which knows generated ones.
    logits = learnt + _SHARE_OF_ASSIGNMENT * (features["middling"].clip(-12, 4) - learnt)
    # Where an export withholds values, even the pairs of related tables score poorly.
    logits -= _doubt_of_tables(features) * (1 - given["withheld"].max())
    # A like name or shared texts count for more than a likeness of looks.
    plain = np.maximum(given["name"], given["values_contained"] * given["least_texts"])
    logits += _WEIGHT_OF_PLAIN * given["least_known_name"] * (plain - 0.5)
    # Between nameless values and an empty column, the type that it asks for is all there is.
    is_blind = (1 - given["least_known_name"]) * (1 - given["least_filled"])
    logits += _WEIGHT_OF_TYPE * is_blind * given["holds_asked_type"]
    # A good pair with no better rival is not lost just because little else of two tables matches.
    least = np.minimum(pairs.logits - _MOST_LOSS, _HIGH_LOGIT)
    np.maximum(logits, least, out=logits, where=features["least_logit_lead"] > _CLEAR_LEAD)
    # A pair that is poor by both its names and its values is no match just for having no rival.
    has_both = given["least_known_name"] * given["least_filled"] > 0
    np.minimum(logits, pairs.logits + _MOST_GAIN, out=logits, where=has_both)
    return np.minimum(logits, _HIGH_LOGIT + _SLOPE_OF_HIGH * (logits - _HIGH_LOGIT))


def _doubt_of_tables(features: Features) -> Array:
    """What each pair loses if few of the other pairs match, or those only poorly."""
    chances = sigmoid(features["middling"])
    weighted = chances * features["alone"]
    # One poor pair is counted in, since a table may have no other.
    mean = (weighted.sum() - weighted - 3) / (chances.sum() - chances + 1)
    few = (_RELATED_SHARE - features["matched_share"]).clip(0)
    return _COST_OF_FEW * few + _COST_OF_POOR * (_RELATED_LOGIT - mean).clip(0, 3)


def table_features(pairs: PairScores) -> Features:
    """How each pair stands among the other pairs of its two tables.

    They are few on purpose: with more, the reranker learns habits of the generated tables.
    """
    given, alone = pairs.features, pairs.logits.clip(-1.4 * CERTAIN, CERTAIN)
    # Pairs with no values and unlike names must not outweigh a real rival by their number.
    is_blank = (given["least_filled"] == 0) & (given["name"] < _UNLIKE_NAME)
    blanks = np.maximum(is_blank.sum(axis=0), is_blank.sum(axis=1, keepdims=True))
    logits = alone - is_blank * np.log(blanks.clip(1), dtype=np.float32)
    assigned = {name: soft_assignment(logits, *how) for name, how in _ASSIGNMENTS.items()}
    other_matches = (assigned["strict"].sum() - assigned["strict"]).clip(0)
    return {
        "alone": alone,
        "logit": logits,
        **_leads("logit", logits, -CERTAIN),
        **{name: np.log((own + 1e-5) / (1 - own + 1e-3)) for name, own in assigned.items()},
        "narrower_width": np.log(min(logits.shape)),
        "other_matches": np.log1p(other_matches),
        "matched_share": other_matches / min(logits.shape),
        "least_filled": given["least_filled"],
        "least_known_name": given["least_known_name"],
    }


def _leads(name: str, scores: Array, floor: float) -> Features:
    """How far each pair is ahead of the best other pair in its row, and in its column."""
    leads = (scores - _best_rivals(scores, floor, axis) for axis in (1, 0))
    return least_and_most(f"{name}_lead", *leads)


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
