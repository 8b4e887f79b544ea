"""Pairs the tables of two schemas and maps their columns, in four steps with a network each.

Columns are scored alone, and tables by their columns and names. Then tables are scored again among
their rivals and by their links, and last the columns of each chosen pair, among theirs.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attrudf.mapping.plan import Match
from attrudf.mapping.schema_features import Side, column_features, name_features
from attrudf.matching.pairs import PairScores, network, score_pairs
from attrudf.matching.reranker import soft_assignment
from attrudf.models import Features, Model, sigmoid
from attrudf.signature import Array
from attrudf.subjects.alignment import best_assignment
from attrudf.words.relations import synonyms

Decided = Mapping[tuple[str, str], bool]  # by the ids of a source and a target column

_TABLE_PAIRS, _FEWEST_CANDIDATES = 900, 3  # that are compared: in all, and for each target
_CERTAIN = 8.0  # log odds
_UNMATCHED = -2.0  # log odds, for a column among its rivals
_LEAST_FOR_TABLE = 0.2
_HIGHEST = 0.9999  # 1 is for an accepted pair


@dataclass(eq=False)
class TablePair:
    source: Side
    target: Side
    place: tuple[int, int]  # of the two in their schemas
    decided: Decided

    @cached_property
    def names(self) -> tuple[Features, Features]:
        return name_features(self.source, self.target)

    @cached_property
    def features(self) -> Features:
        return column_features(self.source, self.target, self.names[0])

    @cached_property
    def scores(self) -> PairScores:
        """Those of match_tables, which cost more than all the rest."""
        return score_pairs(self.source.matchable, self.target.matchable, network("table_pair"))

    @cached_property
    def decisions(self) -> Array:
        """1 for an accepted pair, -1 for a rejected one."""
        signs = {True: 1, False: -1, None: 0}
        return np.array(
            [
                [signs[self.decided.get((a.id, b.id))] for b in self.target.columns]
                for a in self.source.columns
            ]
        )

    def column_logits(self, model: Model) -> Array:
        logits = model["column"].logits(self.features).clip(-_CERTAIN, _CERTAIN)
        if self.target.profile.row_count and not self.target.is_seeded:
            logits = np.maximum(logits, self.scores.logits.clip(max=_CERTAIN))
        return np.where(self.decisions, self.decisions * _CERTAIN, logits)

    def table_features(self, logits: Array) -> Features:
        shares = soft_assignment(logits, unmatched=_UNMATCHED) * sigmoid(logits - _UNMATCHED)
        fed, used = shares.sum(axis=0), shares.sum(axis=1)
        ours, theirs = self.source.traits, self.target.traits
        plain = (1 - theirs["key"]) * (1 - theirs["refers"])
        return self.names[1] | {
            "fed": fed.mean(),
            "used": used.mean(),
            "plain_fed": (fed @ plain + 0.1) / (plain.sum() + 0.3),
            "matches": np.log1p(fed @ plain),
            "unmet": np.log1p((1 - fed.clip(max=1)) @ theirs["required"]),
            "target_width": np.log(len(fed)),
            "source_width": np.log(len(used)),
            "one_has_key": np.abs(ours["key"].sum() - theirs["key"].sum()),
        }


class SchemaPair:
    def __init__(
        self,
        sources: Sequence[Side],
        targets: Sequence[Side],
        decisions: Mapping[tuple[str, str], Decided],
        most_pairs: int = _TABLE_PAIRS,
    ) -> None:
        """`decisions` is by the ids of a source and a target table."""
        self.sources, self.targets = sources, targets
        is_wanted = _shortlist(
            sources, targets, max(most_pairs // len(targets), _FEWEST_CANDIDATES)
        )
        self.pairs = [
            TablePair(source, target, (i, j), decided)
            for j, target in enumerate(targets)
            for i, source in enumerate(sources)
            for decided in [decisions.get((source.table.id, target.table.id), {})]
            if is_wanted[i, j] or any(decided.values())
        ]
        self._places = tuple(np.array([pair.place for pair in self.pairs]).T)
        self._links = _links(sources), _links(targets)
        self._tables = [{s.table.id: i for i, s in enumerate(own)} for own in (sources, targets)]

    def table_features(self, column_logits: Sequence[Array]) -> Features:
        rows = [p.table_features(own) for p, own in zip(self.pairs, column_logits, strict=True)]
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def matrix(self, logits: Array) -> Array:
        """Sources by targets, from a value for each pair that was compared."""
        matrix = np.full((len(self.sources), len(self.targets)), -_CERTAIN)
        matrix[self._places] = logits.clip(-_CERTAIN, _CERTAIN)
        for pair in self.pairs:
            if any(pair.decided.values()):
                matrix[pair.place] = max(matrix[pair.place], _CERTAIN / 2)
        return matrix

    def linked_features(self, logits: Array, column_logits: Sequence[Array]) -> Features:
        """A child of customers goes to a child of accounts."""
        matrix = self.matrix(logits)
        shares = soft_assignment(matrix, unmatched=_UNMATCHED)
        features = {"alone": matrix, "share": shares, **_margins(matrix)}
        has_source = np.array([not target.is_seeded for target in self.targets])
        ours, theirs = self._links
        for name, own, other in (("parents", ours, theirs), ("children", ours.T, theirs.T)):
            other = other * has_source
            # One source may feed both a parent and its child.
            met = ((own + np.eye(len(own))) @ shares).clip(max=1) @ other.T
            kept = own @ (shares @ other.T).clip(max=1)
            features |= {
                f"{name}_met": np.log1p(met),
                f"{name}_unmet": np.log1p(other.sum(axis=1) - met) * bool(ours.any()),
                f"{name}_lost": np.log1p(own.sum(axis=1, keepdims=True) - kept),
            }
        features["referred_to"] = self._referred_to(shares, column_logits)
        features["feeds_parent"] = (shares @ theirs.T).clip(max=1)
        return {
            name: np.broadcast_to(f, matrix.shape)[self._places] for name, f in features.items()
        }

    def _referred_to(self, shares: Array, column_logits: Sequence[Array]) -> Array:
        """Sources by targets: the chance that a reference to the one feeds one to the other."""
        found = np.zeros(shares.shape)
        for pair, logits in zip(self.pairs, column_logits, strict=True):
            if shares[pair.place] >= _LEAST_FOR_TABLE:
                ours, theirs = self._parents(pair.source, 0), self._parents(pair.target, 1)
                chances = soft_assignment(logits, unmatched=_UNMATCHED) * shares[pair.place]
                for i, j in np.argwhere((ours[:, None] >= 0) & (theirs >= 0)):
                    if (ours[i], theirs[j]) != pair.place:
                        found[ours[i], theirs[j]] = max(found[ours[i], theirs[j]], chances[i, j])
        return found

    def _parents(self, side: Side, schema: int) -> Array:
        """For each column, the place of the table that it refers to, or -1."""
        parents = (side.parents.get(column.id) for column in side.columns)
        return np.array([self._tables[schema].get(t.id, -1) if t else -1 for t in parents])

    def chosen(
        self, logits: Array, prefer: Callable[[list[TablePair]], TablePair]
    ) -> Iterator[int]:
        """For each target that has a source, its pair. `prefer` picks among accepted sources."""
        rivals: dict[int, list[int]] = {}
        for place in np.argsort(-logits, kind="stable").tolist():
            rivals.setdefault(self.pairs[place].place[1], []).append(place)
        for _, places in sorted(rivals.items()):
            likely = places[:1] if sigmoid(logits[places[0]]) >= _LEAST_FOR_TABLE else []
            if accepted := [p for p in places if any(self.pairs[p].decided.values())]:
                sure = [p for p in likely if logits[p] > 0]
                options = {self.pairs[p]: p for p in sure + accepted}
                yield options[prefer(list(options))]
            else:
                yield from likely

    def final_features(self, pair: TablePair, logits: Array, tables: Array) -> Features:
        """`tables` is the matrix of the tables' log odds."""
        source = pair.source
        ours, theirs = self._parents(source, 0), self._parents(pair.target, 1)
        ours = np.where(source.traits["key"], pair.place[0], ours)
        has_source = sigmoid(tables.max(axis=0))[theirs] * (theirs >= 0)
        agree = sigmoid(tables[np.ix_(ours, theirs)]) * (ours >= 0)[:, None] * (theirs >= 0)
        agree *= np.maximum((1 - source.traits["key"])[:, None], theirs != pair.place[1])
        scores = pair.scores.logits.clip(-_CERTAIN, _CERTAIN)
        adjusted = logits + 3 * agree + scores / 4
        return {
            "alone": logits,
            "share": soft_assignment(adjusted, unmatched=_UNMATCHED),
            **_margins(adjusted),
            "scored": scores,
            "parents_agree": agree,
            "parents_differ": (ours >= 0)[:, None] * (has_source - agree),
            "table": np.minimum(tables[pair.place], _CERTAIN / 2),
            **{
                name: pair.features[name]
                for name in ("required", "place_gap", "synonym_wider_least")
            },
        }


def _margins(logits: Array) -> Features:
    """By how much each beats the best other of its row, and of its column."""
    margins = {}
    for name, axis in (("over_sources", 0), ("over_targets", 1)):
        padded = np.insert(logits, 0, -_CERTAIN, axis=axis)
        second, best = np.split(np.sort(padded, axis=axis).take([-2, -1], axis=axis), 2, axis=axis)
        margins[name] = (logits - np.where(logits == best, second, best)).clip(-4, 4)
    return margins


def _links(sides: Sequence[Side]) -> Array:
    """Children by parents."""
    places = {side.table.id: place for place, side in enumerate(sides)}
    links = np.zeros((len(sides), len(sides)))
    for child, side in enumerate(sides):
        links[child, [places[t.id] for t in side.parents.values() if t.id in places]] = 1
    np.fill_diagonal(links, 0)
    return links


def _shortlist(sources: Sequence[Side], targets: Sequence[Side], wanted: int) -> Array:
    """For each target, the sources that share the most rare words with it."""
    if len(sources) <= wanted:
        return np.ones((len(sources), len(targets)), bool)
    bags = []
    for side in (*sources, *targets):
        words = [*side.phrases.words[1:], *side.words * 3]
        bags.append(
            Counter([*words, *(str(g) for word in words for g in synonyms().of_word.get(word, ()))])
        )
    uses = Counter(term for bag in bags for term in bag)
    places = {term: place for place, term in enumerate(t for t, n in uses.items() if n > 1)}
    vectors = np.zeros((len(bags), len(places)), np.float32)
    for vector, bag in zip(vectors, bags, strict=True):
        for term in bag.keys() & places.keys():
            vector[places[term]] = np.sqrt(bag[term]) * np.log(1 + len(bags) / uses[term])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    likeness = vectors[: len(sources)] @ vectors[len(sources) :].T
    return (-likeness).argsort(axis=0, kind="stable").argsort(axis=0) < wanted


def match_sides(
    schemas: SchemaPair, model: Model, prefer: Callable[[list[TablePair]], TablePair]
) -> list[tuple[TablePair, float, list[Match]]]:
    """Each target's source, the confidence in it, and the likeliest of the undecided columns."""
    columns = [pair.column_logits(model) for pair in schemas.pairs]
    alone = model["table"].logits(schemas.table_features(columns))
    linked = model["linked table"].logits(schemas.linked_features(alone, columns))
    tables = schemas.matrix(linked)
    found = []
    for place in schemas.chosen(linked, prefer):
        pair = schemas.pairs[place]
        features = schemas.final_features(pair, columns[place], tables)
        confidences = sigmoid(model["final column"].logits(features)).clip(max=_HIGHEST)
        confidences = np.where(pair.decisions, pair.decisions.clip(0) * 2.0, confidences)
        matches = [
            Match(
                pair.source.table,
                pair.source.columns[i],
                pair.target.columns[j],
                round(float(confidences[i, j]), 4),
                _evidence(pair.features | features, (i, j), confidences.shape),
            )
            for i, j in zip(*best_assignment(confidences), strict=True)
            if not pair.decisions[i, j]
        ]
        found.append((pair, min(float(sigmoid(linked[place])), _HIGHEST), matches))
    return found


_EVIDENCE = {
    "opposites": "opposite names",
    "parents_agree": "refer to paired tables",
    "both_keys": "the key of both tables",
    "seeded": "values found in the table it refers to",
    "name_fits": "names the rows",
    "email_fits": "email addresses",
    "flag_fits": "a flag",
    "date_fits": "dates",
    "required": "the target needs a value",
}


def _evidence(features: Features, cell: tuple[int, int], shape: tuple[int, ...]) -> str:
    def value(name: str) -> float:
        return np.broadcast_to(features[name], shape)[cell]

    reasons = [text for name, text in _EVIDENCE.items() if value(name) > 0.6]
    if value("spelt_least") > 0.99:
        reasons.insert(0, "same name")
    elif value("meant_wider_most") > 0.6:
        reasons.insert(0, "related name")
    return "; ".join(reasons) or "the best fit that is left"
