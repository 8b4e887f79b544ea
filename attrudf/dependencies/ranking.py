"""Ranks candidate links twice: each by itself, then with what the other links suggest."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Self

import numpy as np

from attrudf.dependencies.candidates import Candidate
from attrudf.dependencies.conventions import Conventions
from attrudf.dependencies.features import containment_features
from attrudf.dependencies.findings import CONFIDENCE_DIGITS, Address, KnownLink
from attrudf.models import Features, Model, sigmoid
from attrudf.signature import Array

_HIGHEST_CONFIDENCE = 0.9999  # only a declared link is certain
_SHORTLISTED = 0.004
_FITTED_TABLES = 100  # the size of the largest schemas that the weights were fitted on
_DILUTION = 0.5
_STATED_LOGIT = 3.0  # about 0.95
_HEARSAY_DISCOUNT, _COMPOSITE_DISCOUNT = 0.75, 1.0  # not learnt: see docs/training.md
_COMPARED = (  # between the rival parents of one child
    *("parent_width", "parent_size", "parent_key", "other_children", "parent_is_child"),
    *("name_of_table", "name_of_column", "table_names_table", "parent_has_label"),
    *("has_sentinel", "siblings_have_orphans"),
)


@dataclass(frozen=True)
class Graph:
    """Links as numbers: an entry for each candidate, then for each known link.

    Children and parents are numbered together, so that a key can be seen to be a child as well.
    """

    children: Array
    rivalries: Array  # the links of one rivalry exclude each other
    child_tables: Array
    anchors: Array  # the child's column that the link turns on
    names: Array  # that column's name
    endings: Array  # the last word of its name
    places: Array  # its position
    is_composite: Array
    parents: Array
    parent_tables: Array

    @classmethod
    def of(
        cls, candidates: Sequence[Candidate], known: Sequence[KnownLink], conventions: Conventions
    ) -> "Graph":
        numbers: dict[Hashable, int] = {}

        def number(thing: Hashable) -> int:
            return numbers.setdefault(thing, len(numbers))

        @cache
        def of_parent(parent: Address) -> tuple[int, ...]:
            return number(_unordered(parent)), number(parent.table_id)

        @cache
        def of_child(child: Address, column_id: str) -> tuple[int, ...]:
            layout = conventions.layouts[child.table_id]
            name, is_composite = layout.names[column_id], len(child.column_ids) > 1
            anchor = child._replace(column_ids=(column_id,))
            # Columns with no word for a name are nobody's namesakes.
            family = layout.table.schema, is_composite, child.condition
            names = (
                (family, own) if name.words else anchor for own in (name.whole, name.words[-1:])
            )
            things = _unordered(child), (anchor, is_composite), child.table_id, anchor, *names
            return *map(number, things), layout.positions[column_id], is_composite

        links = [(*own.ends, own.child.column.id) for own in candidates]
        links += [(own.child, own.parent, own.child.column_ids[-1]) for own in known]
        entries = [of_child(child, anchor) + of_parent(parent) for child, parent, anchor in links]
        return cls(*np.array(entries, np.int64).reshape(-1, len(fields(cls))).T)

    def take(self, kept: Array) -> "Graph":
        return Graph(*(getattr(self, field.name)[kept] for field in fields(self)))


@dataclass(frozen=True)
class Described:
    """Candidates as the first network sees them, each by itself. All arrays have an entry each."""

    features: Features
    containments: Array  # rows of `Candidate.containment`
    least_shares: Array
    rival_tables: Array  # how many could have been the parent's
    is_stated: Array  # by a join, or by a list of types

    def __len__(self) -> int:
        return len(self.containments)

    @property
    def is_refuted(self) -> Array:
        return self.containments[:, 0] < self.least_shares

    def inputs(self) -> Features:
        return self.features | containment_features(self.containments, self.features["chance"])

    def hopeful(self) -> Self:
        """As if all tests came out as the signatures suggest."""
        return replace(self, containments=self.containments * [1, 1, 0])

    def shortlist(self, model: Model) -> Array:
        """The indexes of the candidates that stand a chance, or would if they held."""
        chances = sigmoid(model["ranker"].logits(self.hopeful().inputs()))
        return np.flatnonzero((chances >= _SHORTLISTED) | self.is_stated)

    def take(self, kept: Array) -> Self:
        return replace(
            self,
            features={name: own[kept] for name, own in self.features.items()},
            **{name: getattr(self, name)[kept] for name in _ARRAYS},
        )


_ARRAYS = [field.name for field in fields(Described)[1:]]


@dataclass(frozen=True)
class Ranking(Described):
    """Candidates among each other and the known links."""

    graph: Graph
    known: Array  # the confidences of the graph's last entries

    @classmethod
    def of(cls, batches: Sequence[Described], graph: Graph, known: Array) -> "Ranking":
        names = batches[0].features
        features = {name: np.concatenate([own.features[name] for own in batches]) for name in names}
        arrays = {name: np.concatenate([getattr(own, name) for own in batches]) for name in _ARRAYS}
        return cls(features, **arrays, graph=graph, known=known)

    def take(self, kept: Array) -> Self:
        entries = np.append(kept, np.arange(len(self), len(self) + len(self.known)))
        return replace(super().take(kept), graph=self.graph.take(entries))

    def confidences(self, model: Model) -> Array:
        features = self.in_context(model)
        chances = self._shares(model["reranker"].logits(features))
        kept = np.where(self.is_stated, 1, np.exp(-_discounts(features)))  # of the odds
        chances = chances * kept / (1 - chances + chances * kept)
        graph = self.graph.take(np.arange(len(self)))
        # Of two keys that hold each other's values, only one refers to the other.
        forwards, reverse = (
            _pairs(graph.children, graph.parents),
            _pairs(graph.parents, graph.children),
        )
        chances /= _totals(chances, forwards).clip(1)  # the parts of a key pair up in only one way
        backwards = _lookup(chances, forwards, reverse)
        loses = (backwards > chances) | ((backwards == chances) & (graph.children < graph.parents))
        chances = np.where(loses, np.minimum(chances, 1 - backwards), chances)
        # A part of a composite link is no link of its own to the same table.
        whole = _totals(chances * graph.is_composite, _pairs(graph.anchors, graph.parent_tables))
        chances = np.where(graph.is_composite, chances, np.minimum(chances, (1 - whole).clip(0)))
        return np.round(chances, CONFIDENCE_DIGITS)

    def _shares(self, logits: Array) -> Array:
        """The probability of each candidate. Those of one rivalry add up to 1 at most."""
        logits = logits.astype(float) - self._dilutions()
        # Someone who knew the schema stated it, but a join does not say which key is the child.
        stated = _STATED_LOGIT + np.logaddexp(0, logits)
        stated -= 2 * _STATED_LOGIT * self.features["child_is_key"] * sigmoid(-logits - 4)
        odds = np.exp(np.where(self.is_stated, stated, logits).clip(-30, 30)) * ~self.is_refuted
        rivals = _totals(odds, self.graph.rivalries[: len(self)])
        return odds / np.maximum(1 + odds, rivals) * _HIGHEST_CONFIDENCE

    def _dilutions(self) -> Array:
        """The more tables there are, the likelier that one fits by luck, unless it is named."""
        chance, name, is_own = (self.features[n] for n in ("chance", "name_best", "same_table"))
        crowding = np.log(np.maximum(self.rival_tables / _FITTED_TABLES, 1))
        return _DILUTION * crowding * chance * (1 - name) * (1 - is_own)

    def in_context(self, model: Model) -> Features:
        """The features, and what the first ranking of all links adds to them."""
        inputs = self.inputs()
        logits = model["ranker"].logits(inputs)
        chances = self._shares(logits)
        is_telling = np.append(1 - inputs["chance"], np.ones(len(self.known)))
        is_whole = (1 - inputs["has_orphans"]) * (1 - inputs["has_sentinel"] / 2)
        is_whole = np.append(is_whole, np.ones(len(self.known)))
        context = _context(self.graph, np.append(chances, self.known), is_telling, is_whole)
        features = inputs | {name: own[: len(self)] for name, own in context.items()}
        features |= {"first_logit": logits.clip(-6, 6), "first_chance": chances}
        # Among parents with equal keys, the true one is the one that the others refer to.
        rivalries = self.graph.rivalries[: len(self)]
        total = _totals(chances, rivalries) + 1e-6
        for name in _COMPARED:
            mean = _totals(chances * features[name], rivalries) / total
            features[f"{name}_ahead"] = (features[name] - mean).clip(-3, 3)
        return features


def _discounts(features: Features) -> Array:
    """By how much the logits are too high in real databases, as against generated ones.

    Nameless columns of a short value or two vouch for each other, and are wrong together. And
    where few combinations are missing from a composite key, two columns fit it by luck.
    """
    is_nameless = 1 - np.maximum(features["name_best"], features["actor_of_people"])
    is_slight = features["child_is_few"] * (1 - features["child_is_long"])
    hearsay = is_nameless * is_slight * features["other_children"]
    is_lucky = features["is_composite"] * (1 - features["parts_surprise"] / 4)
    return _HEARSAY_DISCOUNT * hearsay + _COMPOSITE_DISCOUNT * is_lucky


def _context(graph: Graph, chances: Array, is_telling: Array, is_whole: Array) -> Features:
    """The last two say how surely a fit is more than luck, and how nearly all values fit."""
    is_single = 1 - graph.is_composite
    singles = chances * is_single
    tables = _pairs(graph.child_tables, graph.parent_tables)
    own = _totals(chances, graph.rivalries)
    claims = _totals(chances, graph.parents)
    from_same_table = _totals(chances, _pairs(graph.child_tables, graph.parents))
    place = _pairs(graph.child_tables, graph.places + 1)
    backwards = _lookup(chances, tables, _pairs(graph.parent_tables, graph.child_tables))
    in_same_place = _totals(chances, _pairs(graph.places, graph.parents)) - chances
    links = _pairs(graph.children, graph.parents)
    context = {
        "rival_chance": own - chances,
        "rivals": np.log(_totals(np.ones(len(chances)), graph.rivalries)),
        "other_children": np.log1p(claims - from_same_table).clip(max=4),
        "other_roles": np.minimum(from_same_table - chances, 2),
        "other_key_used": np.minimum(_totals(chances, tables) - from_same_table, 1),
        "best_claim": chances / (claims + 0.02),
        "unclaimed": np.exp(chances - claims),  # a small table has little other reason to exist
        "same_place": in_same_place / (claims - chances + 3),
        "link_backwards": _lookup(chances, links, _pairs(graph.parents, graph.children)),
        "tables_backwards": backwards.clip(max=1) * (graph.child_tables != graph.parent_tables),
        "child_is_parent": np.log1p(_lookup(chances, graph.parents, graph.children)).clip(max=4),
        "parent_is_child": _lookup(chances, graph.children, graph.parents).clip(max=1),
        "link_before": np.minimum(_lookup(singles, place, place - 1), 1),
        "link_after": np.minimum(_lookup(singles, place, place + 1), 1),
        "other_links": np.log1p(_totals(chances, graph.child_tables) - own),
        "parent_links": np.log1p(_lookup(chances, graph.child_tables, graph.parent_tables)),
        "anchors_composite": _totals(chances - singles, graph.anchors).clip(max=1) * is_single,
    }
    # A parent that lacks values of many columns of its kind is not the list of those values.
    kin = is_telling**2 * chances**0.2
    strays = _totals(kin * (1 - is_whole), graph.parents) - kin * (1 - is_whole)
    context["siblings_have_orphans"] = strays / (_totals(kin, graph.parents) - kin + 1)
    # Many columns that all hold one or two values say little more than one of them does.
    proof = chances * is_whole * is_telling**3
    context["parent_is_proven"] = np.log1p(_totals(proof, graph.parents) - proof).clip(max=2)
    for title, weights in (("extends", chances), ("within", is_telling * is_whole * chances**0.2)):
        onward, targets = _onward(graph, weights)
        further = _pairs(graph.children, targets)
        context[f"parent_{title}_rival"] = onward * np.isin(further, links)
        context[f"rival_{title}_parent"] = _lookup(onward * chances, further, links).clip(max=1)
    # Columns with one name, or one last word, tend to have one parent.
    for title, names in (("namesakes", graph.names), ("endings", graph.endings)):
        agreeing = _totals(chances, _pairs(names, graph.parents)) - chances
        others = (_totals(chances, names) - own).clip(0)
        context[f"{title}_agree"] = agreeing / (others + 0.5)
        context[f"{title}_differ"] = (others - agreeing) / (others + 0.5)
    return context


def _onward(graph: Graph, weights: Array) -> tuple[Array, Array]:
    """For each link, the weightiest link from its parent: that weight, and where it leads."""
    order = np.lexsort((-weights, graph.children))
    children, firsts = np.unique(graph.children[order], return_index=True)
    best = order[firsts[children.searchsorted(graph.parents).clip(max=len(children) - 1)]]
    return np.where(graph.children[best] == graph.parents, weights[best], 0), graph.parents[best]


def _unordered(columns: Address) -> Address:
    return columns._replace(column_ids=tuple(sorted(columns.column_ids)))


def _pairs(first: Array, second: Array) -> Array:
    return first << 32 | second


def _totals(amounts: Array, groups: Array) -> Array:
    """For each entry, the sum of the amounts in its group."""
    numbers = np.unique(groups, return_inverse=True)[1]
    return np.bincount(numbers, amounts)[numbers]


def _lookup(amounts: Array, groups: Array, wanted: Array) -> Array:
    """The sum of the amounts in each wanted group; 0 where there is no such group."""
    known, numbers = np.unique(groups, return_inverse=True)
    found = known.searchsorted(wanted).clip(max=len(known) - 1)
    return np.where(known[found] == wanted, np.bincount(numbers, amounts)[found], 0)
