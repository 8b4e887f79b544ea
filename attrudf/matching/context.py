"""The second stage's features: how a pair stands among the other columns of its two tables."""

from dataclasses import replace

import numpy as np

from attrudf.matching.network import Features, Network, both, stacked
from attrudf.matching.pairs import Pairs
from attrudf.signature import Array

CERTAIN = 10.0  # as a logit
_BALANCING_ROUNDS = 12
# How sharply logits count, and the logit below which a column is better left unmatched.
_ASSIGNMENTS = {"strict": (1.5, -1.0), "generous": (1.0, -6.0), "sharp": (2.5, -4.0)}
_DOUBT_OF_NO_VALUES = 0.5  # in logits, for each side
_MOST_LIFT = 3.0  # in logits
_UNLIKE_NAME = 0.3
_OF_THE_TABLES = ("name", "values_contained", "shapes")
_OF_THE_PAIR = (
    "values_contained",
    "shapes",
    "least_filled",
    "least_distinct",
    "least_texts",
    "least_legibility",
    "same_name",
)


def table_logits(pairs: Pairs, table: Network, review: Network) -> Array:
    """Each pair's logit after two rounds among its rivals, with two corrections."""
    logits = review.logits(table_context(revised(pairs, table)))
    # Few values cost a pair some confidence.
    scarcity = np.exp(-pairs.cues["least_count"]) + 1 - pairs.cues["most_filled"]
    logits -= _DOUBT_OF_NO_VALUES * scarcity
    # A pair that is poor by both its names and its values is no match just for having no rival.
    are_known = pairs.cues["least_legibility"] * pairs.cues["least_filled"] > 0
    return np.minimum(logits, pairs.logits + _MOST_LIFT, out=logits, where=are_known)


def revised(pairs: Pairs, table: Network) -> Pairs:
    """After the first round."""
    return replace(pairs, logits=(pairs.logits + table.logits(table_context(pairs))) / 2)


def table_context(pairs: Pairs) -> Array:
    """The first axis runs over the features."""
    cues, alone = pairs.cues, pairs.logits.clip(-1.4 * CERTAIN, CERTAIN)
    # Pairs with nothing to go by must not outweigh a real rival by their number.
    is_blind = (cues["least_filled"] == 0) & (cues["name"] < _UNLIKE_NAME)
    crowd = np.maximum(is_blind.sum(axis=0), is_blind.sum(axis=1, keepdims=True))
    logits = alone - is_blind * np.log(crowd.clip(1), dtype=np.float32)
    features = {"alone": alone, "logit": logits, **_leads("logit", logits, -CERTAIN)}
    features |= both("share", _log_shares(logits), _log_shares(logits.T).T)
    features |= both("rise", logits - logits.mean(axis=0), logits - logits.mean(1, keepdims=True))
    assigned = {name: soft_assignment(logits, *how) for name, how in _ASSIGNMENTS.items()}
    for name, chances in assigned.items():
        features[name] = np.log((chances + 1e-5) / (1 - chances + 1e-3))
    features["narrower"] = np.log(min(logits.shape))
    features |= _of_other_pairs(
        "strict", assigned["strict"], logits, *(cues[n] for n in _OF_THE_TABLES)
    )
    features |= _of_other_pairs("sharp", assigned["sharp"], logits)
    likenesses = {
        "name": cues["name"],
        "values": (cues["values_touching"] + cues["values_covered"]) / 2,
        "words": (cues["words_touching"] + cues["words_covered"]) / 2,
        "text": cues["least_filled"] * (2 - cues["topic"] - cues["trigrams"]),
        "numbers": cues["has_numbers"] * (1 - cues["rank_gap"]),
    }
    for name, likeness in likenesses.items():
        features |= {name: likeness, **_leads(name, likeness, 0)}
    features |= {cue: cues[cue] for cue in _OF_THE_PAIR}
    return stacked(list(features.values()))


def _of_other_pairs(name: str, chances: Array, *cues: Array) -> Features:
    """How many of the other pairs match, and the mean of each cue over those."""
    others = (chances.sum() - chances).clip(0)
    features = {f"{name}_count": np.log1p(others), f"{name}_share": others / min(chances.shape)}
    for place, cue in enumerate(cues):
        weighted = cue * chances
        features[f"{name}_{place}"] = (weighted.sum() - weighted) / (others + 0.5)
    return features


def _leads(name: str, scores: Array, floor: float) -> Features:
    """How far each pair is ahead of the best other pair in its row, and in its column."""
    leads = (scores - _best_rivals(scores, floor, axis) for axis in (1, 0))
    return both(f"{name}_lead", *leads)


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


def _log_shares(logits: Array) -> Array:
    """A log-softmax of each row, with a small share left for no match."""
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True) + np.exp(-CERTAIN / 2))


def soft_assignment(logits: Array, sharpness: float = 1, unmatched: float = 0) -> Array:
    """The chance of each pair if a column has one match at most, by Sinkhorn's balancing.

    `unmatched` is the logit of leaving a column without a match.
    """
    odds = np.exp(sharpness * (logits.astype(float) - unmatched))
    rows, columns = (1 / np.sqrt(1 + odds.sum(axis=axis)) for axis in (1, 0))
    for _ in range(_BALANCING_ROUNDS):  # both sides at once, so that neither is favoured
        rows, columns = np.sqrt(rows / (1 + odds @ columns)), np.sqrt(columns / (1 + rows @ odds))
    return (odds * rows[:, None] * columns).clip(max=1).astype(np.float32)
