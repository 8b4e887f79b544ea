"""Tables that repeat others. They must neither take the links of the original nor double them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import permutations

import numpy as np

from attrudf.dependencies.conventions import Conventions, Layout
from attrudf.dependencies.keys import KeyedTable
from attrudf.dependencies.naming import PLAIN_MENTION
from attrudf.dependencies.values import Values, ValueType
from attrudf.signature import Kind
from attrudf.tables import Relation, TableProfile
from attrudf.words import name_words

_COPY_WORDS = frozenset(
    """arch archive archived aud audit backup bak bk bkp copy deleted hist historical history log
    old orig revision save shadow snapshot temp tmp version""".split()  # noqa: SIM905
)
_SHARED_COLUMNS = 0.6
_MANY_COLUMNS = 3  # for a history; one more for a backup, which has no date to show for it
_LEAST_VALUES = 10  # fewer may be the same in two unrelated tables
_HASHES_FILED = 4
_MOST_ALIKE = 12


def without_repeating_views(profiles: Sequence[TableProfile]) -> list[TableProfile]:
    """A view counts if it reads a file that nothing else holds, or if there are only views."""
    sources = [profile for profile in profiles if not profile.table.is_derived] or profiles
    contents = {_content(p) for p in sources if p.table.relation == Relation.TABLE}
    kept = []
    for profile in sources:
        if profile.table.relation == Relation.TABLE or _content(profile) not in contents:
            contents.add(_content(profile))
            kept.append(profile)
    return kept


def _content(profile: TableProfile) -> Hashable:
    columns = [(c.column.name, c.signature.values.keys[:16].tobytes()) for c in profile.columns]
    if profile.columns and profile.columns[0].signature.rows < profile.row_count:
        return profile.row_count, tuple(name for name, _ in columns)  # samples may differ
    return profile.row_count, tuple(columns)


def find_copies(tables: Iterable[KeyedTable], conventions: Conventions) -> dict[str, str]:
    """For each history, audit, archive or backup table, by id, the id of its live table."""
    by_name = dict(_copies_by_name(conventions))
    copies = dict(_copies_by_rows(t for t in tables if t.table.id not in by_name)) | by_name
    return {copy: copies.get(live, live) for copy, live in copies.items()}


def _columns(layout: Layout) -> set[str]:
    return {column.name.lower() for column in layout.table.columns}


def _own_columns(layout: Layout, conventions: Conventions) -> set[str]:
    """Without those that most tables have, such as created_by."""
    standard = conventions.habits[layout.table.schema].standard_names
    columns = (c for c in layout.table.columns if layout.names[c.id].whole not in standard)
    return {column.name.lower() for column in columns}


def _is_marked(layout: Layout) -> bool:
    words = (*name_words(layout.table.name), *name_words(layout.table.schema))
    return not _COPY_WORDS.isdisjoint(words)


def _copies_by_name(conventions: Conventions) -> Iterator[tuple[str, str]]:
    """Such as orders_bak_2019 or archive.orders, with most of the columns of orders."""
    families = defaultdict(list)
    for layout in conventions.layouts.values():
        words = name_words(layout.table.name)
        stem = tuple(word for word in words if word not in _COPY_WORDS and not word.isdigit())
        families[stem].append(layout)
    for family in families.values():
        originals = [layout for layout in family if not _is_marked(layout)][:_MOST_ALIKE]
        for copy in filter(_is_marked, family):
            for live in sorted(originals, key=lambda own: own.table.schema != copy.table.schema):
                own = _own_columns(copy, conventions), _own_columns(live, conventions)
                fewest = min(map(len, own))
                if len(own[0] & own[1]) >= _SHARED_COLUMNS * fewest and _share_most(copy, live):
                    yield copy.table.id, live.table.id
                    break


def _share_most(copy: Layout, live: Layout) -> bool:
    fewest = min(len(copy.table.columns), len(live.table.columns))
    return len(_columns(copy) & _columns(live)) >= max(_SHARED_COLUMNS * fewest, min(fewest, 2))


def _copies_by_rows(tables: Iterable[KeyedTable]) -> Iterator[tuple[str, str]]:
    """Tables of any name that have another's columns and, in a column of text, its values."""
    alike = defaultdict(list)
    for table in tables:
        for values in table.columns:
            if values.value_type == ValueType.TEXT and values.distinct >= _LEAST_VALUES:
                for value in values.hashes[:_HASHES_FILED].tolist():
                    alike[values.column.name.lower(), value].append(values)
    groups = (group[:_MOST_ALIKE] for group in alike.values())
    for copy, live in dict.fromkeys(pair for group in groups for pair in permutations(group, 2)):
        # Shared references prove nothing: the column must tell the live table's rows apart.
        if live.is_unique and not live.name.says_key and _repeats(copy, live):
            yield copy.table.id, live.table.id


def _has_another_key(copy: Layout, live: Layout) -> bool:
    """As fault_type_id in the place of leave_type_id. Such tables share labels, and not rows."""
    key = live.table.columns[0]
    is_named = bool(live.names[key.id].words) and live.names_itself(key.id) >= PLAIN_MENTION
    return is_named and key.name.lower() not in _columns(copy)


def _repeats(copy: Values, live: Values) -> bool:
    own, theirs = _columns(copy.layout), _columns(live.layout)
    if len(own & theirs) < max(len(theirs) - 1 - len(theirs) // 5, 2):
        return False
    # Unrelated small tables often have the same columns, and in test data the same values too.
    is_akin = live.layout.name.core.stem in copy.layout.name.full.stem or _is_marked(copy.layout)
    if not _is_marked(copy.layout) and _has_another_key(copy.layout, live.layout):
        return False
    if not is_akin and len(own & theirs) < _MANY_COLUMNS + copy.is_unique:
        return False
    sampled = copy.hashes[copy.hashes < live.hash_limit]
    if np.isin(sampled, live.hashes).sum() < len(sampled) * live.sampled_share / 2:
        return False
    added = [column for column in copy.table.columns if column.name.lower() not in theirs]
    if not copy.is_unique:
        return any(column.kind == Kind.DATE for column in added)  # a history dates its rows
    if _is_marked(copy.layout) != _is_marked(live.layout):
        return _is_marked(copy.layout)
    # Of two tables with the same rows, the copy has the longer name. Sibling schemas have neither.
    return len(added) <= 1 and len(copy.table.name) > len(live.table.name)
