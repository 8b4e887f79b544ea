"""The keys and links of the profiled tables: worked out when the catalog is written, and kept.

Each table has one note. Its name is a digest of which tables were there to be its parents, and a
digest of its own profile and decisions. Where a reader finds a note missing or out of date, as
after an upgrade, that table's keys and links are worked out for the one call.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import permutations

from attrudf.catalog.catalog import Catalog
from attrudf.catalog.decisions import Decisions
from attrudf.catalog.entries import Entry, load_entries, with_deletes_noticed
from attrudf.catalog.exact_results import StoredResults
from attrudf.catalog.link_decisions import ACCEPTED, REJECTED, LinkDecisions
from attrudf.catalog.link_notes import KeysAndLinks, read_note, write_note
from attrudf.catalog.watched import Watchlist
from attrudf.confidence import SUGGESTED
from attrudf.dependencies import search
from attrudf.dependencies.conventions import Conventions, TableCounts
from attrudf.dependencies.copies import without_repeating_views
from attrudf.dependencies.findings import Address, Ends, ExactResults, Key, KnownLink, Link, Status
from attrudf.dependencies.parent_index import LIKELY_KEY
from attrudf.engines import LINKS, Note
from attrudf.signature import Kind
from attrudf.tables import Relation, Table, TableProfile

# With so few tables, or so many of them changed, all are searched again.
_FEW_TABLES = 30
_LARGE_SHARE = 0.2


def original_profiles(catalog: Catalog) -> list[TableProfile]:
    """The profiles of the tables that can have keys of their own."""
    return without_repeating_views([entry.profile() for entry in catalog.entries()])


def rejected_pairs(catalog: Catalog) -> set[Ends]:
    """The rejected links, and the rejected matches in both directions."""
    return {link.addresses for link in LinkDecisions(catalog).links(REJECTED)} | _rejected_matches(
        catalog
    )


def _rejected_matches(catalog: Catalog) -> set[Ends]:
    return {
        (Address(one[0], (one[1],)), Address(other[0], (other[1],)))
        for decision in Decisions(catalog).active()
        if not decision.is_accepted
        for one, other in permutations((decision.source, decision.target))
    }


def watchlist(catalog: Catalog) -> Watchlist:
    return Watchlist(catalog, _rejected_matches(catalog))


def _digest(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


class LinkNotes:
    """The notes that the caller may see. Making one reads no signature."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        profiles = [profile for profile in catalog.store.profiles() if not profile.is_placeholder]
        accepted = LinkDecisions(catalog).links(ACCEPTED)
        ids = [profile.table_id for profile in profiles] + [link.parent.id for link in accepted]
        self.listing = catalog.source.listing(ids)
        self._rejected = rejected_pairs(catalog)
        decided: dict[str, list[object]] = defaultdict(list)
        for ends in sorted(self._rejected):
            decided[ends[0].table_id].append(ends)
        for ends in sorted(link.addresses for link in accepted):
            decided[ends[0].table_id].append((ACCEPTED, ends))
        self._states = {
            profile.table_id: (profile.id, *decided[profile.table_id])
            for profile in profiles
            if profile.table_id in self.listing
        }
        # Results from an old snapshot hold only within it.
        self._snapshot_time = catalog.source.snapshot_time()
        self._all = [note for note in catalog.store.notes(LINKS) if note.places]
        # Roles that see different tables store different sets of notes, which do not mix.
        sets: dict[str, dict[str, Note]] = defaultdict(dict, {self._seen: {}})
        for note in filter(self._is_current, self._all):
            sets[note.name.partition(":")[0]][note.places[0].table_id] = note
        self._set = max(sets, key=lambda name: len(sets[name]))
        self._current = sets[self._set]

    @property
    def _seen(self) -> str:
        return _digest(sorted(self._states))

    def _state(self, table_id: str, snapshot_time: float | None) -> str:
        return _digest((self._states.get(table_id), snapshot_time))

    def _is_current(self, note: Note) -> bool:
        table_id, state = note.places[0].table_id, note.name.partition(":")[2]
        return (
            table_id in self._states
            and any(state == self._state(table_id, at) for at in (None, self._snapshot_time))
            and all(place.table_id in self.listing for place in note.places)
        )

    @property
    def outdated(self) -> set[str]:
        """The ids of the tables that have no note of their present state."""
        return self._states.keys() - self._current.keys()

    def had_note(self, table_id: str) -> bool:
        return any(note.places[0].table_id == table_id for note in self._all)

    def up_to_date(self, also_changed: Collection[str] = ()) -> dict[str, Note]:
        """Each table's note, by its id."""
        changed = self.outdated | (self._states.keys() & also_changed)
        return self._current | self._search(changed) if changed else self._current

    def save(self, defined: Iterable[Table] = (), also_changed: Collection[str] = ()) -> list[Note]:
        """Store and give up-to-date notes. The definitions of the `defined` tables are checked too.

        A table whose rows are the session's own takes no part: it would sway the others' links.
        """
        tables = {table.id: table for table in defined}
        notes = [note for table_id, note in self._current.items() if table_id in tables]
        others = {place.table_id for note in notes for place in note.places} | self.outdated
        tables |= {table.id: table for table in self._catalog.tables(others - tables.keys())}
        for table in tables.values():
            if table.depends_on_session or table.is_temporary:
                self._states.pop(table.id, None)
        redefined = [note.places[0].table_id for note in notes if read_note(note, tables) is None]
        wanted = self.up_to_date([*redefined, *also_changed])
        if wanted is self._current:
            return list(wanted.values())
        seen = self._seen
        named = [replace(n, name=f"{seen}:{n.name.partition(':')[2]}") for n in wanted.values()]
        stored = {note.identity: note for note in self._all}
        kept = {note.identity for note in named}
        store = self._catalog.store
        store.save_notes([note for note in named if stored.get(note.identity) != note])
        store.delete_notes([note for note in self._all if note.identity not in kept])
        store.commit()
        return named

    def _search(self, changed: set[str]) -> dict[str, Note]:
        """New notes for the changed tables, and for those whose links may change with them."""
        readable = (entry for entry in self._catalog.entries() if entry.table.columns)
        entries = {entry.table.id: entry for entry in readable if entry.table.id in self._states}
        tables = {table_id: entry.table for table_id, entry in entries.items()}
        declared = {key.parent for table in tables.values() for key in table.foreign_keys}
        tables |= {table.id: table for table in self._catalog.tables(declared - tables.keys())}
        known = {i: found for i, n in self._current.items() if (found := read_note(n, tables))}
        changed = entries.keys() - (known.keys() - changed)
        is_large = len(entries) > _FEW_TABLES and len(changed) < _LARGE_SHARE * len(entries)
        former = {
            note.places[0].table_id: found
            for note in self._all
            if note.places[0].table_id in changed and (found := read_note(note, tables))
        }
        anew = _Search(self._catalog, entries, tables, self._rejected).run(
            changed if is_large else set(entries), former | known
        )
        return {
            i: write_note(f"{self._set}:{self._state(i, self._snapshot_time)}", tables[i], own)
            for i, own in anew.items()
        }


class _Search:
    """Finds some tables' keys and links, decoding only the signatures that this needs."""

    def __init__(
        self,
        catalog: Catalog,
        entries: Mapping[str, Entry],
        tables: Mapping[str, Table],
        rejected: set[Ends],
    ) -> None:
        self._catalog, self._entries, self._tables = catalog, entries, tables
        self._rejected = rejected

    def run(self, changed: set[str], known: Mapping[str, KeysAndLinks]) -> dict[str, KeysAndLinks]:
        """`known` is what was found before. Gives all that has been searched anew."""
        entries = self._entries
        has_files = any(
            e.table.relation == Relation.VIEW and not e.table.is_derived for e in entries.values()
        )
        # Views are compared by their values, with each other and with the tables.
        profiles = without_repeating_views(
            [
                entry.profile(
                    None if has_files or i in changed or not entry.stored.fingerprint else ()
                )
                for i, entry in entries.items()
            ]
        )
        results = StoredResults(self._catalog, profiles).results
        originals = {profile.table.id: profile for profile in profiles}
        conventions = Conventions(_counts(entries[table_id]) for table_id in originals)
        children = [profile for table_id, profile in originals.items() if table_id in changed]
        keys = search.find_keys(children, conventions, results)
        others = {i: entries[i] for i in originals if i not in changed}
        affected = self._affected(others, changed, keys, known, conventions) if others else []
        children += [others.pop(table_id).profile() for table_id in affected]
        key_columns = _parent_columns(children, known, conventions, results) if others else {}
        links = search.LinkSearch(
            children,
            [entry.profile(key_columns[table_id]) for table_id, entry in others.items()],
            conventions,
            results,
            [KnownLink(*k.addresses, k.confidence) for i in others for k in known[i].links],
            self._rejected,
        ).links()
        found = {i: KeysAndLinks([], []) for i in changed}
        found |= {i: KeysAndLinks(known[i].keys, []) for i in affected}
        watched = watchlist(self._catalog)
        for key in watched.applied_to_keys(keys, results, changed):
            found[key.table.id].keys.append(key)
        declared = search.declared_links((own.table for own in children), self._tables, results)
        for link in watched.applied_to_links(declared + links, results, found):
            found[link.child.id].links.append(link)
        return found

    def _affected(
        self,
        others: Mapping[str, Entry],
        changed: set[str],
        keys: Sequence[Key],
        known: Mapping[str, KeysAndLinks],
        conventions: Conventions,
    ) -> list[str]:
        """The other tables that had a link to a changed one, or may gain one."""
        layouts = [(conventions.layouts[key.table.id], key.address.column_ids) for key in keys]
        stems = {own.stem for layout, _ in layouts for own in (layout.name.full, layout.name.core)}
        stems |= {layout.names[i].stem for layout, column_ids in layouts for i in column_ids}
        endings = tuple(filter(None, stems))
        former = {key.address for i in changed & known.keys() for key in known[i].keys}
        new = [key.address for key in keys if key.address not in former]
        values = _text_hashes(self._entries[key.table_id].profile(key.column_ids) for key in new)
        return [
            table_id
            for table_id, entry in others.items()
            if any(link.parent.id in changed for link in known[table_id].links)
            or any(n.stem.endswith(endings) for n in conventions.layouts[table_id].names.values())
            or (values and not values.isdisjoint(_text_hashes([entry.profile()])))
        ]


def _parent_columns(
    children: Sequence[TableProfile],
    known: Mapping[str, KeysAndLinks],
    conventions: Conventions,
    results: ExactResults,
) -> dict[str, set[str]]:
    """By table, the columns to decode as possible parents of `children`.

    Most unique columns are labels, to which next to nothing refers. They are left out, unless a
    child is new or names them, or something has led to them before.
    """
    possible = conventions.key_columns(results)
    if not all(own.table.id in known and any(known[own.table.id]) for own in children):
        return possible
    keys = [k.address for own in known.values() for k in own.keys if k.confidence >= LIKELY_KEY]
    keys += [link.addresses[1] for own in known.values() for link in own.links]
    keys += [parent for _, parent in results.inclusions]
    keys += [end for join in results.joins for end in join]
    keys += [Address(i, ids) for i, own in results.composite_keys().items() for ids in own]
    wanted: dict[str, set[str]] = defaultdict(set)
    for key in keys:
        wanted[key.table_id].update(key.column_ids)
    names = [n for own in children for n in conventions.layouts[own.table.id].names.values()]
    endings = {"".join(name.words[i:]) for name in names for i in range(len(name.words))}
    return {
        table_id: possible[table_id]
        if layout.name.core.stem in endings
        else possible[table_id] & wanted[table_id]
        for table_id, layout in conventions.layouts.items()
    }


def _text_hashes(profiles: Iterable[TableProfile]) -> set[int]:
    """Small numbers are in most tables, so sharing some says nothing."""
    columns = (own for profile in profiles for own in profile.columns)
    sketches = (own.signature.values for own in columns if own.column.kind == Kind.TEXT)
    return {value for sketch in sketches for value in sketch.keys.tolist()}


def _counts(entry: Entry) -> TableCounts:
    rows = entry.stored.row_count
    figures = {c.id: own for c, stored in entry.columns if (own := entry.figures(c, stored))}
    distinct = {column_id: own.distinct_count for column_id, own in figures.items()}
    filled = {column_id: rows * (1 - own.null_fraction) for column_id, own in figures.items()}
    return TableCounts(entry.table, rows, distinct, filled)


def read_notes(catalog: Catalog, notes: Sequence[Note]) -> list[KeysAndLinks]:
    """What each says, as the tables are now. One on a table that was altered is worked out anew."""
    tables: dict[str, Table] = {}

    def read(by_table: Mapping[str, Note]) -> dict[str, KeysAndLinks]:
        ids = {place.table_id for note in by_table.values() for place in note.places}
        tables.update((table.id, table) for table in catalog.tables(ids - tables.keys()))
        return {i: own for i, note in by_table.items() if (own := read_note(note, tables))}

    ids = [note.places[0].table_id for note in notes]
    found = read(dict(zip(ids, notes, strict=True)))
    if altered := (tables.keys() & ids) - found.keys():
        new = LinkNotes(catalog).up_to_date(altered)
        found |= read({table_id: new[table_id] for table_id in altered & new.keys()})
    entries = load_entries(catalog.store, list(tables.values()))
    stale = {own.table.id for own in with_deletes_noticed(catalog.source, entries) if own.is_stale}
    present = {
        table_id: KeysAndLinks(
            [_untested_key(key) if table_id in stale else key for key in own.keys],
            [_untested(link, stale) for link in own.links],
        )
        for table_id, own in found.items()
    }
    return [present.get(table_id, KeysAndLinks([], [])) for table_id in ids]


def _untested_key(key: Key) -> Key:
    if key.status == Status.DECLARED:
        return key
    return replace(key, status=Status.CANDIDATE, duplicate_keys=None)


def _untested(link: Link, stale: set[str]) -> Link:
    """A test says nothing of rows that have changed since."""
    if link.parent.id in stale and link.addresses[1].column_ids not in link.parent.keys:
        link = replace(link, duplicate_keys=None)
    if link.orphan_rows is None or stale.isdisjoint((link.child.id, link.parent.id)):
        return link
    return replace(
        link,
        status=Status.DECLARED if link.is_declared else Status.CANDIDATE,
        orphan_rows=None,
        evidence=f"before the last change, {link.evidence}",
    )


def find_keys_and_links(catalog: Catalog) -> KeysAndLinks:
    return keys_and_links_in(catalog, list(LinkNotes(catalog).up_to_date().values()))


def keys_and_links_in(catalog: Catalog, notes: Sequence[Note]) -> KeysAndLinks:
    found = read_notes(catalog, notes)
    keys = [key for own in found for key in own.keys]
    return KeysAndLinks(keys, [link for own in found for link in own.links])


def find_links(catalog: Catalog) -> list[Link]:
    return find_keys_and_links(catalog).links


def given_links(catalog: Catalog, tables: Sequence[Table]) -> list[Link]:
    """The declared and the accepted links of some tables, which need not have been profiled."""
    parents = catalog.tables({key.parent for table in tables for key in table.foreign_keys})
    links = search.declared_links(tables, {table.id: table for table in parents}, ExactResults())
    links = watchlist(catalog).applied_to_links(links, ExactResults(), {t.id for t in tables})
    return [link for link in links if link.confidence == 1]


def trusted_links(catalog: Catalog, tables: Sequence[Table] = ()) -> list[Link]:
    """The declared and accepted links, then the verified suggestions, the most confident first.

    Those of `tables` count even if these have not been profiled.
    """
    links = given_links(catalog, tables) + find_links(catalog)
    trusted = [
        link
        for link in {link.addresses: link for link in links}.values()
        if link.is_declared
        or (link.is_accepted and not (link.is_array or link.condition))
        or (link.status == Status.VERIFIED and link.confidence >= SUGGESTED and link.is_plain_join)
    ]
    return sorted(trusted, key=lambda link: -link.confidence)
