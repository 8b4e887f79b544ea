"""The links among a survey's pairs, and those that deserve a test."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from attrudf.dependencies.contest import Contest
from attrudf.dependencies.evidence import explain
from attrudf.dependencies.features import Describer
from attrudf.dependencies.findings import Address, Link, Status
from attrudf.dependencies.fit import Fit, fit_features
from attrudf.dependencies.model import Columns
from attrudf.dependencies.overlap import LEAST_CONTAINMENT
from attrudf.dependencies.pairs import Pair, find_pairs
from attrudf.dependencies.survey import Survey
from attrudf.signature import Array, Form, Kind

_LEAST_SHOWN = 0.05
_WORTH_A_TEST = 0.03
_WORTH_A_LONG_TEST = 0.2
_MANY_ROWS = 500_000


class Choice:
    """It follows the survey's verdicts as tests of links add to them."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        declared = {
            _unordered((table_id, key.columns)): key.parent
            for table_id, outline in survey.outlines.items()
            for key in outline.profile.table.foreign_keys
        }
        # A declared link has no rivals. It stays among the pairs as evidence for the others.
        self.pairs = [
            pair
            for pair in find_pairs(survey)
            if declared.get(_unordered(pair.addresses[0])) in (None, pair.key.table.id)
        ]
        self._singles = sum(len(pair.children) == 1 for pair in self.pairs)
        self._contest = self._enter(declared.keys())
        self._estimates = np.array([Fit.of(pair, None) for pair in self.pairs]).reshape(-1, 3)
        self._indexes = {pair.addresses: index for index, pair in enumerate(self.pairs)}

    def _enter(self, declared: Iterable[Hashable]) -> Contest:
        pairs, describer = self.pairs, Describer(self._survey)
        numbers: dict[Hashable, int] = {child: i for i, child in enumerate(declared)}
        declared_count = len(numbers)

        def numbered(things: Iterable[Hashable]) -> Array:
            return np.array([numbers.setdefault(thing, len(numbers)) for thing in things], np.int64)

        children = numbered(_unordered(pair.addresses[0]) for pair in pairs)
        return Contest(
            single=describer.singles(pairs[: self._singles]),
            composite=describer.composites(pairs[self._singles :]),
            children=children,
            parents=numbered(_unordered(pair.addresses[1]) for pair in pairs),
            child_tables=numbered(pair.children[0].table.id for pair in pairs),
            parent_tables=numbered(pair.key.table.id for pair in pairs),
            child_positions=np.array([pair.children[0].position for pair in pairs], np.int64),
            child_names=numbered(self._name(pair) for pair in pairs),
            rival_tables=np.array(
                [self._survey.rival_tables(p.children[0].table, p.key.table) for p in pairs]
            ),
            is_refuted=np.zeros(len(pairs), bool),
            is_declared=children < declared_count,
        )

    def _name(self, pair: Pair) -> Hashable:
        """Columns with no word for a name are nobody's namesakes."""
        return self._survey.names[pair.children[0]].words or pair.addresses[0]

    def contest(self) -> Contest:
        fits = self._estimates.copy()
        for addresses, inclusion in self._survey.verdicts.inclusions.items():
            if (index := self._indexes.get(addresses)) is not None:
                fits[index] = Fit.of(self.pairs[index], inclusion)
        return replace(
            self._contest,
            single=_with_fits(self._contest.single, fits[: self._singles]),
            composite=_with_fits(self._contest.composite, fits[self._singles :]),
            is_refuted=fits[:, 0] < LEAST_CONTAINMENT,
        )

    def links(self) -> list[Link]:
        return self._links(self.contest().confidences(self._survey.model), _LEAST_SHOWN)

    def worth_testing(self) -> list[Link]:
        """The untested links that stand a chance, or would if they held."""
        contest, model = self.contest(), self._survey.model
        hopeful = replace(
            contest, single=_undoubted(contest.single), composite=_undoubted(contest.composite)
        )
        chances = contest.confidences(model)
        doubts = contest.feature("doubt")
        # There is little to hope for a child whose parent has been seen already.
        settled = np.bincount(contest.children, chances * (1 - doubts))[contest.children]
        hopes = hopeful.confidences(model) * (1 - settled)
        rows = np.array([pair.children[0].rows + pair.parents[0].rows for pair in self.pairs])
        hopes[(rows > _MANY_ROWS) & (hopes < _WORTH_A_LONG_TEST)] = 0
        chances = np.maximum(chances, hopes)
        return [k for k in self._links(chances, _WORTH_A_TEST) if k.status == Status.CANDIDATE]

    def _links(self, confidences: Array, least: float) -> list[Link]:
        chosen = np.flatnonzero((confidences >= least) & ~self._contest.is_declared)
        return [self.link(index, float(confidences[index])) for index in chosen.tolist()]

    def link(self, index: int, confidence: float) -> Link:
        pair = self.pairs[index]
        inclusion = self._survey.verdicts.inclusions.get(pair.addresses)
        fit = Fit.of(pair, inclusion)
        status = Status.CANDIDATE
        if inclusion and pair.key.status != Status.CANDIDATE:
            status = Status.HAS_ORPHANS if inclusion.orphan_rows else Status.VERIFIED
        if index < self._singles:
            name_likeness = self._contest.single["name_of_either"][index]
        else:
            name_likeness = self._contest.composite["name_of_either"][index - self._singles]
        return Link(
            child=pair.children[0].table,
            child_columns=tuple(child.column for child in pair.children),
            parent=pair.key.table,
            parent_columns=pair.key.columns,
            status=status,
            confidence=confidence,
            containment=fit.row_share,
            orphan_rows=inclusion.orphan_rows if inclusion else None,
            evidence=explain(pair, fit, self._survey.verdicts, name_likeness),
            converts=status == Status.VERIFIED or _seems_to_convert(pair),
        )


def _unordered(address: Address) -> Address:
    table_id, column_ids = address
    return address if len(column_ids) == 1 else (table_id, tuple(sorted(column_ids)))


def _with_fits(columns: Columns, fits: Array) -> Columns:
    return {**columns, **fit_features(fits, columns["chance"])} if len(fits) else {}


def _undoubted(columns: Columns) -> Columns:
    return {name: np.zeros_like(own) if name == "doubt" else own for name, own in columns.items()}


def _seems_to_convert(pair: Pair) -> bool:
    return all(
        child.column.kind == Kind.NUMBER
        or child.column.data_type == parent.column.data_type
        or child.signature.tally("forms")[Form.INTEGER] == child.signature.count
        for child, parent in zip(pair.children, pair.parents, strict=True)
    )
