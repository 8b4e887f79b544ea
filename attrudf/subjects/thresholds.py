"""The two phases of Dash and Liu's algorithm: setting thresholds, and detecting similarity."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from attrudf.signature import Array
from attrudf.subjects.attributes import Attribute
from attrudf.subjects.clusters import GROUP_NAMES, TOLERANCE, Cut, Group, groups_of
from attrudf.subjects.variants import make_variants

_WITHOUT_DISTANCE = 3.0  # more than any excess, so that such a verdict ranks last


@dataclass(frozen=True, eq=False)
class LearntGroup:
    """One group of the prototype's attributes."""

    cut: Cut  # for other files
    members: list[list[int]]
    centres: Array
    thresholds: Array  # one a cluster


@dataclass(frozen=True)
class Verdict:
    excess: float | None  # the most by which a distance passes its threshold; None without one
    evidence: str

    @property
    def is_similar(self) -> bool:
        return self.excess is not None and self.excess <= TOLERANCE

    def features(self) -> dict[str, Array]:
        """What its confidence is fitted to."""
        return {
            "is_similar": np.array(self.is_similar),
            "excess": np.array(_WITHOUT_DISTANCE if self.excess is None else self.excess),
        }


def set_thresholds(
    prototype: Sequence[Attribute],
    variants: Sequence[Sequence[Attribute]],
    clusters: int,
    *,
    by_distance: bool,
) -> list[LearntGroup]:
    """Variants are made from the prototype if none of those given has its groups."""
    learnt = []
    for group in groups_of(prototype):
        found = group.clustering(Cut(clusters))
        cut = Cut(clusters, found.stopped_at if by_distance else None)
        learnt.append(LearntGroup(cut, found.members, found.centres, np.zeros(len(found.members))))

    def measured(files: Iterable[Sequence[Attribute]]) -> list[list[Array]]:
        distances = (_distances(learnt, groups_of(file)) for file in files)
        return [both for both in distances if not isinstance(both, str)]

    distances = measured(variants) or measured(make_variants(prototype))
    return [
        replace(group, thresholds=np.max([group.thresholds, *(d[i] for d in distances)], axis=0))
        for i, group in enumerate(learnt)
    ]


def judge(learnt: Sequence[LearntGroup], groups: Sequence[Group]) -> Verdict:
    distances = _distances(learnt, groups)
    if isinstance(distances, str):
        return Verdict(None, distances)
    evidence = [
        f"{name} distances {_listed(own)}, thresholds {_listed(group.thresholds)}"
        for name, group, own in zip(GROUP_NAMES, learnt, distances, strict=True)
        if group.members
    ]
    excesses = np.concatenate(distances) - np.concatenate([group.thresholds for group in learnt])
    excess = round(float(excesses.max()), 10) + 0.0  # no negative zero
    return Verdict(excess, "; ".join(evidence))


def _distances(learnt: Sequence[LearntGroup], groups: Sequence[Group]) -> list[Array] | str:
    """From each cluster of the prototype to the nearest of a file, or why there is no distance."""
    distances = []
    for name, own, group in zip(GROUP_NAMES, learnt, groups, strict=True):
        centres = group.clustering(own.cut).centres
        if own.members and not len(centres):
            return f"the prototype has {name} columns, and this table has none"
        if len(centres) and not own.members and name == "unique":
            return "this table has unique columns, and the prototype has none"
        distances.append(np.array([np.linalg.norm(centres - c, axis=1).min() for c in own.centres]))
    return distances


def _listed(numbers: Array) -> str:
    return f"({', '.join(f'{number:.3f}' for number in numbers)})"
