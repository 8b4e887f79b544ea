"""Correlations between columns that have gaps."""

import numpy as np

from attrudf.signature import Array

_FLAT = 1e-12  # a variance below this, of numbers scaled to at most 1, is rounding


def correlations(numbers: Array) -> Array:
    """Pearson's coefficient of each two rows of `numbers`, over the places where neither is NaN.

    NaN where either is constant there.
    """
    is_known = ~np.isnan(numbers)
    centred = np.where(is_known, numbers, 0)
    _scale_to_one(centred)
    centred -= centred.sum(axis=1, keepdims=True) / is_known.sum(axis=1, keepdims=True).clip(1)
    centred *= is_known
    _scale_to_one(centred)
    has_gaps = ~is_known.all(axis=1)
    known = is_known[has_gaps].astype(float)

    def sums(terms: Array) -> Array:
        """Of each row of `terms`, over the known places of each row of `numbers`."""
        result = terms.sum(axis=1, keepdims=True, dtype=float).repeat(len(numbers), axis=1)
        if len(known):
            result[:, has_gaps] = terms @ known.T
        return result

    shared = sums(is_known).clip(1)
    shared_means = sums(centred) / shared
    variances = sums(centred**2) / shared - shared_means**2
    variances[variances < _FLAT] = np.nan
    covariances = centred @ centred.T / shared - shared_means * shared_means.T
    return (covariances / np.sqrt(variances * variances.T)).clip(-1, 1)


def _scale_to_one(numbers: Array) -> None:
    """Each row, in place, so that no square overflows."""
    largest = np.maximum(numbers.max(axis=1), -numbers.min(axis=1))
    numbers /= np.where(largest > 0, largest, 1)[:, None]
