"""The one part of the model that is fitted to labelled pairs of real tables: three numbers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from attrudf.matching.columns import Columns
from attrudf.matching.context import table_logits
from attrudf.matching.network import Network, sigmoid
from attrudf.matching.pairs import judge_pairs
from attrudf.signature import Array
from benchmarks.fitting.corpus import folders, profile, read_table, true_matches

_KNEE = 1.0  # the logit above which labels disagree with the model more than it expects
_WORTH_FITTING = -2.0
_LEAST_SLOPE = 0.25


@dataclass(frozen=True)
class Scored:
    suite: str
    has_names: bool
    logits: Array
    truth: Array


def score_suites(root: Path, pair: Network, table: Network, review: Network) -> Iterator[Scored]:
    """Each labelled case, with its names and without."""
    for case in (case for suite in folders(root) for case in folders(suite)):
        source, target = (read_table(case / f"{side}.parquet") for side in ("source", "target"))
        labels = set(true_matches(case))
        truth = np.array([[(s.name, t.name) in labels for t in target] for s in source])
        profiles = profile("", source), profile("", target)
        for has_names in (True, False):
            own, other = (Columns.of(side.columns, use_names=has_names) for side in profiles)
            logits = table_logits(judge_pairs(own, other, pair), table, review)
            yield Scored(case.parent.name, has_names, logits, truth)


def best_pairs(scores: Array, truth: Array) -> tuple[Array, Array]:
    """For each target column, its best score and whether that pair is true."""
    best = scores.argmax(axis=0), np.arange(scores.shape[1])
    return scores[best], truth[best]


def fit_calibration(cases: Sequence[Scored]) -> Network:
    """A rising line with one bend, fitted to each target column's best pair."""
    sizes = Counter(case.suite for case in cases)
    parts = []
    for case in cases:
        best, is_true = best_pairs(case.logits, case.truth)
        kept = best > _WORTH_FITTING
        weights = np.full(kept.sum(), 1 / sizes[case.suite] / max(kept.sum(), 3))
        parts.append((best[kept], is_true[kept], weights))
    logits, truth, weights = map(np.concatenate, zip(*parts, strict=True))

    def loss(numbers: Array) -> float:
        height, below, above = numbers
        mapped = height + (logits - _KNEE) * np.where(logits < _KNEE, below, above)
        return -float(weights @ np.log(sigmoid(np.where(truth, mapped, -mapped))))

    bounds = [(None, None), (_LEAST_SLOPE, 1), (_LEAST_SLOPE, 1)]
    height, below, above = minimize(loss, [_KNEE, 1, 1], bounds=bounds).x
    layers = [[-1, _KNEE], [1, -_KNEE]], [[-below, above, height]]
    return Network(tuple(np.array(layer, np.float32) for layer in layers))
