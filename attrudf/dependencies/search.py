"""The keys and links of some tables: the entry points of this package."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from attrudf.confidence import SUGGESTED
from attrudf.dependencies.candidates import Candidate, Proposer
from attrudf.dependencies.conventions import Conventions
from attrudf.dependencies.copies import find_copies
from attrudf.dependencies.evidence import MUCH_DOUBT, describe_test, explain
from attrudf.dependencies.features import Describer
from attrudf.dependencies.findings import (
    Address,
    Ends,
    ExactResults,
    Key,
    KnownLink,
    Link,
    Status,
)
from attrudf.dependencies.keys import KeyedTable, Parts, keyed_tables
from attrudf.dependencies.naming import PLAIN_MENTION, TELLING_MENTION, thing_name
from attrudf.dependencies.parent_index import names_of
from attrudf.dependencies.ranking import Described, Graph, Ranking
from attrudf.dependencies.values import Values
from attrudf.models import Model, shipped_model
from attrudf.names import reference
from attrudf.signature import Array, Form, Kind
from attrudf.tables import Table, TableProfile

_BATCH = 20_000
_LEAST_SHOWN = 0.05
_WORTH_A_TEST = 0.03
_WORTH_A_LONG_TEST = 0.2
_FEW_ROWS = 20
_MANY_ROWS = 500_000
_OPEN_CONFIDENCE, _CONFIDENCE_OF_A_PART = 0.3, 0.1
_DAMAGED_CONFIDENCE = 0.6
_LITTLE_LUCK, _MUCH_CHANCE = 0.1, 0.5
_COPIED_VALUES = 0.2  # how far the distinct counts of a key and of its copied label may differ


def find_keys(
    profiles: Sequence[TableProfile], conventions: Conventions, results: ExactResults
) -> list[Key]:
    """The profiles need only the columns of `Conventions.key_columns`."""
    tables = keyed_tables(profiles, conventions, results, shipped_model("dependencies"))
    return [
        key
        for table in tables.values()
        for key, parts in table.keys.items()
        if (key.confidence >= SUGGESTED or _is_worth_listing(key, parts))
        and not _is_repeated_reference(key, table, conventions)
    ]


def _is_repeated_reference(key: Key, table: KeyedTable, conventions: Conventions) -> bool:
    """As employee_id in a table of pay rises. It is part of the key, and no key with duplicates."""
    parts, ids = table.keys[key], key.address.column_ids
    if len(parts) != 1 or parts[0].is_unique or ids in key.table.weak_keys:
        return False
    named = conventions.habits[key.table.schema].stems.get(parts[0].name.stem)
    is_part = any(set(ids) < set(own.address.column_ids) for own in table.keys)
    return is_part and named is not None and named is not table.layout


def _is_worth_listing(key: Key, parts: Parts) -> bool:
    """An unlikely key is listed only if it is unique, and needs all its parts for that."""
    ids = key.address.column_ids
    if ids in key.table.weak_keys or any(set(own) <= set(ids) for own in key.table.keys):
        return ids in key.table.weak_keys
    if len(parts) == 1:
        return parts[0].is_unique
    return key.status != Status.HAS_DUPLICATES and not any(part.is_unique for part in parts)


def declared_links(
    children: Iterable[Table], tables: Mapping[str, Table], results: ExactResults
) -> list[Link]:
    """The constraints of `children` whose parents are among `tables`, which goes by id."""
    links = []
    for child in children:
        for key in dict.fromkeys(child.foreign_keys):
            parent = tables.get(key.parent)
            own, theirs = ({c.id: c for c in t.columns} if t else {} for t in (child, parent))
            if parent and theirs.keys() >= set(key.parent_columns):
                columns = tuple(own[i] for i in key.columns)
                link = Link(child, columns, parent, tuple(theirs[i] for i in key.parent_columns))
                links.append(_declared(link, results, is_validated=key.is_validated))
    return links


def _declared(link: Link, results: ExactResults, *, is_validated: bool) -> Link:
    count = results.counts.get(link.addresses[1])
    duplicates = 0 if link.addresses[1].column_ids in link.parent.keys else None
    duplicates = count.duplicate_keys if count and not count.is_probe else duplicates
    link = replace(link, status=Status.DECLARED, duplicate_keys=duplicates)
    if is_validated:
        return replace(link, evidence="declared as a constraint")
    evidence = "declared as a constraint that does not cover all rows"
    if tested := results.inclusions.get(link.addresses):
        return replace(
            link,
            status=Status.HAS_ORPHANS if tested.orphan_rows else Status.DECLARED,
            containment=1 - tested.orphan_rows / max(tested.filled, 1),
            orphan_rows=tested.orphan_rows,
            evidence=f"{evidence}; {describe_test(tested)}",
            verified_at=tested.tested_at,
        )
    if former := results.former_inclusions.get(link.addresses):
        evidence += f"; before the last change, {describe_test(former)}"
    return replace(link, evidence=evidence, verified_at=former.tested_at if former else None)


class LinkSearch:
    """The undeclared links from `children` to `parents` and to each other, in linear time.

    A parent's profile needs only the columns of `Conventions.key_columns`. `other_links` are those
    found earlier for the other tables. `rejected` has pairs of single columns. The answers follow
    the inclusion tests in `results`, to which verification adds.
    """

    def __init__(
        self,
        children: Sequence[TableProfile],
        parents: Sequence[TableProfile],
        conventions: Conventions,
        results: ExactResults,
        other_links: Iterable[KnownLink] = (),
        rejected: Container[Ends] = (),
        model: Model | None = None,
    ) -> None:
        """A `model` without a ranker, as in training, leaves the candidates without a shortlist."""
        self._conventions, self._results = conventions, results
        self._model = model or shipped_model("dependencies")
        profiles = {profile.table.id: profile for profile in (*parents, *children)}
        self.tables = keyed_tables(list(profiles.values()), conventions, results, self._model)
        self.copies = find_copies(self.tables.values(), conventions)
        searched = [self.tables[profile.table.id] for profile in children]
        declared = list(self._declared_links())
        ours = {table.table.id for table in searched}
        others = [link for link in other_links if link.child.table_id not in ours]
        known = list({own[:2]: own for own in filter(self._exists, others + declared)}.values())
        self._known = known
        columns = [values for table in searched for values in self._children(table)]
        # Columns that a constraint covers have their parent already.
        settled: set[tuple[object, ...]] = {
            (own.child.table_id, frozenset(own.child.column_ids)) for own in declared
        }
        settled |= {
            (own.child.table_id, frozenset((column_id,)), own.parent.table_id)
            for own in declared
            for column_id in own.child.column_ids
        }
        proposer = Proposer(self.tables, conventions, self.copies, results, rejected)
        self.candidates: list[Candidate] = []
        self._ranking = self._shortlist(
            own
            for own in proposer.candidates(columns, known)
            if (start := (own.child.table.id, frozenset(own.ends[0].column_ids))) not in settled
            and (*start, own.key.table.id) not in settled
        )

    def _shortlist(self, proposed: Iterator[Candidate]) -> Ranking | None:
        """Fills `candidates`. Most stand no chance, so it holds only a batch of those at a time."""
        describer, batches = Describer(self.tables, self._conventions), []
        while batch := list(islice(proposed, _BATCH)):
            described = self._describe(batch, describer)
            kept = np.arange(len(batch))
            if "ranker" in self._model:
                damaged = np.flatnonzero(_is_damaged(described))
                kept = np.union1d(described.shortlist(self._model), damaged)
            self.candidates += [batch[index] for index in kept.tolist()]
            batches.append(described.take(kept))
        if not self.candidates:
            return None
        graph = Graph.of(self.candidates, self._known, self._conventions)
        return Ranking.of(batches, graph, np.array([link.confidence for link in self._known]))

    def _declared_links(self) -> Iterator[KnownLink]:
        for table_id, layout in self._conventions.layouts.items():
            for key in layout.table.foreign_keys:
                yield KnownLink(
                    Address(table_id, key.columns), Address(key.parent, key.parent_columns), 1.0
                )

    def _exists(self, link: KnownLink) -> bool:
        layout = self._conventions.layouts.get(link.child.table_id)
        return layout is not None and layout.names.keys() >= set(link.child.column_ids)

    def _children(self, table: KeyedTable) -> list[Values]:
        """Under a condition, a column goes by the type's value, if any of those names a table.

        A column that holds the keys of a list of types goes by the name of that list.
        """
        habits = self._conventions.habits[table.table.schema]
        names = {
            own: thing_name(self._results.extracts[own.address].table_name or own.condition.value)
            for own in table.extracts
            if own.condition
        }
        polymorphic = {
            values.column
            for values, name in names.items()
            if any("".join(name.words[i:]) in habits.stems for i in range(len(name.words)))
        }
        for values, name in names.items():
            if values.column in polymorphic:
                values.name = name
        for values in table.columns:
            types = habits.list_of_types(table.layout, values.column)
            type_column = table.layout.type_column(values.column) if types else None
            if types and type_column and type_column.id in table.by_id:
                table.by_id[type_column.id].name = types.name.core
        return table.columns + table.extracts

    def _describe(self, candidates: list[Candidate], describer: Describer) -> Described:
        def rival_tables(own: Candidate) -> int:
            schema = own.child.table.schema
            is_near = schema == own.key.table.schema
            return (
                self._conventions.habits[schema].size if is_near else len(self._conventions.layouts)
            )

        untested = ExactResults()
        return Described(
            features=describer.describe(candidates),
            containments=np.array([own.containment(untested) for own in candidates]),
            least_shares=np.array([own.least_share for own in candidates]),
            rival_tables=np.array(list(map(rival_tables, candidates))),
            is_stated=np.array([own.is_joined or self._is_listed(own) for own in candidates]),
        )

    def _is_listed(self, candidate: Candidate) -> bool:
        """Whether a list of types says that the child's rows refer to the parent's table."""
        key = candidate.key
        is_meant = candidate.listed_table(self._results) == key.table.name
        return is_meant and key is next(iter(self.tables[key.table.id].keys))

    def ranking(self) -> Ranking | None:
        """With the tests so far; None if there are no candidates."""
        if self._ranking is None:
            return None
        containments = np.array([own.containment(self._results) for own in self.candidates])
        return replace(self._ranking, containments=containments)

    def links(self) -> list[Link]:
        if (ranking := self.ranking()) is None:
            return []
        confidences = self._confidences(ranking)
        is_open = self._needs_more_evidence(ranking)
        confidences[is_open] = confidences[is_open].clip(max=_OPEN_CONFIDENCE)
        chosen = _with_pairs_doubted(self._chosen(confidences, _LEAST_SHOWN), self._known)
        chosen = _with_parts_implied(chosen, self._known)
        chosen = _without_copied_columns(_with_conditions_settled(chosen))
        return [self._link(candidate, confidence) for candidate, confidence in chosen.items()]

    def _confidences(self, ranking: Ranking) -> Array:
        """Orphans speak against a link, yet the worst damage must not hide a plainly named one."""
        confidences, is_damaged = ranking.confidences(self._model), _is_damaged(ranking)
        rivalries = ranking.graph.rivalries[: len(ranking)]
        rivals = np.bincount(rivalries, confidences)[rivalries] - confidences
        is_alone = np.bincount(rivalries, is_damaged)[rivalries] == 1
        floor = np.where(is_damaged & is_alone & (rivals < SUGGESTED), _DAMAGED_CONFIDENCE, 0)
        return np.maximum(confidences, floor)

    def _needs_more_evidence(self, ranking: Ranking) -> Array:
        """Links of which signatures alone cannot make a suggestion.

        No shared value has been seen, or the rows may refer to several tables, or the parent is
        itself a reference that is unique by accident.
        """
        features = ranking.features
        is_unseen = (ranking.containments[:, 2] > 0.9) & (features["chance"] < 0.1)
        is_unseen &= features["name_best"] < TELLING_MENTION
        split = {where[:2] for where, own in self._results.extracts.items() if not own.table_name}
        is_unsplit = np.array([own.child.address[:2] not in split for own in self.candidates])
        is_unsplit &= (features["child_has_type_column"] > 0) & (
            features["name_best"] < PLAIN_MENTION
        )
        # Without a type column too, object_id fits the largest of its parents by luck, or in part.
        is_any = np.array([own.child.name.says_any_row for own in self.candidates])
        is_any &= features["name_best"] < TELLING_MENTION
        is_any &= (features["chance"] > _MUCH_CHANCE) | (ranking.containments[:, 0] < 1)
        is_edge = np.array([_is_end_of_edge(own.parent) for own in self.candidates])
        return (is_unseen | is_unsplit | is_any | is_edge) & ~ranking.is_stated

    def worth_testing(self) -> list[Candidate]:
        """The untested candidates that stand a chance, or would if they held."""
        if (ranking := self.ranking()) is None:
            return []
        chances, rivalries = (
            self._confidences(ranking),
            ranking.graph.rivalries[: len(ranking)],
        )
        # There is little to hope for a child whose parent has been seen already.
        settled = np.bincount(rivalries, chances * (1 - ranking.containments[:, 2]))[rivalries]
        hopes = ranking.hopeful().confidences(self._model) * (1 - settled)
        rows = np.array([own.child.rows + own.parent.rows for own in self.candidates])
        hopes[(rows > _MANY_ROWS) & (hopes < _WORTH_A_LONG_TEST) & ~self._needs_probe()] = 0
        chosen = self._chosen(np.maximum(chances, hopes), _WORTH_A_TEST)
        return [own for own in chosen if not self._is_tested(own)]

    def _needs_probe(self) -> Array:
        return np.array([needs_probe(own) for own in self.candidates])

    def _is_tested(self, candidate: Candidate) -> bool:
        return (
            candidate.ends in self._results.inclusions and candidate.key.status != Status.CANDIDATE
        )

    def _chosen(self, confidences: Array, least: float) -> dict[Candidate, float]:
        indexes = np.flatnonzero(confidences >= least).tolist()
        return {self.candidates[index]: float(confidences[index]) for index in indexes}

    def _link(self, candidate: Candidate, confidence: float) -> Link:
        results, link = self._results, untested_link(candidate)
        tested = results.inclusions.get(candidate.ends)
        last = tested or results.former_inclusions.get(candidate.ends)
        status, containment = Status.CANDIDATE, candidate.containment(results)[1]
        if tested:
            containment = 1 - tested.orphan_rows / tested.filled
            if candidate.key.status != Status.CANDIDATE:
                status = Status.HAS_ORPHANS if tested.orphan_rows else Status.VERIFIED
        reasons = explain(candidate, results)
        for copy_id, left in results.in_copies.get(candidate.ends, {}).items() if tested else ():
            if (found := left.filled - left.orphan_rows) and copy_id in self._conventions.layouts:
                some = f"{found:,} of the" if left.orphan_rows else "all"
                reasons.insert(
                    1, f"{some} orphans have their parent in {self._name(copy_id, link.child)}"
                )
        if live_id := self.copies.get(link.child.id):
            reasons.append(f"the child is a history or backup of {self._name(live_id, link.child)}")
        return replace(
            link,
            status=status,
            confidence=confidence,
            containment=containment,
            orphan_rows=tested.orphan_rows if tested else None,
            evidence="; ".join(reasons),
            duplicate_keys=candidate.key.duplicate_keys,
            verified_at=last.tested_at if last and not last.is_probe else None,
            is_from_copy=live_id is not None,
            is_misspelt=bool(last and last.misspelt_rows),
            converts=status == Status.VERIFIED or _seems_to_convert(candidate),
        )

    def _name(self, table_id: str, seen_from: Table) -> str:
        table = self._conventions.layouts[table_id].table
        return reference(*[table.schema] * (table.schema != seen_from.schema), table.name)


def _is_end_of_edge(key: Values) -> bool:
    """Such as from_currency beside to_currency, in a table so small that it is unique."""
    if not key.name.says_role or key.rows > _FEW_ROWS or key.address.column_ids in key.table.keys:
        return False
    others = (name for name in key.layout.names.values() if name != key.name and name.says_role)
    return any(len(set(name.words) ^ set(key.name.words)) == 2 for name in others)


def _is_damaged(ranking: Described) -> Array:
    """Links such as orders.customer_id to the key of customers, with a third of orphans or more.

    With fewer, it is enough to have the key's own name and many values that are no luck.
    """
    features, shares = ranking.features, ranking.containments[:, 0]
    is_plain = (features["name_of_table"] > 0.9) & (features["name_says_key"] > 0)
    is_plain &= (features["name_of_own_table"] == 0) & (features["child_is_few"] <= 0.1)
    is_plain &= features["name_is_generic"] == 0
    is_same = (features["name_is_same"] > 0) & (features["child_is_unique"] == 0)
    is_same &= (features["chance"] < 0.1) & (features["child_is_few"] <= 0.01) & (shares < 1)
    is_to_key = (features["parent_is_first_key"] > 0) & (features["is_composite"] == 0)
    return np.where(shares < 0.7, is_plain, is_same) & is_to_key & ~ranking.is_refuted


def untested_link(candidate: Candidate) -> Link:
    table = candidate.child.table
    columns = tuple(table.columns[child.position] for child in candidate.children)
    key = candidate.key
    return Link(table, columns, key.table, key.columns, condition=candidate.child.condition)


def needs_probe(candidate: Candidate) -> bool:
    """Whether a full join would be slow, and nothing so far shows that it is worth it."""
    is_doubtful = candidate.is_composite or candidate.overlaps[0].doubt > MUCH_DOUBT / 10
    is_long = candidate.child.rows + candidate.parent.rows > _MANY_ROWS / 5
    is_named = candidate.names.best >= PLAIN_MENTION and not candidate.is_composite
    return is_doubtful and is_long and not (is_named or candidate.is_joined)


def _with_pairs_doubted(
    chosen: dict[Candidate, float], known: Sequence[KnownLink]
) -> dict[Candidate, float]:
    """Two references are no third one to a junction that has their pairs, and an id of its own."""
    links = [*known, *(KnownLink(*own.ends, confidence) for own, confidence in chosen.items())]
    parents = {own.child: own.parent.table_id for own in links if own.confidence >= SUGGESTED}

    def is_pair(own: Candidate) -> bool:
        if not own.is_composite or own.key.confidence >= SUGGESTED or own.is_joined:
            return False
        junction = own.key.table.id
        return all(parents.get(part.address, junction) != junction for part in own.children)

    return {own: min(c, _CONFIDENCE_OF_A_PART) if is_pair(own) else c for own, c in chosen.items()}


def _with_parts_implied(
    chosen: dict[Candidate, float], known: Sequence[KnownLink]
) -> dict[Candidate, float]:
    """A part of a composite link refers only to where the same part of the parent's key refers.

    A link to a table that the part names stands by itself.
    """
    confidences = {link[:2]: link.confidence for link in known}
    confidences |= {own.ends: confidence for own, confidence in chosen.items()}
    key_parts = defaultdict(list)
    for own, confidence in chosen.items():
        if own.is_composite and confidence >= SUGGESTED:
            for child, part in zip(own.children, own.parents, strict=True):
                key_parts[child].append(part.address)
    settled = {}
    for own, confidence in chosen.items():
        parts = [part for part in key_parts[own.child] if part != own.key.address]
        if parts and not own.is_composite and own.names.with_table < TELLING_MENTION:
            implied = max(confidences.get((part, own.key.address), 0) for part in parts)
            confidence = min(confidence, max(implied, _CONFIDENCE_OF_A_PART))
        settled[own] = confidence
    return settled


def _with_conditions_settled(chosen: dict[Candidate, float]) -> dict[Candidate, float]:
    """A column keeps its links with conditions if it is polymorphic, and the others if not.

    It is if a value of its type column names the parent, or if the parents differ. It is not if
    the table that the column itself names serves for all types.
    """
    parents = defaultdict(set)
    polymorphic = set()
    for own, confidence in chosen.items():
        if own.child.condition and confidence >= SUGGESTED:
            column = own.child.address[:2]
            parents[column].add(own.key.table.id)
            is_renamed = own.child.name != own.child.layout.names[own.child.column.id]
            is_named = is_renamed and names_of(own.child, own.parent).with_table >= TELLING_MENTION
            if is_named or len(parents[column]) > 1:
                polymorphic.add(column)
    for own, confidence in chosen.items():
        column, overlap = own.child.address[:2], own.overlaps[0]
        is_named = own.names.with_table >= PLAIN_MENTION and confidence >= SUGGESTED
        if column in polymorphic and is_named and not (own.child.condition or own.is_composite):
            holds = overlap.value_share == 1 and overlap.luck + overlap.doubt < _LITTLE_LUCK
            if holds or parents[column] == {own.key.table.id}:
                polymorphic.remove(column)
    return {
        own: confidence
        for own, confidence in chosen.items()
        if (own.child.address[:2] in polymorphic) == (own.child.condition is not None)
    }


def _without_copied_columns(chosen: dict[Candidate, float]) -> dict[Candidate, float]:
    """Drops product_name beside product_id: it varies in step with a link to a better key."""
    suggested = defaultdict(list)
    for own, confidence in chosen.items():
        if confidence >= SUGGESTED and not own.is_composite:
            suggested[own.child.table.id, own.key.table.id].append(own)

    def is_copied(own: Candidate) -> bool:
        for other in suggested.get((own.child.table.id, own.key.table.id), ()):
            standing, better = ((k.key.confidence, -k.parent.position) for k in (own, other))
            if better > standing and _is_in_step(own.child, other.child):
                return True
        return False

    return {own: c for own, c in chosen.items() if own.is_composite or not is_copied(own)}


def _is_in_step(copy: Values, key: Values) -> bool:
    """A copied name may be out of date. Another key must repeat exactly as this one does."""
    if copy is key or copy.filled > key.filled:
        return False
    if copy.name.says_key and copy.is_complete and key.is_complete:
        return np.array_equal(np.sort(copy.repeats), np.sort(key.repeats))
    return abs(copy.distinct - key.distinct) <= _COPIED_VALUES * key.distinct


def _seems_to_convert(candidate: Candidate) -> bool:
    return all(
        child.column.data_type == parent.column.data_type
        or child.signature.tally("forms")[Form.INTEGER] == child.signature.count
        or (child.column.kind == Kind.NUMBER and parent.column.kind == Kind.TEXT)
        for child, parent in zip(candidate.children, candidate.parents, strict=True)
    )
