"""Choosing parents: the candidates of one child compete, and the schema as a whole has a say."""

from collections.abc import Iterator

import numpy as np

from attrudf.dependencies.features import Describer, Features, Fit
from attrudf.dependencies.findings import Link, Status
from attrudf.dependencies.network import log_odds
from attrudf.dependencies.survey import Pair, Survey
from attrudf.signature import Array

LEAST_SHOWN = 0.05
_WORTH_A_TEST = 0.03


class Choice:
    """The links of a survey. It follows the survey's verdicts as tests add to them."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._describer = Describer(survey)
        declared = {
            (table_id, frozenset(key.columns))
            for table_id, outline in survey.outlines.items()
            for key in outline.profile.table.foreign_keys
        }
        self._pairs = [pair for pair in survey.pairs() if _child_of(pair) not in declared]

    def links(self) -> list[Link]:
        return [link for link in self._links(hopeful=False) if link.confidence >= LEAST_SHOWN]

    def worth_testing(self) -> list[Link]:
        """The untested links that would stand a chance if they held."""
        return [
            link
            for link in self._links(hopeful=True)
            if link.status == Status.CANDIDATE and link.confidence >= _WORTH_A_TEST
        ]

    def _links(self, *, hopeful: bool) -> Iterator[Link]:
        inclusions = self._survey.verdicts.inclusions
        fits = {pair: Fit.of(pair, inclusions.get(pair.addresses)) for pair in self._pairs}
        pairs = [pair for pair, fit in fits.items() if not fit.is_refuted]
        rows = [self._describer.features(pair, fits[pair]) for pair in pairs]
        if hopeful:
            rows = [row | {"doubt": 0.0} for row in rows]
        scores = np.array(
            [log_odds("composite" if "sparseness" in row else "single", [row])[0] for row in rows]
        )
        numbers: dict[object, int] = {}
        groups = np.array([numbers.setdefault(_child_of(p), len(numbers)) for p in pairs], int)
        for pair, row, confidence in zip(pairs, rows, shares(scores, groups), strict=True):
            yield self._link(pair, fits[pair], row, float(confidence))

    def _link(self, pair: Pair, fit: Fit, features: Features, confidence: float) -> Link:
        inclusion = self._survey.verdicts.inclusions.get(pair.addresses)
        status = Status.CANDIDATE
        if inclusion and pair.key.status != Status.CANDIDATE:
            status = Status.HAS_ORPHANS if inclusion.orphan_rows else Status.VERIFIED
        return Link(
            *(pair.children[0].table, tuple(child.column for child in pair.children)),
            *(pair.key.table, pair.key.columns, status, confidence, fit.row_share),
            orphan_rows=inclusion.orphan_rows if inclusion else None,
            evidence="",
            converts=status == Status.VERIFIED,
        )


def _child_of(pair: Pair) -> tuple[str, frozenset[str]]:
    table_id, column_ids = pair.addresses[0]
    return table_id, frozenset(column_ids)


def shares(scores: Array, groups: Array) -> Array:
    """The chance of each rival in a group, where "none of them" has the score 0."""
    odds = np.exp(scores.clip(max=30))
    return odds / (1 + np.bincount(groups, odds)[groups])
