"""Matches that follow from the names and from other matches, and that no matcher of pairs gives."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from attrudf.data_types import is_integer_type
from attrudf.mapping import naming
from attrudf.mapping.conversions import holds_full_names
from attrudf.mapping.plan import Match, Samples, is_required, own_key
from attrudf.signature import Kind
from attrudf.tables import Column, Table
from attrudf.words import name_words

_BY_RULE = 0.9  # the confidence of a match that a rule gives
_PEOPLE = frozenset({"contact", "person", "customer", "client", "employee", "user", "member"})


def with_implied(
    source: Table,
    target: Table,
    matches: Sequence[Match],
    *,
    key: Column | None,
    rejected: Collection[tuple[str, str]],
    samples: Samples,
) -> list[Match]:
    """`key` identifies the source's rows. `rejected` has the ids of source and target columns."""
    found = _Matches(source, target, list(matches), rejected)
    if key:
        _place_key(found, key)
    _same_stems(found)
    _same_dimensions(found)
    _merge_names(found)
    _split_names(found, samples)
    _parts_of_dates(found)
    return found.all


@dataclass
class _Matches:
    source: Table
    target: Table
    all: list[Match]
    rejected: Collection[tuple[str, str]]

    def into(self, target: Column) -> list[Match]:
        return [match for match in self.all if match.target.id == target.id]

    def of(self, column: Column) -> list[Match]:
        return [m for m in self.all if (m.table.id, m.column.id) == (self.source.id, column.id)]

    def is_free_for(self, target: Column, columns: Sequence[Column]) -> bool:
        """Whether nothing else feeds it."""
        return all(match.column in columns for match in self.into(target))

    def drop(self, unwanted: Sequence[Match]) -> None:
        self.all = [match for match in self.all if match.is_accepted or match not in unwanted]

    def put(self, columns: Sequence[Column], target: Column, evidence: str) -> None:
        """Make these the target's sources, unless the user has decided otherwise."""
        decided = [match for match in self.into(target) if match.is_accepted]
        if target.is_generated or any((c.id, target.id) in self.rejected for c in columns):
            return
        if any(match.expression or match.column not in columns for match in decided):
            return
        known = {m.column.id: m for m in self.into(target) if m.column in columns}
        self.drop(self.into(target))
        for column in columns:
            match = known.get(column.id)
            if not (match and match.is_accepted):
                match = match or Match(self.source, column, target, 0, evidence)
                self.all.append(replace(match, confidence=max(match.confidence, _BY_RULE)))


def _place_key(found: _Matches, key: Column) -> None:
    """An integer id is kept, unless the target has a column for the legacy key."""
    new_key = own_key(found.target)
    referring = {i for foreign in found.target.foreign_keys for i in foreign.columns}
    homes = [
        column
        for column in found.target.columns
        if naming.is_for_legacy_key(column)
        and column.id not in referring
        and (column.kind == Kind.TEXT or column.kind == key.kind)
        and found.is_free_for(column, [key])
        and (naming.says_legacy(column) or found.into(column) or (column.id,) in found.target.keys)
    ]
    if home := max(homes, key=lambda c: (found.into(c) != [], naming.says_legacy(c)), default=None):
        found.put([key], home, "the source's key, and a column for the legacy key")
        if found.into(home) and new_key and new_key.has_default and new_key.id != home.id:
            found.drop([match for match in found.into(new_key) if match.column == key])
    elif key.kind == Kind.TEXT:
        _place_code(found, key)
    elif new_key and new_key.id not in referring and found.is_free_for(new_key, [key]):
        is_id = naming.ID_WORDS & set(naming.stem(key.name)) or found.source.keys
        is_wanted = found.into(new_key) or (is_id and not found.of(key))
        if is_wanted and is_integer_type(key.data_type) and is_integer_type(new_key.data_type):
            found.put([key], new_key, "the key of both tables")


def _place_code(found: _Matches, key: Column) -> None:
    """Children find their parent by its code, so that goes where the target has room for one."""
    homes = [match.target for match in found.of(key)] or [
        column
        for column in found.target.columns
        if column.kind == Kind.TEXT and (column.id,) in found.target.keys and is_required(column)
        if not found.into(column)
    ]
    if len(homes) == 1:
        found.put([key], homes[0], "the source's key, and a unique column")


def _same_dimensions(found: _Matches) -> None:
    """milliseconds and duration_seconds, if neither table has another duration."""
    sides: dict[str, tuple[list[Column], list[Column]]] = defaultdict(lambda: ([], []))
    for side, table in enumerate((found.source, found.target)):
        for column in table.columns:
            if (unit := naming.stated_unit(column)) and unit.is_plain:
                sides[unit.dimension][side].append(column)
    for ours, theirs in sides.values():
        if len(ours) == len(theirs) == 1 and not found.of(ours[0]) and not found.into(theirs[0]):
            names = (name_words(column.name) for column in (*ours, *theirs))
            if min(map(len, names)) == 1:  # one is called by its unit alone
                found.put(ours, theirs[0], "the only measure of this kind")


def _same_stems(found: _Matches) -> None:
    """weight_lb and weight_kg; opt_out and opt_in."""
    unused = [column for column in found.source.columns if not found.of(column)]
    for target in found.target.columns:
        for column in () if found.into(target) else unused:
            evidence = _stem_evidence(column, target)
            if evidence and not found.of(column) and not found.into(target):
                found.put([column], target, evidence)


def _stem_evidence(column: Column, target: Column) -> str | None:
    is_same = naming.stem(column.name) == naming.stem(target.name) != ()
    if is_same and (naming.stated_unit(column) or naming.stated_unit(target)):
        return "same name but for the unit"
    has_flag = Kind.BOOLEAN in (column.kind, target.kind)
    return "opposite names" if has_flag and naming.are_opposites(column.name, target.name) else None


def _wholes(
    table: Table, part_of: Callable[[str], naming.Part | None], roles: Sequence[str]
) -> dict[tuple[str, ...], list[Column]]:
    """The columns that are parts of one whole, if it has its first and its last part."""
    parts: dict[tuple[str, ...], dict[str, Column]] = defaultdict(dict)
    for column in table.columns:
        if part := part_of(column.name):
            parts[part.whole].setdefault(part.role, column)
    return {
        whole: [own[role] for role in roles if role in own]
        for whole, own in parts.items()
        if roles[0] in own and roles[-1] in own
    }


def _is_full_name(column: Column, whole: tuple[str, ...], table: Table) -> bool:
    """Whether it may hold the name whose parts are called so."""
    part = naming.name_part(column.name)
    if column.kind != Kind.TEXT or not part or part.role not in ("", "full"):
        return False
    return part.whole == whole or (
        not whole and set(part.whole) <= _PEOPLE | set(naming.stem(table.name))
    )


def _merge_names(found: _Matches) -> None:
    has_parts = bool(_wholes(found.target, naming.name_part, ("first", "last")))
    for whole, parts in _wholes(found.source, naming.name_part, ("first", "last")).items():
        for target in found.target.columns:
            part = naming.name_part(target.name)
            if part and part.role in ("first", "middle", "last"):
                continue
            if found.into(target):
                is_wanted = bool(part) or not has_parts
            else:
                is_unused = not any(map(found.of, parts)) or bool(part and part.role == "full")
                is_wanted = is_unused and _is_full_name(target, whole, found.target)
            if is_wanted and found.is_free_for(target, parts) and target.kind == Kind.TEXT:
                found.put(parts, target, "a part of the name")


def _split_names(found: _Matches, samples: Samples) -> None:
    if _wholes(found.source, naming.name_part, ("first", "last")):
        return
    for whole, parts in _wholes(found.target, naming.name_part, ("first", "last")).items():
        matched = [m.column for part in parts for m in found.into(part) if m.table is found.source]
        named = [
            column
            for column in found.source.columns
            if _is_full_name(column, whole, found.source) and not found.of(column)
        ]
        for column in matched + named:
            if holds_full_names(samples.values(found.source, column)):
                for part in parts:
                    found.put([column], part, "a full name, which has this part")
                break


def _parts_of_dates(found: _Matches) -> None:
    dates = [column for column in found.source.columns if column.kind == Kind.DATE]
    wholes = _wholes(found.source, naming.date_part, ("year", "month", "day"))
    for target in found.target.columns:
        event = naming.event(target.name)
        is_part = target.kind == Kind.NUMBER and naming.date_part(target.name)
        if is_part and found.is_free_for(target, dates):
            is_general = set(event) <= {"calendar", *naming.stem(found.target.name)}
            named = [column for column in dates if naming.event(column.name) == event]
            if len(fitting := named or (dates if is_general else [])) == 1:
                found.put(fitting, target, "a date, which has this part")
        for whole, parts in wholes.items() if target.kind == Kind.DATE else ():
            is_wanted = whole == event or found.into(target)
            if is_wanted and len(parts) == 3 and found.is_free_for(target, parts):
                found.put(parts, target, "a part of the date")
