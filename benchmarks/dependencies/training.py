"""Fits a small network that picks one of a group of rivals, or none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from attrudf.dependencies.model import Columns, Scorer
from attrudf.matching.network import Network
from attrudf.signature import Array

_STEPS = 120

# Few databases are at hand, so what is plain about a feature is not left for them to settle.
SPEAKS_FOR = """surprise coverage covers_all name_of_table name_of_column name_of_either name_of_parts
    name_is_same name_says_key name_says_role parent_key parent_says_key parent_names_table
    parent_has_more parent_has_label parent_width parent_is_wider parent_is_text same_kind same_type
    other_children other_roles best_claim namesakes keeps_naming keeps_suffix is_first says_key
    names_table child_values""".split()  # noqa: SIM905
SPEAKS_AGAINST = """chance lucky_coverage log_coverage least_coverage shortfall width narrowness
    gap_above tightness lopsidedness has_orphans orphan_values lucky_orphans orphan_rows doubt
    name_says_measure name_of_other name_of_own_table parent_names_other parent_position scatter
    parent_has_nulls child_is_serial child_roundness link_backwards breaks_naming breaks_suffix
    parent_is_child skipped rivals says_measure has_nulls words""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Cases:
    columns: Columns
    groups: Array
    is_true: Array
    weight: float


def train(
    cases: Sequence[Cases], *, units: int, decay: float, unit_decay: float = 0, members: int = 1
) -> Scorer:
    """A linear model with `units` hidden ones beside it; the mean of several such."""
    cases = [own for own in cases if len(own.groups)]
    names = list(cases[0].columns)
    features = np.array([np.concatenate([c.columns[n] for c in cases]) for n in names], np.float32)
    mean, scale = features.mean(axis=1), np.maximum(features.std(axis=1), 0.3)
    inputs = np.vstack([(features - mean[:, None]) / scale[:, None], np.ones_like(features[:1])])
    labelled = np.concatenate([c.groups + (i << 32) for i, c in enumerate(cases)])
    groups = np.unique(labelled, return_inverse=True)[1]
    is_true = np.concatenate([own.is_true for own in cases])
    weights = np.concatenate([np.full(len(own.groups), own.weight) for own in cases])
    problem = _Problem(np.ascontiguousarray(inputs.T), groups, is_true, weights, units)
    signs = [(name in SPEAKS_FOR) - (name in SPEAKS_AGAINST) for name in names]
    fitted = [problem.solve(seed, signs, decay, unit_decay) for seed in range(members)]

    linear = np.mean([first[0] for first, _ in fitted], axis=0)
    # The linear part passes through the ReLUs as the difference of two units.
    first = np.vstack([linear, -linear, *(first[1:] for first, _ in fitted)])
    second = np.concatenate([[1, -1], *(second / members for _, second in fitted), [0]])
    first[:, :-1] /= scale
    first[:, -1] -= first[:, :-1] @ mean
    return Scorer(names, Network((first.astype(np.float32), second[None].astype(np.float32))))


class _Problem:
    def __init__(self, inputs: Array, groups: Array, is_true: Array, weights: Array, units: int):
        self.inputs, self.groups, self.weights, self.units = inputs, groups, weights, units
        self.targets = is_true / np.maximum(np.bincount(groups, is_true), 1)[groups]
        self.group_weights = np.bincount(groups, weights) / np.bincount(groups)
        self.shape = units + 1, inputs.shape[1]

    def split(self, parameters: Array) -> tuple[Array, Array]:
        size = len(parameters) - self.units
        return parameters[:size].reshape(self.shape), parameters[size:]

    def loss(self, parameters: Array, decays: Array) -> tuple[float, Array]:
        first, second = self.split(parameters.astype(np.float32))
        signal = self.inputs @ first.T
        hidden = np.maximum(signal[:, 1:], 0)
        scores = (signal[:, 0] + hidden @ second).astype(float).clip(-200, 200)
        odds = np.exp(scores)
        totals = 1 + np.bincount(self.groups, odds)
        loss = self.group_weights @ np.log(totals) - self.weights @ (self.targets * scores)
        slope = (self.weights * (odds / totals[self.groups] - self.targets)).astype(np.float32)
        slope[np.abs(slope) < 1e-12] = 0  # denormal numbers are slow
        signal[:, 0] = slope
        signal[:, 1:] = (hidden > 0) * second * slope[:, None]
        gradient = np.append(signal.T @ self.inputs, slope @ hidden)
        return loss + decays @ parameters**2 / 2, gradient + decays * parameters

    def solve(self, seed: int, signs: list[int], decay: float, unit_decay: float) -> tuple[Array, Array]:
        start = np.random.default_rng(seed).normal(0, 0.1, np.prod(self.shape) + self.units)
        decays = np.full(len(start), unit_decay, float)
        decays[: self.shape[1]] = decay
        decays[self.shape[1] - 1] = 0  # the bias
        bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
        bounds += [(None, None)] * (len(start) - len(signs))
        result = minimize(
            self.loss, start, (decays,), "L-BFGS-B", jac=True, bounds=bounds, options={"maxiter": _STEPS}
        )
        return self.split(result.x)
