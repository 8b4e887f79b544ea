"""Dash and Liu's algorithm: clusters of attributes, and thresholds on their distances.

"Similarity Detection among Data Files - A Machine Learning Approach". docs/subjects.md lists the
points that the paper leaves open, and how they are settled here.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attrudf.signature import Array
from attrudf.subjects.attributes import Attribute
from attrudf.subjects.correlation import correlations
from attrudf.subjects.paper_features import FEATURE_COUNT

DEFAULT_CLUSTERS = 3
GROUP_NAMES = ("unique", "non-unique")
TOLERANCE = 1e-9  # distances that differ by less are equal


@dataclass(frozen=True, eq=False)
class Cut:
    """When clustering stops: at a number of clusters or, if it is given, at a distance."""

    clusters: int
    distance: float | None = None


@dataclass(frozen=True, eq=False)
class Clustering:
    members: list[list[int]]  # positions in the file
    centres: Array  # a row a cluster; in the non-unique group it ends with the correlation
    stopped_at: float  # the distance of the last merge


class Group:
    """The unique or the non-unique attributes of a file, ready to be cut into clusters."""

    def __init__(self, attributes: Sequence[Attribute], *, unique: bool) -> None:
        from scipy.cluster.hierarchy import linkage

        positions = [i for i, a in enumerate(attributes) if a.count and a.is_unique == unique]
        features = np.array([attributes[i].features for i in positions]).reshape(-1, FEATURE_COUNT)
        order = np.lexsort(features.T)  # so that ties do not go by the order of the columns
        self._positions = np.array(positions, int)[order]
        self._features = _normalised(features[order])
        self._merges = linkage(self._features, "average") if len(order) > 1 else np.zeros((0, 4))
        self._correlations = None
        if positions and not unique:
            numbers = np.array([attributes[i].as_numbers() for i in self._positions])
            self._correlations = np.nan_to_num(correlations(numbers))

    def clustering(self, cut: Cut) -> Clustering:
        size = len(self._positions)
        if cut.distance is None:
            merges = self._merges[: max(size - cut.clusters, 0)]
        else:
            merges = self._merges[self._merges[:, 2] <= cut.distance + TOLERANCE]
        clusters = {i: [i] for i in range(size)}
        for new, (one, other) in enumerate(merges[:, :2].astype(int).tolist(), start=size):
            clusters[new] = clusters.pop(one) + clusters.pop(other)
        ordered = sorted(clusters.values(), key=lambda rows: self._positions[rows].min())
        return Clustering(
            [sorted(self._positions[rows].tolist()) for rows in ordered],
            np.array([self._centre(rows) for rows in ordered]),
            float(merges[:, 2].max(initial=0)),
        )

    def _centre(self, rows: list[int]) -> Array:
        centre = self._features[rows].mean(axis=0)
        if self._correlations is None:
            return centre
        pairs = self._correlations[np.ix_(rows, rows)][np.triu_indices(len(rows), 1)]
        return np.append(centre, pairs.mean() if len(pairs) else 1.0)


def groups_of(attributes: Sequence[Attribute]) -> tuple[Group, Group]:
    return Group(attributes, unique=True), Group(attributes, unique=False)


def _normalised(features: Array) -> Array:
    if not len(features):
        return features
    spread = np.ptp(features, axis=0)
    return (features - features.min(axis=0)) / np.where(spread > 0, spread, 1)
