"""The second stage's features: how a pair stands among its rivals."""

import numpy as np

from attrudf.matching.pairs import Pairs
from attrudf.matching.value_features import Features, both
from attrudf.signature import Array

NO_RIVAL = -10.0  # as a logit
_BALANCING_ROUNDS = 12
# How sharply logits count, and the logit below which a column is better left unmatched.
_ASSIGNMENTS = {"strict": (1.5, -1.0), "generous": (1.0, -6.0)}
_OF_THE_TABLES = ("name", "values_contained", "count_gap", "shapes")
_OF_THE_PAIR = (
    *_OF_THE_TABLES,
    *("least_filled", "least_count", "least_distinct", "least_legibility", "same_name"),
)


def table_context(pairs: Pairs) -> Array:
    """For a pair of columns of two tables. The first axis runs over the features."""
    logits = pairs.logits.clip(NO_RIVAL - 4, -NO_RIVAL)
    rivals = _rivals(logits, NO_RIVAL), _rivals(logits.T, NO_RIVAL).T
    features = {"logit": logits, **both("lead", *(logits - rival for rival in rivals))}
    features |= both("share", _log_shares(logits), _log_shares(logits.T).T)
    assigned = {name: _assign(logits, *settings) for name, settings in _ASSIGNMENTS.items()}
    for name, chances in assigned.items():
        features[name] = np.log(chances + 1e-5) - np.log(1 - chances + 1e-3)
    features |= _relatedness(pairs, logits, assigned["strict"])
    name = pairs.cues["name"]
    features |= both("name_lead", name - _rivals(name, 0), name - _rivals(name.T, 0).T)
    features |= {cue: pairs.cues[cue] for cue in _OF_THE_PAIR}
    return _stack(features, logits.shape)


def _relatedness(pairs: Pairs, logits: Array, chances: Array) -> Features:
    """What the other pairs say: how many columns match, and in what way."""
    widths = np.array(logits.shape, np.float32)
    others = chances.sum() - chances
    features = {
        "narrower": np.log(widths.min()),
        "wider": np.log(widths.max()),
        "matched": np.log1p(others),
        "matched_of_narrower": others / widths.min(),
        "matched_of_wider": others / widths.max(),
    }
    for name, cue in {"logit": logits, **{n: pairs.cues[n] for n in _OF_THE_TABLES}}.items():
        weighted = cue * chances
        features[f"usual_{name}"] = (weighted.sum() - weighted) / (others + 0.5)
    return features


def _rivals(scores: Array, floor: float) -> Array:
    """For each entry, the best of the others in its row."""
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    without_best = scores.copy()
    without_best[rows, best] = floor
    rivals = np.repeat(scores[rows, best][:, None], scores.shape[1], axis=1)
    rivals[rows, best] = without_best.max(axis=1)
    return rivals.clip(floor)


def _log_shares(logits: Array) -> Array:
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True) + np.exp(NO_RIVAL / 2))


def _assign(logits: Array, sharpness: float, unmatched: float) -> Array:
    """The chance of each pair if a column has one match at most: Sinkhorn's, with a way out."""
    odds = np.exp(sharpness * (logits.astype(float) - unmatched))
    rows, columns = (1 / np.sqrt(1 + odds.sum(axis=axis)) for axis in (1, 0))
    for _ in range(_BALANCING_ROUNDS):  # both sides at once, so that neither is favoured
        rows, columns = np.sqrt(rows / (1 + odds @ columns)), np.sqrt(columns / (1 + rows @ odds))
    return (odds * rows[:, None] * columns).clip(max=1).astype(np.float32)


def _stack(features: Features, shape: tuple[int, ...]) -> Array:
    stacked = np.empty((len(features), *shape), np.float32)
    for plane, feature in zip(stacked, features.values(), strict=True):
        plane[:] = feature
    return stacked
