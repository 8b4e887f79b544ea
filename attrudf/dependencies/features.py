"""What speaks for and against a candidate link, seen by itself."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from attrudf.confidence import SUGGESTED
from attrudf.dependencies.candidates import Candidate, part_likeness, share_role
from attrudf.dependencies.conventions import Conventions
from attrudf.dependencies.findings import Key, Status
from attrudf.dependencies.gathering import Row, gather, once_each
from attrudf.dependencies.keys import KeyedTable
from attrudf.dependencies.naming import PLAIN_MENTION, TELLING_MENTION, mention_of_table
from attrudf.dependencies.values import Values, ValueType
from attrudf.models import Features
from attrudf.signature import Array

_LEAST_LUCK, _LUCK_OF_A_LONG_KEY = 0.05, 1e-6
_TELLING_SURPRISE = 4
_FEW_ORPHANS = 0.03
_DECLARED_SECOND_KEY = 0.3  # as the key model rates an undeclared one
_LONG_KEY = 16  # as many characters are seldom the same by chance
_MANY_ROWS = 5000  # a size beyond those that the model learnt from tells it nothing new


class Describer:
    def __init__(self, tables: Mapping[str, KeyedTable], conventions: Conventions) -> None:
        self._conventions = conventions
        self._standing: dict[Key, float] = {}  # how likely each key is the one that is referred to
        self._ranks: dict[Key, int] = {}
        self._own_key: dict[Values, float] = {}
        self._in_key: dict[Values, float] = {}
        for table in tables.values():
            for rank, (key, parts) in enumerate(table.keys.items()):
                is_second = rank and key.status == Status.DECLARED
                standing = _DECLARED_SECOND_KEY if is_second else key.confidence
                self._standing[key], self._ranks[key] = standing, rank
                known = self._own_key if len(parts) == 1 else self._in_key
                known.update({part: max(standing, known.get(part, 0)) for part in parts})

    def describe(self, candidates: Sequence[Candidate]) -> Features:
        """All features but those of `containment_features`, which change with each test."""
        features = (
            once_each(self._child, [own.child for own in candidates])
            | once_each(self._parent, [(own.key, own.parent) for own in candidates])
            | once_each(
                self._other_parts, [own if own.is_composite else None for own in candidates]
            )
            | gather(map(self._pair, candidates))
            | _spread(candidates)
        )
        is_named = features["name_best"] >= TELLING_MENTION
        return features | {
            "keeps_naming": features["naming_rate"] * is_named,
            "breaks_naming": features["naming_rate"] * ~is_named,
            "breaks_suffix": features["suffix_rate"] * (1 - features["name_says_key"]),
        }

    def _child(self, child: Values) -> Row:
        name, layout = child.name, child.layout
        own_key = self._own_key.get(child, 0.0)
        habits = self._conventions.habits[child.table.schema]
        namesakes = self._conventions.namesakes(child.table, name).columns - 1
        is_polymorphic = not child.condition and layout.type_column(child.column) is not None
        is_generic = not name.words or (name.says_any_row and own_key >= SUGGESTED)  # entity_id
        return _shape(child) | {
            "child_values": math.log(min(child.distinct, _MANY_ROWS)),
            "child_is_few": 1 / child.distinct,
            "child_is_long": _is_long_key(child),
            "child_repeats": math.log(min(child.filled / child.distinct, _MANY_ROWS)),
            "child_is_unique": child.is_unique and child.filled > 1,
            "child_is_key": own_key,
            "child_is_serial": own_key * (child.density == 1),
            "child_in_key": self._in_key.get(child, 0.0),
            "child_has_nulls": child.signature.nulls > 0,
            "child_position": math.log1p(child.position),
            "child_is_first": child.position == 0,
            "child_from_end": math.log(len(child.table.columns) - child.position),
            "child_width": math.log(len(child.table.columns)),
            "child_has_label": layout.has_label,
            "child_is_label": child.is_label,
            "child_is_date": child.value_type == ValueType.DATE,
            "child_is_moment": child.is_moment,
            "child_density": child.density,
            "child_length": math.log(min(child.mean_length, 12) + 1),
            "child_has_type_column": is_polymorphic and name.stem not in habits.stems,
            "name_says_key": name.says_key,
            "name_says_role": name.says_role,
            "name_says_actor": name.says_actor,
            "name_says_measure": name.says_measure,
            "name_is_generic": name.says_key and is_generic,
            "name_of_own_table": own_key * layout.names_itself(child.column.id),
            "name_is_everywhere": namesakes / (habits.size + 3),
            "naming_rate": habits.naming_rate,
            "suffix_rate": habits.suffix_rate,
        }

    def _parent(self, key_and_anchor: tuple[Key, Values]) -> Row:
        key, parent = key_and_anchor
        layout, stems = parent.layout, self._conventions.habits[parent.table.schema].stems
        names_itself = layout.names_itself(parent.column.id)
        return {
            "parent_key": self._standing[key],
            "parent_is_first_key": self._ranks[key] == 0,
            "parent_position": math.log(max(parent.position, 1)),
            "parent_is_label": parent.is_label,
            "parent_size": math.log(min(parent.distinct, _MANY_ROWS)),
            "parent_has_nulls": parent.signature.nulls > 0,
            "parent_has_duplicates": len(key.columns) == 1 and not parent.is_unique,
            "parent_is_tiny": 1 / parent.distinct,
            "parent_width": math.log(len(parent.table.columns)),
            "parent_has_label": layout.has_label,
            "parent_is_text": parent.value_type == ValueType.TEXT,
            "parent_in_gaps": 1 - parent.density,
            "parent_says_key": parent.name.says_key,
            "parent_names_table": names_itself,
            "parent_names_other": parent.name.stem in stems and names_itself < 0.9,
        }

    def _pair(self, candidate: Candidate) -> Row:
        child, parent, names = candidate.child, candidate.parent, candidate.names
        name, own_table, table = child.name, child.layout.name, parent.layout.name
        is_own, roots = child.table is parent.table, child.signature.nulls
        most_values = self._conventions.namesakes(child.table, name).most_values
        return {
            "name_of_table": names.with_table,
            "name_of_column": names.with_column,
            "name_with_own_table": names.with_own_table,
            "name_best": names.best,
            "name_is_plain": max(names.with_table, names.with_own_table) >= PLAIN_MENTION,
            "name_behind": max(candidate.best_name - names.best, 0),
            "name_of_other": candidate.best_name > max(0.9, names.with_table, names.with_own_table),
            "name_is_same": bool(name.words) and name.whole == parent.name.whole,
            "name_ends_table": bool(name.words) and table.core.words[-1:] == name.words[-1:],
            "name_and_values": names.best * (1 - candidate.overlaps[candidate.anchor].luck),
            "actor_of_people": name.says_actor and table.is_of_people,
            "hierarchy_of_own": name.says_hierarchy and is_own,
            "same_module": bool(table.module) and table.module == own_table.module and not is_own,
            "table_names_table": 0 if is_own else mention_of_table(own_table.full, table),
            "namesakes_exceed": max(math.log((most_values + 1) / (parent.distinct + 1)), 0) ** 0.5,
            "same_table": is_own,
            "is_hierarchy": is_own and roots > 0,
            "has_one_root": is_own and roots == 1,
            "same_kind": child.column.kind == parent.column.kind,
            "same_type": child.base_type == parent.base_type,
        }

    def _other_parts(self, candidate: Candidate | None) -> Row:
        """Of a composite link; all 0 for a link of one column."""
        if candidate is None:
            return dict.fromkeys(_PART_FEATURES, 0.0)
        anchor, parents = candidate.child, candidate.parents
        pairs = list(zip(candidate.children, parents, strict=True))
        others = [(child, part) for child, part in pairs if child is not anchor]
        places = [child.position for child in candidate.children]
        offsets = {child.position - part.position for child, part in pairs}
        luck = min(parents[0].rows / math.prod(part.distinct for part in parents), 1)
        used = max(child.distinct for child in candidate.children)
        size = self._conventions.habits[anchor.table.schema].size
        uses = [self._conventions.namesakes(child.table, child.name).columns for child, _ in others]
        values = (
            1.0,
            len(pairs) > 2,
            min(part_likeness(child, part) for child, part in others),
            all(share_role(child, anchor) for child, _ in others),
            max(uses) / (size + 3),
            math.log1p(max(places) - min(places) + 1 - len(pairs)),
            len(offsets) == 1,
            math.log1p(min(-used * math.log(max(luck, _LEAST_LUCK)), 50)),
            math.log1p(max(max(math.log(p.distinct / c.distinct), 0) for c, p in others)),
            min(1 - overlap.luck for overlap in candidate.overlaps),
            max(1 / part.distinct for _, part in others),
            any(part.is_unique for part in parents),
            max(self._own_key.get(part, 0) for part in parents),
            max(self._own_key.get(child, 0) for child, _ in others),
            min(self._in_key.get(child, 0) for child in candidate.children),
            len({child.signature.nulls for child in candidate.children}) == 1,
            math.log1p(max(part.position for part in parents) + 1 - len(pairs)),
            math.log1p(min(len(parents[0].table.columns) - len(pairs), 4)),
        )
        return dict(zip(_PART_FEATURES, values, strict=True))


_PART_FEATURES = (
    "is_composite",
    "parts_are_many",
    "parts_named",
    "parts_share_role",
    "part_is_everywhere",
    "parts_scatter",
    "parts_in_order",
    "parts_surprise",
    "parts_shortfall",
    "parts_are_telling",
    "part_is_constant",
    "part_is_unique",
    "part_is_key",
    "part_is_own_key",
    "parts_in_own_key",
    "parts_null_together",
    "parts_position",
    "parts_leave_columns",
)


def containment_features(containments: Array, chances: Array) -> Features:
    """From a row of `Candidate.containment` each. Orphans count most where luck explains a fit."""
    values, rows, doubt = containments.T
    orphans = np.sqrt((1 - values).clip(0))
    return {
        "has_orphans": np.tanh(orphans / math.sqrt(_FEW_ORPHANS)),
        "orphan_values": orphans,
        "lucky_orphans": orphans * chances,
        "orphan_rows": np.sqrt((1 - rows).clip(0)),
        "doubt": doubt,
    }


def _shape(child: Values) -> Row:
    """Counts and amounts thin out as they grow, favour round numbers and start at 0."""
    shape = dict.fromkeys(("child_slope", "child_roundness", "child_has_zero", "child_start"), 0.0)
    repeats = child.repeats
    evenness = float(repeats.sum() ** 2 / (repeats @ repeats.astype(float)) / len(repeats))
    if child.value_type == ValueType.INTEGER:
        lows, highs = child.bins
        counts, total = child.signature.numbers.counts, child.signature.numbers.total
        ranks = (child.values_below[1:] + child.values_below[:-1]) / 2 / child.distinct
        is_exact = not child.signature.numbers.dropped_bits
        roundness = float(counts[lows % 5 == 0].sum() / total) if is_exact else 0.2
        shape = {
            "child_slope": float(ranks @ counts / total) - 0.5,
            "child_roundness": max(roundness - 0.2, 0.0),
            "child_has_zero": bool(np.any((lows <= 0) & (highs >= 0))),
            "child_start": math.log1p(math.log1p(max(child.span[0] - 1, 0))),
        }
    return shape | {"child_evenness": evenness}


def _spread(candidates: Sequence[Candidate]) -> Features:
    """A foreign key draws on all of its parent; a number that merely fits keeps to one end."""
    child = once_each(_sizes, [own.child for own in candidates], float)
    parent = once_each(_sizes, [own.parent for own in candidates], float)
    overlaps = np.array([own.overlaps[own.anchor] for own in candidates], float)
    value_share, _, sentinels, _, luck, first, middle, last = overlaps.T
    size = parent["distinct"]
    used = np.minimum(np.maximum((child["distinct"] - sentinels) * value_share, 1), size)
    coverage = used / size
    expected = np.where(size > 1, size * -np.expm1(-child["filled"] / size), 1)
    width = np.minimum(np.maximum(last - first, coverage), 1)
    # A run of consecutive numbers falls between a parent's gaps as one, or not at all.
    run = child["density"] * (used < size / 2)
    # Minus the logarithm of the chance that an unrelated parent would hold as many values.
    surprise = -(1 + (used - 1) * (1 - run)) * np.log(np.maximum(luck, child["least_luck"]))
    surprise += parent["remoteness"]
    # Near 1 where an unrelated parent would hold the values too. Only then does their spread tell.
    chance = 1 / (1 + surprise / _TELLING_SURPRISE)
    last = np.minimum(np.maximum(last, coverage), 1)
    features = {
        "chance": chance,
        "surprise": np.minimum(np.log1p(surprise), 5),
        "coverage": coverage,
        "lucky_coverage": chance * (1 - coverage),
        "log_coverage": np.log1p(-np.log(coverage)),
        "covers_all": np.log1p(np.minimum(size, _MANY_ROWS)) * (used >= size - 0.5),
        "shortfall": chance * np.log1p(np.maximum(np.log(expected / used), 0)),
        "width": chance * (1 - width),
        "narrowness": chance * np.log1p(-used * np.log(width)).clip(max=8),
        "gap_above": chance * np.log1p(-used * np.log(last)).clip(max=8),
        "tightness": np.log1p(-np.log(last) * size / (1 + size / used)).clip(max=8),
        "gap_below": np.log1p(used * first).clip(max=8),
        "starts_at_first": chance * (first == 0) * (1 - coverage),
        "lopsidedness": chance * np.abs(middle - 0.5 - 0.5 / size),
        "has_sentinel": sentinels > 0,
        "growth": np.tanh(np.log(child["rows"] / parent["rows"]) / 2),
    }
    return {name: feature.astype(np.float32) for name, feature in features.items()}


def _sizes(values: Values) -> Row:
    remoteness = 0.0  # few columns come near a short range that is far from zero
    if values.value_type == ValueType.INTEGER and values.span[0] > 1:
        low, high = values.span
        remoteness = 2 * math.log(high / (high - low + 1))
    return {
        "distinct": values.distinct,
        "filled": values.filled,
        "rows": values.rows,
        "density": values.density,
        "remoteness": remoteness,
        "least_luck": _LUCK_OF_A_LONG_KEY if _is_long_key(values) else _LEAST_LUCK,
    }


def _is_long_key(values: Values) -> bool:
    is_long = values.value_type == ValueType.TEXT and values.mean_length >= _LONG_KEY
    return is_long and not values.is_label
