"""Tables that repeat others. They must neither take the links of the original nor double them."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from attrudf.matching.words import name_words
from attrudf.tables import Relation, Table, TableProfile

_COPY_WORDS = frozenset(("archive", "backup", "bak", "bk", "bkp", "copy", "old", "temp", "tmp"))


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


def backups(tables: Sequence[Table]) -> set[str]:
    """The ids of tables such as orders_bak_2019 or archive.orders, with the columns of orders."""
    twins = defaultdict(list)
    for table in tables:
        words = name_words(table.name)
        stem = tuple(word for word in words if word not in _COPY_WORDS and not word.isdigit())
        is_marked = not _COPY_WORDS.isdisjoint((*words, *name_words(table.schema)))
        twins[stem, tuple(column.name for column in table.columns)].append((table.id, is_marked))
    return {
        table_id
        for alike in twins.values()
        if not all(is_marked for _, is_marked in alike)
        for table_id, is_marked in alike
        if is_marked
    }
