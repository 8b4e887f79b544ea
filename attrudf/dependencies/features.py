"""What speaks for and against a link, seen by itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from attrudf.dependencies.findings import Inclusion, Key
from attrudf.dependencies.model import Columns, Features
from attrudf.dependencies.naming import mention
from attrudf.dependencies.overlap import LEAST_CONTAINMENT
from attrudf.dependencies.survey import Pair, Survey
from attrudf.dependencies.values import Family, Values
from attrudf.signature import Array, Kind

_LEAST_LUCK = 0.05
_TELLING_SURPRISE = 4
_FEW_ORPHANS = 0.03


@dataclass(frozen=True)
class Fit:
    """How much of the child the parent holds: tested if it has been, else estimated."""

    value_share: float
    row_share: float
    doubt: float

    @classmethod
    def of(cls, pair: Pair, inclusion: Inclusion | None) -> "Fit":
        overlaps = pair.overlaps
        if inclusion is None:
            return cls(
                math.prod(overlap.value_share for overlap in overlaps),
                math.prod(overlap.row_share for overlap in overlaps),
                1.0 if len(overlaps) > 1 else overlaps[0].doubt,
            )
        row_share = 1 - inclusion.orphan_rows / max(inclusion.filled, 1)
        if len(overlaps) > 1 or not row_share:
            return cls(row_share, row_share, 0.0)
        child = pair.children[0]
        sentinels = min(overlaps[0].sentinels, inclusion.orphan_values)
        orphans = inclusion.orphan_values - sentinels
        # An estimate of the distinct values must leave room for those that have a parent.
        least = orphans + (1 if child.is_complete else max(row_share * child.distinct / 2, 1))
        return cls(1 - orphans / max(child.distinct - sentinels, least), row_share, 0.0)

    @property
    def is_refuted(self) -> bool:
        return self.value_share < LEAST_CONTAINMENT


def fit_features(fits: Sequence[Fit], chances: Array) -> Columns:
    """Orphans count most against a parent that could hold the other values by chance."""
    values, rows, doubt = np.array([(f.value_share, f.row_share, f.doubt) for f in fits]).T
    orphans = np.sqrt((1 - values).clip(0))
    return {
        "has_orphans": np.tanh(orphans / math.sqrt(_FEW_ORPHANS)),
        "orphan_values": orphans,
        "lucky_orphans": orphans * chances,
        "orphan_rows": np.sqrt((1 - rows).clip(0)),
        "doubt": doubt,
    }


class Describer:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._own_key: dict[Values, float] = {}
        self._in_key: dict[Values, float] = {}
        for key in survey.keys:
            parts = survey.outlines[key.table.id].parts(key.address[1])
            known = self._own_key if len(parts) == 1 else self._in_key
            known.update({part: max(_standing(key), known.get(part, 0)) for part in parts})
        self._stems = {o.name.stem for o in survey.outlines.values()} - {""}
        self._child = cache(self._describe_child)

    def features(self, pair: Pair) -> Features:
        if len(pair.children) > 1:
            return self._composite(pair)
        child, parent = pair.children[0], pair.parents[0]
        is_own, roots = child.table is parent.table, child.signature.nulls
        return (
            self._child(child)
            | _spread(pair)
            | self._names(child, parent)
            | {
                "parent_key": _standing(pair.key),
                "parent_position": math.log(max(parent.position, 1)),
                "parent_is_label": parent.is_label,
                "parent_size": math.log(parent.distinct),
                "parent_has_nulls": parent.signature.nulls > 0,
                "parent_is_tiny": 1 / parent.distinct,
                "parent_width": math.log(len(parent.table.columns)),
                "parent_has_label": self._survey.outlines[parent.table.id].has_label,
                "parent_is_text": parent.family == Family.TEXT,
                "parent_in_gaps": 1 - parent.density,
                "same_table": is_own,
                "is_hierarchy": is_own and roots > 0,
                "has_one_root": is_own and roots == 1,
                "same_kind": child.column.kind == parent.column.kind,
                "same_type": _base_type(child) == _base_type(parent),
            }
        )

    def _describe_child(self, child: Values) -> Features:
        name, outline = self._survey.names[child], self._survey.outlines[child.table.id]
        own_key = self._own_key.get(child, 0.0)
        return _shape(child) | {
            "child_values": math.log(child.distinct),
            "child_is_few": 1 / child.distinct,
            "child_repeats": math.log(child.filled / child.distinct),
            "child_is_unique": child.is_unique and child.filled > 1,
            "child_is_key": own_key,
            "child_is_serial": own_key * (child.density == 1),
            "child_in_key": self._in_key.get(child, 0.0),
            "child_has_nulls": child.signature.nulls > 0,
            "child_position": math.log1p(child.position),
            "child_is_first": child.position == 0,
            "child_width": math.log(len(child.table.columns)),
            "child_has_label": outline.has_label,
            "child_is_date": child.family == Family.DATE,
            "child_density": child.density,
            "name_says_key": name.says_key,
            "name_says_role": name.says_role,
            "name_says_measure": name.says_measure,
            "name_of_own_table": own_key
            * (mention(name, outline.name) if name.words else name.says_key),
        }

    def _names(self, child: Values, parent: Values) -> Features:
        name = self._survey.names[child]
        table, column = self._survey.names_of_parent(parent)
        of_table, of_column = mention(name, table), mention(name, column)
        return {
            "name_of_table": of_table,
            "name_of_column": of_column,
            "name_of_either": max(of_table, of_column),
            "name_of_other": name.stem in self._stems and max(of_table, of_column) < 1,
            "parent_says_key": column.says_key,
            "parent_names_table": mention(column, table) if column.words else column.says_key,
            "parent_names_other": column.stem in self._stems and column.stem != table.stem,
            "name_is_same": bool(name.words) and name.whole == column.whole,
        }

    def _composite(self, pair: Pair) -> Features:
        parts = list(zip(pair.children, pair.parents, strict=True))
        coverages = [min(math.log(child.distinct / parent.distinct), 0) for child, parent in parts]
        names = [self._names(child, parent)["name_of_either"] for child, parent in parts]
        child, parent = parts[0]
        positions = sorted(child.position for child in pair.children)
        room = math.prod(part.distinct for part in pair.parents)
        used = max(child.distinct for child in pair.children)
        luck = min(parent.rows / room, 1) * math.prod(max(o.luck, 0.3) for o in pair.overlaps)
        surprise = -used * math.log(max(luck, _LEAST_LUCK))
        outlines = self._survey.outlines
        return {
            "chance": 1 / (1 + surprise / _TELLING_SURPRISE),
            "surprise": min(math.log1p(surprise), 4),
            "growth": math.tanh(math.log(child.rows / parent.rows)),
            "least_coverage": math.log1p(-min(coverages)),
            "scatter": math.log1p(positions[-1] - positions[0] + 1 - len(parts)),
            "child_is_key": max(self._own_key.get(child, 0) for child in pair.children),
            "child_in_key": min(self._in_key.get(child, 0) for child in pair.children),
            "has_date": any(child.family == Family.DATE for child in pair.children),
            "parent_key": _standing(pair.key),
            "parent_position": math.log1p(max(p.position for p in pair.parents) + 1 - len(parts)),
            "parent_has_more": math.log1p(min(len(parent.table.columns) - len(parts), 4)),
            "parent_has_label": outlines[parent.table.id].has_label,
            "parent_is_wider": math.tanh(len(parent.table.columns) - len(child.table.columns)),
            "same_table": child.table.id == parent.table.id,
            "name_of_either": min(names),
            "name_of_parts": sum(names) / len(names),
            "name_of_table": max(self._names(c, p)["name_of_table"] for c, p in parts),
        }


def _base_type(values: Values) -> str:
    is_number = values.column.kind == Kind.NUMBER
    return values.column.data_type.partition("(")[0] if is_number else values.column.kind.name


def _standing(key: Key) -> float:
    """1 for a table's first key, which is most often its primary key."""
    return 1 / (1 + key.rivals)


def _shape(child: Values) -> Features:
    """Counts and amounts thin out as they grow, favour round numbers and start at 0."""
    shape = dict.fromkeys(("child_slope", "child_roundness", "child_has_zero", "child_start"), 0.0)
    repeats = child.repeats
    evenness = float(repeats.sum() ** 2 / (repeats @ repeats.astype(float)) / len(repeats))
    if child.family == Family.INTEGER:
        lows, highs = child.bins
        counts = child.signature.numbers.counts
        ranks = (child.values_below[1:] + child.values_below[:-1]) / 2 / child.distinct
        is_exact = not child.signature.numbers.dropped_bits
        roundness = float(counts[lows % 5 == 0].sum() / counts.sum()) if is_exact else 0.2
        shape = {
            "child_slope": float(ranks @ counts / counts.sum()) - 0.5,
            "child_roundness": max(roundness - 0.2, 0.0),
            "child_has_zero": bool(np.any((lows <= 0) & (highs >= 0))),
            "child_start": math.log1p(math.log1p(max(child.span[0] - 1, 0))),
        }
    return shape | {"child_evenness": evenness}


def _surprise(used: float, luck: float, parent: Values) -> float:
    """Minus the logarithm of the chance that an unrelated parent would hold as many values."""
    surprise = -used * math.log(max(luck, _LEAST_LUCK))
    if parent.family == Family.INTEGER and parent.span[0] > 1:
        low, high = parent.span  # few columns come near a short range that is far from zero
        surprise += 2 * math.log(high / (high - low + 1))
    return surprise


def _spread(pair: Pair) -> Features:
    """A foreign key draws on all of its parent; a number that merely fits keeps to one end."""
    child, parent, overlap = pair.children[0], pair.parents[0], pair.overlaps[0]
    size = parent.distinct
    used = min(max((child.distinct - overlap.sentinels) * overlap.value_share, 1), size)
    expected = size * -math.expm1(-child.filled / size) if size > 1 else 1
    width = min(max(overlap.last - overlap.first, used / size), 1)
    # A run of consecutive numbers falls between a parent's gaps as one, or not at all.
    run = child.density * (used < size / 2)
    surprise = _surprise(1 + (used - 1) * (1 - run), overlap.luck, parent)
    # The less a parent could hold the values by luck, the less it matters which it holds.
    chance = 1 / (1 + surprise / _TELLING_SURPRISE)
    last = min(max(overlap.last, used / size), 1)
    return {
        "chance": chance,
        "surprise": min(math.log1p(surprise), 5),
        "coverage": used / size,
        "lucky_coverage": chance * (1 - used / size),
        "log_coverage": math.log1p(-math.log(used / size)),
        "covers_all": math.log1p(size) * (used >= size - 0.5),
        "shortfall": chance * math.log1p(max(math.log(expected / used), 0)),
        "width": chance * (1 - width),
        "narrowness": chance * math.log1p(-used * math.log(width)),
        "gap_above": chance * math.log1p(-used * math.log(last)),
        "tightness": math.log1p(-math.log(last) * size / (1 + size / used)),
        "gap_below": math.log1p(used * overlap.first),
        "starts_at_first": chance * (overlap.first == 0) * (1 - used / size),
        "lopsidedness": chance * abs(overlap.middle - 0.5 - 0.5 / size),
        "has_sentinel": overlap.sentinels > 0,
        "growth": math.tanh(math.log(child.rows / parent.rows) / 2),
    }
