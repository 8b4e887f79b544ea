"""Pairing the columns of two tables, each column at most once."""

import numpy as np

from attrudf.signature import Array

_BALANCING_STEPS = 25


def soft_assignment(log_odds: Array) -> Array:
    """Each pair's share once rivals have had theirs; what a row or a column lacks of 1 is "none".

    This is Sinkhorn's balancing, with odds of 1 for staying unpaired.
    """
    odds = np.exp(log_odds)
    # Starting between the two sides' extremes saves the many steps that it takes to get there.
    columns = 1 / np.sqrt(1 + odds.sum(axis=0))
    for _ in range(_BALANCING_STEPS):
        rows = 1 / (1 + odds @ columns)
        columns = 1 / (1 + rows @ odds)
    return (rows[:, None] * odds * columns).clip(0, 1)


def best_assignment(scores: Array) -> tuple[Array, Array]:
    """The rows and the columns of the pairs with the greatest sum."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(scores, maximize=True)
