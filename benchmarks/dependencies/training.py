"""Fits a scorer that picks one of a group of rivals, or none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from attrudf.dependencies.model import Columns, Scorer
from attrudf.signature import Array

_LEAST_SCALE = 0.3  # or a rare feature would get a large weight for nothing

# Few databases are at hand, so what is plain about a feature is not left for them to settle.
_SPEAKS_FOR = """surprise coverage covers_all name_of_table name_of_column name_of_either
    name_of_parts name_is_same name_says_key name_says_role parent_key parent_says_key
    parent_names_table parent_has_more parent_has_label parent_width parent_is_wider parent_is_text
    same_kind same_type other_children other_roles best_claim namesakes keeps_naming keeps_suffix
    is_first says_key names_table child_values""".split()  # noqa: SIM905
_SPEAKS_AGAINST = """chance lucky_coverage log_coverage least_coverage shortfall width narrowness
    gap_above tightness lopsidedness has_orphans orphan_values lucky_orphans orphan_rows doubt
    name_says_measure name_of_other name_of_own_table parent_names_other parent_position scatter
    parent_has_nulls child_is_serial child_roundness link_backwards breaks_naming breaks_suffix
    parent_is_child other_key_used skipped rivals says_measure has_nulls words
    """.split()  # noqa: SIM905


@dataclass(frozen=True)
class Cases:
    columns: Columns
    groups: Array
    is_true: Array
    weight: float
    unlisted: float = 0.0  # the share of the true cases that the truth leaves out


def train(cases: Sequence[Cases], decay: float) -> Scorer:
    """A feature gets a weight, plus one where luck could explain the values and one where not."""
    cases = [own for own in cases if len(own.groups)]
    names = list(cases[0].columns)
    features = np.array([np.concatenate([c.columns[n] for c in cases]) for n in names], np.float32)
    chance = features[names.index("chance")] if "chance" in names else 0
    inputs = np.vstack([features, features * chance, features * (1 - chance)])
    mean, scale = inputs.mean(axis=1), np.maximum(inputs.std(axis=1), _LEAST_SCALE)
    bounds = [(0 if n in _SPEAKS_FOR else None, 0 if n in _SPEAKS_AGAINST else None) for n in names]
    loss = _Loss((inputs - mean[:, None]) / scale[:, None], cases, decay)
    start = np.zeros(len(inputs) + 1)
    fitted = minimize(loss, start, jac=True, bounds=[*bounds * 3, (None, None)], tol=1e-7).x
    weights = fitted[:-1] / scale
    always, lucky, unlucky = weights.reshape(3, -1)
    pairs = np.column_stack([always + unlucky, always + lucky]).round(3).tolist()
    return Scorer(round(fitted[-1] - weights @ mean, 3), dict(zip(names, pairs, strict=True)))


class _Loss:
    """Minus the logarithm of the chance of what the truth says about each group."""

    def __init__(self, inputs: Array, cases: Sequence[Cases], decay: float) -> None:
        self._inputs, self._decay = inputs, decay
        labelled = np.concatenate([own.groups + (i << 32) for i, own in enumerate(cases)])
        self._groups = groups = np.unique(labelled, return_inverse=True)[1]
        sizes = [len(own.groups) for own in cases]
        self._weights = np.repeat([own.weight for own in cases], sizes)
        self._group_weights = np.bincount(groups, self._weights) / np.bincount(groups)
        is_true = np.concatenate([own.is_true for own in cases])
        self._is_none = np.bincount(groups, is_true) == 0
        unlisted = np.repeat([own.unlisted for own in cases], sizes)
        self._credits = np.where(self._is_none[groups], unlisted, is_true)

    def __call__(self, parameters: Array) -> tuple[float, Array]:
        weights, bias, groups = parameters[:-1], parameters[-1], self._groups
        odds = np.exp(
            ((weights.astype(np.float32) @ self._inputs).astype(float) + bias).clip(-60, 60)
        )
        totals = 1 + np.bincount(groups, odds)
        right = self._is_none + np.bincount(groups, odds * self._credits)
        loss = self._group_weights @ np.log(totals / right) + self._decay * weights @ weights / 2
        slope = self._weights * odds * (1 / totals[groups] - self._credits / right[groups])
        gradient = self._inputs @ slope.round(12).astype(np.float32) + self._decay * weights
        return loss, np.append(gradient, slope.sum())
