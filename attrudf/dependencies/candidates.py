"""The columns and keys that could be links, as far as their signatures tell."""

import math
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, filterfalse, groupby, islice, product

from attrudf.dependencies.conventions import Conventions
from attrudf.dependencies.findings import Address, Ends, ExactResults, Inclusion, Key, KnownLink
from attrudf.dependencies.keys import KeyedTable, Parts
from attrudf.dependencies.naming import PLAIN_MENTION, TELLING_MENTION, Agreement, mention
from attrudf.dependencies.overlap import Overlap, estimate_overlap
from attrudf.dependencies.parent_index import FAINT_MENTION, LIKELY_KEY, ParentIndex, names_of
from attrudf.dependencies.values import Values

# The least share of a child's distinct values that its parent must have.
_LEAST_SHARE, _LEAST_SHARE_IF_NAMED, _LEAST_SHARE_OF_A_PART = 0.5, 0.05, 0.7
_FROM_NAMESAKES = 4
_NEAR = 3  # the parts of a reference stand within so many places, unless their names agree
_ARRANGEMENTS = 2
_MUCH_LUCK = 0.5
_OTHER_MODULE = 0.5  # what is left of a name that the own module has a table for
_FEW_VALUES = 3
_SERIAL_DENSITY, _LOW_END = 0.2, 0.15
_SAME_COLUMN = Overlap(1, 1, 0, 0, 1)


@dataclass(frozen=True, eq=False)
class Candidate:
    """Columns that may refer to a key, part by part. The key's most varied part is its anchor."""

    children: Parts
    parents: Parts
    key: Key
    overlaps: tuple[Overlap, ...]
    names: Agreement  # of the anchor
    best_name: float  # the same for the best named parent, even if its values do not fit
    is_joined: bool  # by a view or a query
    anchor: int = 0

    @property
    def child(self) -> Values:
        return self.children[self.anchor]

    @property
    def parent(self) -> Values:
        return self.parents[self.anchor]

    @property
    def is_composite(self) -> bool:
        return len(self.children) > 1

    @cached_property
    def ends(self) -> Ends:
        if not self.is_composite:
            return self.child.address, self.key.address
        ids = tuple(child.column.id for child in self.children)
        return Address(self.child.table.id, ids), self.key.address

    @property
    def least_share(self) -> float:
        is_named = self.names.best >= PLAIN_MENTION and not self.is_composite
        return _LEAST_SHARE_IF_NAMED if is_named or self.is_joined else _LEAST_SHARE

    def listed_table(self, results: ExactResults) -> str:
        """The table that a list of types names for the child's condition; '' if there is none."""
        return results.extracts[self.child.address].table_name if self.child.condition else ""

    def containment(self, results: ExactResults) -> tuple[float, float, float]:
        """The shares of the child's values and rows that have a parent, and the doubt about that.

        Misspelt values count as found, and so do those that an archive of the parent holds.
        """
        tested = results.inclusions.get(self.ends)
        if tested is None:
            return (
                math.prod(overlap.value_share for overlap in self.overlaps),
                math.prod(overlap.row_share for overlap in self.overlaps),
                1.0 if self.is_composite else self.overlaps[0].doubt,
            )
        if tested.is_probe or not tested.filled:
            return 0.0, 0.0, 0.0
        rows = tested.orphan_rows - tested.misspelt_rows
        values = tested.orphan_values - tested.misspelt_values
        for left in results.in_copies.get(self.ends, {}).values():
            rows, values = min(rows, left.orphan_rows), min(values, left.orphan_values)
        row_share = 1 - rows / tested.filled
        if self.is_composite or not row_share:
            return row_share, row_share, 0.0
        return self._value_share(tested, values, row_share), row_share, 0.0

    def _value_share(self, tested: Inclusion, orphans: int, row_share: float) -> float:
        sentinels = min(self.overlaps[0].sentinels, orphans)
        orphans -= sentinels
        distinct, least_found = tested.values or self.child.distinct, 1.0
        if tested.values is None:  # an estimate must leave room for the values that have a parent
            least_found = max(row_share * distinct / 2, 1)
        return 1 - orphans / max(distinct - sentinels, orphans + least_found)


class Proposer:
    def __init__(
        self,
        tables: Mapping[str, KeyedTable],
        conventions: Conventions,
        copies: Mapping[str, str],
        results: ExactResults,
        rejected: Container[Ends],
    ) -> None:
        self._tables, self._copies, self._rejected = tables, copies, rejected
        self._habits = conventions.habits
        self._singles: dict[Values, Key] = {}
        self._composites: dict[Values, list[tuple[Key, Parts]]] = defaultdict(list)
        for table in tables.values():
            for key, parts in table.keys.items():
                if len(parts) == 1:
                    self._singles[parts[0]] = key
                elif parts and table.table.id not in copies:
                    anchor = max(reversed(parts), key=lambda part: part.distinct)
                    self._composites[anchor].append((key, parts))
        self._declared: dict[tuple[str, str], set[Address]] = defaultdict(set)  # by schema and name
        self._fits: dict[Values, list[tuple[Values, Overlap, float]]] = {}  # of one table
        self._joined: dict[Address, list[Values]] = defaultdict(list)
        for one, other in sorted(ends for join in results.joins for ends in _both_ways(join)):
            if parent := self._values(other):
                self._joined[one].append(parent)

    def _values(self, column: Address) -> Values | None:
        table = self._tables.get(column.table_id)
        return table.by_id.get(column.column_ids[0]) if table else None

    def candidates(
        self, children: Sequence[Values], known: Sequence[KnownLink]
    ) -> Iterator[Candidate]:
        found = chain(self._single_candidates(children, known), self._all_composites(children))
        return filterfalse(self._repeats_a_key, found)

    def _all_composites(self, children: Sequence[Values]) -> Iterator[Candidate]:
        anchors = {a: max(k.confidence for k, _ in own) for a, own in self._composites.items()}
        # Others refer also to composite keys that are not their table's first.
        anchors = {a: max(own, 0.1) for a, own in anchors.items() if not _is_accident(a, own)}
        index = _SchemaIndex(anchors)
        # Many keys end in a line_number. The name of the other part then finds the right one.
        by_part: dict[tuple[str, str], list[Values]] = defaultdict(list)
        for anchor in anchors:
            for part in dict.fromkeys(p for _, parts in self._composites[anchor] for p in parts):
                if part is not anchor and part.name.words:
                    by_part[part.table.schema, part.name.whole].append(anchor)
        for table_id, own in groupby(children if anchors else (), lambda child: child.table.id):
            self._fits.clear()
            columns = self._tables[table_id].columns
            named = [by_part.get((c.table.schema, c.name.whole), []) for c in columns]
            near = [anchor for some in named if len(some) <= _FROM_NAMESAKES for anchor in some]
            for child in filter(set(columns).__contains__, own):
                namesakes = (anchor for anchor in near if anchor.name == child.name)
                parents = dict.fromkeys((*index.parents(child), *namesakes))
                yield from self._composite_candidates(child, list(parents))

    def _single_candidates(
        self, children: Sequence[Values], known: Sequence[KnownLink]
    ) -> Iterator[Candidate]:
        """Columns of one name share their parents: the most varied one shows them best."""
        confidences = {
            parent: key.confidence
            for parent, key in self._singles.items()
            if parent.table.id not in self._copies
        }
        index = _SchemaIndex({p: c for p, c in confidences.items() if not _is_accident(p, c)})
        shared: dict[tuple[str, str], list[Values]] = defaultdict(list)
        for link in sorted(known, key=lambda link: -link.confidence):
            table, parent = self._tables.get(link.child.table_id), self._values(link.parent)
            if table and parent in self._singles and len(link.child.column_ids) == 1:
                name = table.layout.names[link.child.column_ids[0]]
                own = shared[table.table.schema, name.whole]
                if name.words and link.confidence == 1:
                    self._declared[table.table.schema, name.whole].add(link.parent)
                if name.words and parent and parent not in own and len(own) < _FROM_NAMESAKES:
                    own.append(parent)
        for child in sorted(children, key=lambda child: -child.distinct):
            group = shared[child.table.schema, child.name.whole] if child.name.words else []
            joined = self._joined.get(child.address, ())
            proposed = dict.fromkeys((*index.parents(child), *group, *joined))
            parents = [parent for parent in proposed if parent in confidences]
            fits = self._fitting(child, parents + self._named_copy(child))
            found = [
                Candidate(
                    (child,), (parent,), self._singles[parent], (overlap,), names, best, is_joined
                )
                for parent, overlap, names, best, is_joined in fits
            ]
            tightest = sorted(found, key=_tightness, reverse=True)
            group += [c.parent for c in tightest if c.parent not in group][
                : _FROM_NAMESAKES - len(group)
            ]
            yield from found

    def _named_copy(self, child: Values) -> list[Values]:
        """A copy is a parent only of a column that names it, as document_version_id does."""
        named = self._habits[child.table.schema].stems.get(child.name.stem)
        live_id = self._copies.get(named.table.id) if named and child.name.says_key else None
        if not (named and live_id) or named is child.layout:
            return []
        if named.name.core.stem == self._tables[live_id].layout.name.core.stem:
            return []  # as in archive.orders
        keys = self._tables[named.table.id].keys.values()
        return [parts[0] for parts in islice(keys, 1) if len(parts) == 1]

    def _fitting(
        self, child: Values, parents: list[Values]
    ) -> Iterator[tuple[Values, Overlap, Agreement, float, bool]]:
        agreements = self._names(child, parents)
        best = max((names.with_table for names in agreements), default=0.0)
        joined = self._joined.get(child.address, ())
        for parent, names in zip(parents, agreements, strict=True):
            is_joined = parent in joined
            is_named = names.best >= PLAIN_MENTION or is_joined
            is_hinted = is_joined or names.best >= FAINT_MENTION or child.name.says_actor
            if not is_hinted and _starts_too_low(child, parent):
                continue
            least = _LEAST_SHARE_IF_NAMED if is_named else _LEAST_SHARE
            overlap = estimate_overlap(child, parent, least, is_named=is_named)
            if overlap is None or (child.address, parent.address) in self._rejected:
                continue
            if is_hinted or not _is_mere_fit(child, parent, overlap):
                yield parent, overlap, names, best, is_joined

    def _names(self, child: Values, parents: list[Values]) -> list[Agreement]:
        """A name stands for a table if all its namesakes with a constraint refer to that.

        Where modules have tables of one name, it stands for that of the child's own module.
        """
        meant = self._declared.get((child.table.schema, child.name.whole))
        module, habits = child.layout.name.module, self._habits[child.table.schema]

        def agreement(parent: Values) -> Agreement:
            names, table = names_of(child, parent), parent.layout.name
            if meant and meant == {parent.address}:
                return names._replace(with_table=1.0, best=1.0)
            is_hidden = table.module != module and (module, table.core.stem) in habits.in_modules
            if is_hidden and table.module and names.with_table < 1:
                return Agreement(*(own * _OTHER_MODULE for own in names))
            return names

        return list(map(agreement, parents))

    def _composite_candidates(self, child: Values, anchors: list[Values]) -> Iterator[Candidate]:
        for anchor, overlap, names, best, is_joined in self._fitting(child, anchors):
            is_telling = overlap.luck < _MUCH_LUCK or overlap.last > 0.5
            if overlap.value_share < _LEAST_SHARE_OF_A_PART or not (
                is_telling or is_joined or names.best >= FAINT_MENTION
            ):
                continue
            for key, parts in self._composites[anchor]:
                place = parts.index(anchor)
                choices = [
                    [(0.0, child, overlap)] if i == place else self._choices(child, part, i - place)
                    for i, part in enumerate(parts)
                ]
                ranked = sorted(product(*choices), key=lambda own: -sum(fit for fit, *_ in own))
                valid = (own for own in ranked if len({part for _, part, _ in own}) == len(own))
                for arrangement in islice(valid, _ARRANGEMENTS):
                    _, children, overlaps = zip(*arrangement, strict=True)
                    if set(children) != set(parts) and not self._adds_nothing(children, parts):
                        yield Candidate(
                            children, parts, key, overlaps, names, best, is_joined, place
                        )

    def _adds_nothing(self, children: Parts, parts: Parts) -> bool:
        """A unique part is not qualified by a column that most tables have, such as a tenant.

        That changes if the column has a role of its own, as ship_tenant_id does.
        """
        if not any(part.is_unique for part in parts):
            return False
        habits = self._habits[children[0].table.schema]
        return any(
            own.name.whole in habits.standard_names or part.name.whole in habits.standard_names
            for own, part in zip(children, parts, strict=True)
            if own.name == part.name or not own.name.whole.endswith(part.name.whole)
        )

    def _choices(
        self, anchor: Values, part: Values, offset: int
    ) -> list[tuple[float, Values, Overlap]]:
        """The columns beside `anchor` that fit another part of a key, each with how well."""
        choices = []
        is_narrow = len(anchor.table.columns) <= 4 * _NEAR
        for child, overlap, likeness in self._part_fits(anchor.table.id, part):
            distance = abs(child.position - anchor.position - offset)
            is_placed = distance <= _NEAR or (is_narrow and not likeness)
            if child is not anchor and (is_placed or likeness >= TELLING_MENTION):
                fit = (
                    2 * likeness
                    + 3 * overlap.value_share
                    - overlap.doubt
                    + share_role(child, anchor)
                )
                fit -= abs(math.log(child.distinct / part.distinct)) / 3 + math.log1p(distance) / 3
                choices.append((fit, child, overlap))
        return sorted(choices, key=lambda choice: -choice[0])[:_ARRANGEMENTS]

    def _part_fits(self, table_id: str, part: Values) -> list[tuple[Values, Overlap, float]]:
        """A table's columns whose values fit a part of a key, each with its `part_likeness`."""
        if part not in self._fits:
            # A row may refer to another of the same tenant or order, through the same column.
            overlaps = {
                own: _SAME_COLUMN
                if own is part
                else estimate_overlap(own, part, _LEAST_SHARE_OF_A_PART)
                for own in self._tables[table_id].columns
            }
            self._fits[part] = [
                (child, overlap, part_likeness(child, part))
                for child, overlap in overlaps.items()
                if overlap and (child.address, part.address) not in self._rejected
            ]
        return self._fits[part]

    def _repeats_a_key(self, candidate: Candidate) -> bool:
        """The keys of two tables with one layout, such as those of two years, or of a backup.

        From a history, only the live table's main key is a link. The rest are copied values.
        """
        child, parent = candidate.child, candidate.parent
        pairs = list(zip(candidate.children, candidate.parents, strict=True))
        if self._copies.get(child.table.id) == parent.table.id:
            if any(own.column.name != key.column.name for own, key in pairs):
                return False
            is_backup = len(child.table.columns) <= len(parent.table.columns) and child.is_unique
            return is_backup or candidate.key is not next(iter(self._tables[parent.table.id].keys))
        own_keys = map(set, self._tables[child.table.id].keys.values())
        if candidate.is_joined or not (child.is_unique or set(candidate.children) in own_keys):
            return False
        if any(own.position != key.position for own, key in pairs):
            return False
        one, other = ([(c.name, c.data_type) for c in own.table.columns] for own in (child, parent))
        return one == other


class _SchemaIndex:
    """Where schemas have tables of the same name, a child looks to its own schema's."""

    def __init__(self, confidences: Mapping[Values, float]) -> None:
        by_schema: dict[str, dict[Values, float]] = defaultdict(dict)
        for parent, confidence in confidences.items():
            by_schema[parent.table.schema][parent] = confidence
        self._everywhere = ParentIndex(confidences)
        self._near = {s: ParentIndex(own) for s, own in by_schema.items() if len(by_schema) > 1}

    def parents(self, child: Values) -> list[Values]:
        index = self._near.get(child.table.schema)
        near = index.parents(child) if index else []
        taken = {parent.table.name for parent in near}
        return near + [p for p in self._everywhere.parents(child) if p.table.name not in taken]


def part_likeness(child: Values, part: Values) -> float:
    """How well a column's name fits one part of a key."""
    is_suffix = bool(part.name.whole) and child.name.whole.endswith(part.name.whole)
    return max(mention(child.name, part.name), 0.8 * is_suffix)


def share_role(one: Values, other: Values) -> bool:
    """Whether two columns start or end alike, as ship_country and ship_city do."""
    own, theirs = one.name.words, other.name.words
    return bool(own and theirs) and (own[0] == theirs[0] or own[-1] == theirs[-1])


def _both_ways(join: frozenset[Address]) -> list[Ends]:
    return [(one, other) for one in join for other in join if one != other]


def _is_accident(key: Values, confidence: float) -> bool:
    """Moments are unique in most tables, and in a tiny table every column is."""
    is_tiny = key.distinct <= _FEW_VALUES and not key.name.says_key
    return confidence < LIKELY_KEY and (is_tiny or key.is_moment)


def _tightness(candidate: Candidate) -> float:
    coverage = candidate.child.distinct / candidate.parent.distinct
    return candidate.names.best + candidate.key.confidence + min(coverage, 1 / coverage)


def _starts_too_low(child: Values, parent: Values) -> bool:
    """A shortcut for `_is_mere_fit`, which spares most estimates."""
    if parent.density < 1 or child.value_type != parent.value_type or child.table is parent.table:
        return False
    return parent.reach[0] <= 1 and child.span[1] < _LOW_END * parent.distinct - 1


def _is_mere_fit(child: Values, parent: Values, overlap: Overlap) -> bool:
    """Small numbers lie at the low end of any larger serial key. So do a hierarchy's managers."""
    if child.table is parent.table and (child.signature.nulls or overlap.sentinels):
        return False
    may_be_serial = parent.density > _SERIAL_DENSITY or not parent.is_unique
    return overlap.last < _LOW_END and may_be_serial and parent.reach[0] <= 1
