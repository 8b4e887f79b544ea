"""All keys of a set of tables, and the pairs of columns that could be links."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product, takewhile

import numpy as np

from attrudf.dependencies.copies import backups
from attrudf.dependencies.findings import Address, Key, Verdicts
from attrudf.dependencies.keys import Outline, declared_keys, key_features, unique_sets
from attrudf.dependencies.model import CONFIDENCE_DIGITS, Features, Model, to_columns
from attrudf.dependencies.naming import Name, mention
from attrudf.dependencies.overlap import Overlap, estimate_overlap
from attrudf.dependencies.pairs import ParentIndex
from attrudf.dependencies.values import Values
from attrudf.tables import TableProfile

_CHOICES_OF_A_PART = 3  # columns of one child table, for each column of a composite key
_ARRANGEMENTS = 4  # of one child table's columns, for one composite key
_LEAST_SHARE_OF_A_PART = 0.7
_MUCH_LUCK = 0.5
_SERIAL_DENSITY, _LOW_END = 0.2, 0.15
_FAINT_MENTION = 0.3


@dataclass(frozen=True, eq=False)
class Pair:
    """Columns that may refer to a key, part by part."""

    children: tuple[Values, ...]
    parents: tuple[Values, ...]
    key: Key
    overlaps: tuple[Overlap, ...]

    @cached_property
    def addresses(self) -> tuple[Address, Address]:
        ids = tuple(child.column.id for child in self.children)
        return (self.children[0].table.id, ids), self.key.address

    @property
    def joins_twins(self) -> bool:
        """The keys of two tables with one layout, such as those of two years."""
        tables = self.children[0].table, self.key.table
        if len(self.children) == 1 and not self.children[0].is_unique:
            return False
        if any(c.position != p.position for c, p in zip(self.children, self.parents, strict=True)):
            return False
        one, other = ([(c.name, c.data_type) for c in table.columns] for table in tables)
        return one == other


def _is_mere_fit(child: Values, parent: Values, overlap: Overlap) -> bool:
    """Small numbers lie at the low end of any larger serial key. So do a hierarchy's managers."""
    if child.table is parent.table and (child.signature.nulls or overlap.sentinels):
        return False
    may_be_serial = parent.density > _SERIAL_DENSITY or not parent.is_unique
    return overlap.last < _LOW_END and may_be_serial and parent.reach[0] <= 1


def _precedence(parts: tuple[Values, ...]) -> tuple[bool, int]:
    """Keys at the front come first, but a code comes before the name that it stands for."""
    return all(part.is_label for part in parts), max(part.position for part in parts)


class Survey:
    def __init__(
        self,
        profiles: Sequence[TableProfile],
        verdicts: Verdicts,
        rejected: Container[tuple[Address, Address]],
        model: Model,
    ) -> None:
        self.verdicts, self.model = verdicts, model
        self._rejected = rejected
        self.outlines = {p.table.id: Outline.of(p, verdicts) for p in profiles}
        self.names = {v: name for o in self.outlines.values() for v, name in o.columns.items()}
        self._schema_sizes = Counter(profile.table.schema for profile in profiles)
        composites = defaultdict(list)
        unique = {address for address, count in verdicts.counts.items() if count.is_unique}
        for table_id, ids in sorted(unique | (verdicts.former_keys - verdicts.counts.keys())):
            if len(ids) > 1:
                composites[table_id].append(ids)
        self.keys: list[Key] = []
        self.key_features: dict[Key, Features] = {}
        for table_id, outline in self.outlines.items():
            self.keys += declared_keys(outline) + self._find_keys(outline, composites[table_id])

    def _find_keys(self, outline: Outline, composites: list[tuple[str, ...]]) -> list[Key]:
        table = outline.profile.table
        found = sorted(
            unique_sets(outline, self.verdicts, composites),
            key=lambda entry: _precedence(entry[0]),
        )
        features = [
            key_features(outline, parts, len(table.keys) + rivals)
            for rivals, (parts, _) in enumerate(found)
        ]
        odds = np.exp(self.model.key.log_odds(to_columns(features)))
        confidences = np.round(odds / (1 + odds), CONFIDENCE_DIGITS).tolist()
        keys = [
            Key(table, tuple(p.column for p in parts), confidences[i], status, len(table.keys) + i)
            for i, (parts, status) in enumerate(found)
        ]
        self.key_features.update(zip(keys, features, strict=True))
        return keys

    def names_of_parent(self, parent: Values) -> tuple[Name, Name]:
        return self.outlines[parent.table.id].name, self.names[parent]

    def rival_tables(self, pair: Pair) -> int:
        """Those of the child's schema or, if the parent is outside it, all."""
        schema = pair.children[0].table.schema
        return self._schema_sizes[schema] if schema == pair.key.table.schema else len(self.outlines)

    def pairs(self) -> list[Pair]:
        """Those of one column come first."""
        copies = backups([outline.profile.table for outline in self.outlines.values()])
        keys = [key for key in self.keys if key.table.id not in copies]
        parts = {key: self.outlines[key.table.id].parts(key.address[1]) for key in keys}
        singles = {own[0]: key for key, own in parts.items() if len(own) == 1}
        pairs = [
            Pair((child,), (parent,), singles[parent], (overlap,))
            for child, parent, overlap in self._included(list(singles))
        ]
        pairs += self._composite_pairs({key: own for key, own in parts.items() if len(own) > 1})
        return [pair for pair in pairs if not pair.joins_twins]

    def _included(self, parents: list[Values]) -> Iterator[tuple[Values, Values, Overlap]]:
        """Where schemas have tables of the same name, a child looks to its own schema's."""
        names = {parent: self.names_of_parent(parent) for parent in parents}
        by_schema = defaultdict(list)
        for parent in parents:
            by_schema[parent.table.schema].append(parent)
        everywhere = ParentIndex(parents, names)
        indexes = {
            schema: ParentIndex(own, names) for schema, own in by_schema.items() if own != parents
        }
        for child, name in self.names.items() if parents else ():
            index = indexes.get(child.table.schema)
            near = index.parents(child, name) if index else []
            taken = {parent.table.name for parent in near}
            far = [p for p in everywhere.parents(child, name) if p.table.name not in taken]
            for parent in near + far:
                overlap = estimate_overlap(child, parent)
                if overlap and self._is_plausible(child, parent, overlap):
                    yield child, parent, overlap

    def _composite_pairs(self, keys: dict[Key, tuple[Values, ...]]) -> Iterator[Pair]:
        """The index finds a key's most varied part; the child's table must have the others."""
        anchored = defaultdict(list)
        for key, parts in keys.items():
            anchored[max(parts, key=lambda part: part.distinct)].append(key)
        meetings = {
            (child.table.id, key): None
            for child, anchor, overlap in self._included(list(anchored))
            if overlap.value_share >= _LEAST_SHARE_OF_A_PART
            and (
                overlap.luck < _MUCH_LUCK
                or overlap.last > 0.5
                or self._are_namesakes(child, anchor)
            )
            for key in anchored[anchor]
        }
        for table_id, key in meetings:
            fitting = (self._choices(self.outlines[table_id], part) for part in keys[key])
            choices = list(takewhile(bool, fitting))
            if len(choices) < len(keys[key]):
                continue
            arrangements = (
                arrangement
                for arrangement in sorted(product(*choices), key=lambda a: -sum(c[0] for c in a))
                if len({child for _, child, _ in arrangement}) == len(arrangement)
            )
            for arrangement in islice(arrangements, _ARRANGEMENTS):
                _, children, overlaps = zip(*arrangement, strict=True)
                if set(children) != set(keys[key]):
                    yield Pair(children, keys[key], key, overlaps)

    def _is_plausible(self, child: Values, parent: Values, overlap: Overlap) -> bool:
        if (child.address, parent.address) in self._rejected:
            return False
        return not _is_mere_fit(child, parent, overlap) or self._are_namesakes(child, parent)

    def _are_namesakes(self, child: Values, parent: Values) -> bool:
        return any(
            mention(self.names[child], name) >= _FAINT_MENTION
            for name in self.names_of_parent(parent)
        )

    def _choices(self, outline: Outline, part: Values) -> list[tuple[float, Values, Overlap]]:
        """The columns of a table that fit one part of a key best, each with how well."""
        choices = []
        for child, name in outline.columns.items():
            # A row may refer to another of the same tenant or order, through the same column.
            is_shared = child is part
            overlap = Overlap(1, 1, 0, 0, 1) if is_shared else estimate_overlap(child, part)
            if not overlap or overlap.value_share < _LEAST_SHARE_OF_A_PART:
                continue
            if self._is_plausible(child, part, overlap):
                fit = 2 * mention(name, self.names[part]) + 3 * overlap.value_share - overlap.doubt
                fit -= abs(math.log(child.distinct / part.distinct)) / 3
                choices.append((fit, child, overlap))
        return sorted(choices, key=lambda choice: -choice[0])[:_CHOICES_OF_A_PART]
