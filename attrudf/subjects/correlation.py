"""Correlations between columns that have gaps."""

import numpy as np

from attrudf.signature import Array

_FLAT = 1e-12  # a variance below this, of numbers scaled to at most 1, is rounding


def correlations(numbers: Array) -> Array:
    """Pearson's coefficient of each two rows of `numbers`, over the places where neither is NaN.

    NaN where either is constant there.
    """
    is_known = ~np.isnan(numbers)
    known = is_known.astype(float)
    scaled = _at_most_one(np.where(is_known, numbers, 0))
    means = scaled.sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True).clip(1)
    centred = _at_most_one((scaled - means) * known)
    shared = (known @ known.T).clip(1)
    shared_means = centred @ known.T / shared
    variances = centred**2 @ known.T / shared - shared_means**2
    variances[variances < _FLAT] = np.nan
    covariances = centred @ centred.T / shared - shared_means * shared_means.T
    return (covariances / np.sqrt(variances * variances.T)).clip(-1, 1)


def _at_most_one(numbers: Array) -> Array:
    largest = np.abs(numbers).max(axis=1, keepdims=True)
    return numbers / np.where(largest > 0, largest, 1)
