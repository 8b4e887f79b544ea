"""Which columns identify the rows of a table."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from attrudf.dependencies.conventions import Conventions, Layout
from attrudf.dependencies.findings import (
    CONFIDENCE_DIGITS,
    Address,
    Condition,
    Count,
    ExactResults,
    Key,
    Status,
    address,
    few_repeats,
)
from attrudf.dependencies.gathering import Row, gather
from attrudf.dependencies.naming import PLAIN_MENTION
from attrudf.dependencies.values import Values, ValueType, element_of, value_type_of
from attrudf.models import Model, sigmoid
from attrudf.signature import Array, Kind, Texts
from attrudf.signature.spans import hash_spans, mix
from attrudf.tables import ColumnProfile, TableProfile

_NEARLY_UNIQUE = 0.9
_LEAST_ROWS_WITH_A_DUPLICATE = 6
_MOST_PARTS = 4
_MOST_COLUMNS = 12  # keys stand at the front of their table
_MOST_WORDS = 7  # a moment has as many
_FIRST_LOOK_ROWS = 500  # most sets repeat within these

Parts = tuple[Values, ...]


class KeyedTable:
    """A table's columns that could be part of a key or a link, and its possible keys."""

    def __init__(
        self,
        profile: TableProfile,
        layout: Layout,
        results: ExactResults,
        composites: Sequence[tuple[str, ...]] = (),
    ) -> None:
        self.table, self.layout, self._results = profile.table, layout, results
        self.columns = [
            Values(own, kind, layout, results.counts.get(address(self.table, (own.column,))))
            for own in profile.columns
            if (kind := value_type_of(own))
        ]
        self.by_id = {values.column.id: values for values in self.columns}
        self.extracts: list[Values] = []
        self.keys: dict[Key, Parts] = {}
        declared = [set(key) for key in self.table.keys]
        singles = [(values,) for values in self.columns if _could_be_key(values)]
        others = filter(None, map(self.parts, dict.fromkeys((*composites, *self.table.weak_keys))))
        self.undeclared = sorted(
            (
                parts
                for parts in dict.fromkeys((*singles, *others))
                if {part.column.id for part in parts} not in declared
            ),
            key=_precedence,
        )

    def parts(self, column_ids: Sequence[str]) -> Parts:
        """Nothing if one of the columns is not here."""
        is_here = self.by_id.keys() >= set(column_ids)
        return tuple(self.by_id[i] for i in column_ids) if is_here else ()

    def key_features(self) -> list[Row]:
        """One row for each of `undeclared`."""
        rivals = len(self.table.keys)
        return [
            _key_features(parts, rivals + i, self._count(parts))
            for i, parts in enumerate(self.undeclared)
        ]

    def _count(self, parts: Parts) -> Count | None:
        return self._results.counts.get(address(self.table, tuple(part.column for part in parts)))

    def set_keys(self, confidences: Sequence[float]) -> None:
        """Lists the declared keys, then the undeclared ones with these confidences."""
        columns = {column.id: column for column in self.table.columns}
        for ids in dict.fromkeys(self.table.keys):
            key = Key(self.table, tuple(columns[i] for i in ids), 1.0, Status.DECLARED, 0)
            self.keys[key] = self.parts(ids)
        for parts, confidence in zip(self.undeclared, confidences, strict=True):
            own = tuple(part.column for part in parts)
            count = self._count(parts)
            if count is None or count.is_probe:
                status, duplicates = Status.CANDIDATE, None
            elif count.is_unique:
                status, duplicates = Status.VERIFIED, 0
            else:
                status, duplicates = Status.HAS_DUPLICATES, count.duplicate_keys
            self.keys[Key(self.table, own, confidence, status, duplicates)] = parts

    def add_extract(self, where: Address) -> None:
        columns = {column.id: column for column in self.table.columns}
        column, condition = columns.get(where.column_ids[0]), None
        if where.condition is None:
            column = column and element_of(column)
        elif where.condition[0] in columns:
            condition = Condition(columns[where.condition[0]], where.condition[1])
        else:
            return
        row_count, signature, _ = self._results.extracts[where]
        if column and signature.kind == column.kind:
            profile = ColumnProfile(self.table, column, signature, row_count)
            if kind := value_type_of(profile):
                self.extracts.append(Values(profile, kind, self.layout, condition=condition))


def keyed_tables(
    profiles: Sequence[TableProfile], conventions: Conventions, results: ExactResults, model: Model
) -> dict[str, KeyedTable]:
    """By table id."""
    composites = defaultdict(list, results.composite_keys())
    tables = {
        p.table.id: KeyedTable(p, conventions.layouts[p.table.id], results, composites[p.table.id])
        for p in profiles
    }
    rows = [row for table in tables.values() for row in table.key_features()]
    logits = model["key"].logits(gather(rows)) if rows else np.zeros(0)
    confidences = iter(np.round(sigmoid(logits.astype(float)), CONFIDENCE_DIGITS).tolist())
    for table in tables.values():
        table.set_keys([next(confidences) for _ in table.undeclared])
    for where in results.extracts:
        if where.table_id in tables:
            tables[where.table_id].add_extract(where)
    return tables


def _could_be_key(values: Values) -> bool:
    """Unique, or unique but for a few duplicates or for deleted rows."""
    if values.is_prose:
        return False
    if values.is_unique or values.layout.may_repeat(values.column.id):
        return True
    has_one_duplicate = values.filled == values.distinct + 1 >= _LEAST_ROWS_WITH_A_DUPLICATE
    is_nearly_unique = values.uniqueness >= _NEARLY_UNIQUE or has_one_duplicate
    return is_nearly_unique and values.value_type != ValueType.DATE


def _is_own_key(values: Values) -> bool:
    return values.layout.names_itself(values.column.id) >= PLAIN_MENTION


def _is_best_named(values: Values) -> bool:
    layout = values.layout
    return (
        values.name.says_key and layout.names_itself(values.column.id) == layout.best_own_name > 0
    )


def _precedence(parts: Parts) -> tuple[bool, bool, bool, float]:
    """Sorts a table's keys so that its primary key is likely to come first."""
    last = max(part.position for part in parts)
    if len(parts) > 1:
        return any(part.is_unique for part in parts), False, True, last + 0.5 * len(parts)
    (own,) = parts
    is_unlikely = own.is_label or own.is_moment or bool(own.signature.nulls)
    is_named = _is_own_key(own) and own.name.says_key
    return not (own.is_unique or is_named), is_unlikely, not is_named, last


def _key_features(parts: Parts, rivals: int, count: Count | None) -> Row:
    """`rivals` counts the keys of the table that come before this one."""
    layout, rows = parts[0].layout, parts[0].rows
    skipped = sum(part.position for part in parts) - sum(range(len(parts)))
    is_composite = len(parts) > 1
    before = layout.table.columns[: parts[0].position]
    return {
        "is_first": skipped == 0,
        # A key stands after the tenant's column, of which there may be one value.
        "follows_constant": [layout.counts.distinct.get(own.id) for own in before] == [1],
        "has_first": parts[0].position == 0,
        "skipped": math.log1p(skipped),
        "rivals": math.log1p(rivals),
        "has_no_rival": rivals == 0,
        "is_composite": is_composite,
        "has_unique_part": is_composite and any(part.is_unique for part in parts),
        "surprise": min(math.log1p(_expected_repeats(parts)), 5) * is_composite,
        "is_whole_table": len(parts) == len(layout.table.columns),
        "rows": min(math.log(rows), 7),
        "has_nulls": any(part.signature.nulls for part in parts),
        "has_duplicates": not (count.is_unique if count else is_composite or parts[0].is_unique),
        "duplicates": 0 if is_composite else math.sqrt(1 - parts[0].uniqueness),
        "is_versioned": layout.is_versioned and not is_composite and not parts[0].is_unique,
        "density": min(part.density for part in parts) * (rows > 2),
        "starts_at_one": parts[-1].value_type == ValueType.INTEGER and parts[-1].span[0] == 1,
        "is_date": any(part.value_type == ValueType.DATE for part in parts),
        "is_moment": any(part.is_moment for part in parts),
        "is_label": any(part.is_label for part in parts),
        "words": max(math.log(max(p.word_count, 1)) * (p.column.kind == Kind.TEXT) for p in parts),
        "fixed_length": min(float(part.signature.shares("lengths").max()) for part in parts),
        "says_key": sum(part.name.says_key for part in parts) / len(parts),
        "says_measure": any(part.name.says_measure for part in parts),
        "is_best_named": not is_composite and _is_best_named(parts[0]),
        "names_table": max(layout.names_itself(part.column.id) for part in parts),
    }


# The search for composite keys.


def possible_parts(table: KeyedTable) -> list[Values]:
    return [
        values
        for values in table.columns
        if not values.signature.nulls and values.word_count <= _MOST_WORDS
    ][:_MOST_COLUMNS]


def _is_evident_key(unique: Values) -> bool:
    # Any busy table has moments on each of its days, which makes them no counter.
    is_counter = unique.density == 1 and not unique.is_moment
    return not unique.signature.nulls and (not unique.position or is_counter or _is_own_key(unique))


def primary_sets(table: KeyedTable) -> list[Parts]:
    """Sets that could be the key of a table that has no evident one, the likeliest first."""
    singles = [parts[0] for parts in table.undeclared if len(parts) == 1 and parts[0].is_unique]
    if table.table.keys or any(map(_is_evident_key, singles)):
        return []
    parts = [own for own in possible_parts(table) if not own.is_unique and own.distinct > 1]
    sets = (some for size in range(2, _MOST_PARTS + 1) for some in combinations(parts, size))
    return sorted(filter(_has_room, sets), key=_promise, reverse=True)


def alternate_sets(table: KeyedTable, conventions: Conventions) -> list[Parts]:
    """Sets that others may refer to although the table has another key.

    These are the columns at its front or right after its first, and pairs of columns whose names
    other tables have too. A part may be unique alone, as `code` may be in (authority, code).
    """
    parts = [own for own in possible_parts(table) if not own.is_moment]
    sets = [
        run
        for start in (0, 1)
        for size in (2, 3)
        if len(run := tuple(own for own in parts if start <= own.position < start + size)) == size
    ]
    repeated = [
        own
        for own in parts
        if not own.is_unique and conventions.namesakes(table.table, own.name).columns > 1
    ]
    sets += [pair for pair in combinations(repeated, 2) if all(own.name.says_key for own in pair)]
    return [some for some in dict.fromkeys(sets) if _has_room(some) and _is_sensible(some)]


def _is_sensible(parts: Parts) -> bool:
    """A unique part needs no others, unless they come first and qualify it."""
    unique = [part for part in parts if part.is_unique and part.rows > 1]
    if not unique:
        return not (parts[0].rows == 1 and (len(parts) > 2 or _is_own_key(parts[0])))
    if parts[0].position or any(part.is_label for part in parts):
        return False
    if parts[0] in unique:
        is_named = all(part.name.says_key and part.name.words for part in parts)
        return len(parts) == 2 and is_named and not _is_best_named(parts[0])
    return unique == [parts[-1]]


def _has_room(parts: Parts) -> bool:
    """Whether the parts have enough combinations for the rows. Estimates may be low."""
    slack = 1 if all(part.is_complete for part in parts) else 4
    return slack * math.prod(part.distinct for part in parts) >= parts[0].rows - few_repeats(
        parts[0].rows
    )


def _expected_repeats(parts: Parts) -> float:
    """The pairs of equal rows that independent columns would have."""
    rows = parts[0].rows
    return rows * (rows - 1) / 2 / math.prod(part.distinct for part in parts)


def _promise(parts: Parts) -> float:
    skipped = sum(part.position for part in parts) - sum(range(len(parts)))
    surprise = math.log(_expected_repeats(parts) / parts[0].rows + 1e-9)
    return 0.5 * min(surprise, 0) - 1.5 * math.log1p(skipped) - 0.5 * len(parts)


def unique_in_sample(
    sets: Sequence[Parts], sample: dict[Values, Texts], *, nearly: bool = False
) -> Iterator[Parts]:
    hashes = {
        part: hash_spans(sample[part].data, sample[part].starts, sample[part].lengths.clip(0))
        for part in {part for some in sets for part in some}
    }
    for some in sets:
        columns = [hashes[part] for part in some]
        most = few_repeats(len(columns[0])) * nearly
        first_rows = [column[:_FIRST_LOOK_ROWS] for column in columns]
        if _repeats(first_rows) <= most and _repeats(columns) <= most:
            yield some


def _repeats(columns: list[Array]) -> int:
    combined = columns[0]
    for column in columns[1:]:
        combined = mix(combined) + column
    combined = np.sort(combined)
    return int(np.count_nonzero(combined[1:] == combined[:-1]))
