"""Which candidate keys and links get tested on the data, and in what order."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from attrudf import __version__
from attrudf.catalog.baselines import is_watched, notice_changes
from attrudf.catalog.catalog import Catalog
from attrudf.catalog.changes import digest
from attrudf.catalog.exact_results import StoredResults
from attrudf.catalog.links import (
    LinkNotes,
    keys_and_links_in,
    original_profiles,
    rejected_pairs,
    watchlist,
)
from attrudf.catalog.profiling import profile_one, refresh
from attrudf.catalog.tester import Tester, row_versions
from attrudf.confidence import SUGGESTED
from attrudf.dependencies.candidates import Candidate
from attrudf.dependencies.conventions import Conventions, Layout, TableCounts
from attrudf.dependencies.findings import Address, Ends, Link, Status, address
from attrudf.dependencies.keys import (
    KeyedTable,
    alternate_sets,
    keyed_tables,
    primary_sets,
    unique_in_sample,
)
from attrudf.dependencies.queries import is_compared_as_declared
from attrudf.dependencies.search import LinkSearch, declared_links, needs_probe, untested_link
from attrudf.dependencies.values import Values, ValueType, element_of
from attrudf.engines import VERIFIED, Note
from attrudf.errors import QueryFailed
from attrudf.models import shipped_model
from attrudf.names import Dialect
from attrudf.signature import Kind
from attrudf.tables import Column, Table

_SECONDS_BETWEEN_COMMITS = 1.0
_ROUNDS = 4  # a refuted link makes room for its rivals, which then need a test
_COMPOSITE_TRIES = 6  # counts of one table
_MOST_TYPES = 200  # a column with more values does not say which table another refers to
_TYPE_TEXTS = 8  # the columns of a list of types that are read for a name

T = TypeVar("T")


def verify(catalog: Catalog, tables: Sequence[Table]) -> None:
    """Test the keys of some tables, and the links from and to them."""
    catalog.store.commit()  # if it can, this gives us a snapshot that is newer than the markers
    Verification(catalog, tables).run()


class Verification:
    def __init__(self, catalog: Catalog, tables: Sequence[Table]) -> None:
        self._catalog = catalog
        self._tables = tables
        self._own = {table.id for table in tables}
        self._versions: dict[str, str | None] = {}  # of the tables that have been refreshed
        self._unreadable: set[str] = set()
        self._retested: set[str] = set()
        self._tried: set[Ends] = set()
        self._type_lists: dict[str, dict[str, str]] = {}  # by table id
        self._last_commit = time.monotonic()

    def run(self) -> None:
        # Links may lead to tables of other schemas, which must then be refreshed too.
        unrefreshed = self._tables
        while True:
            self._refresh(unrefreshed)
            self._test_keys()
            self._read_joins()
            if not (unrefreshed := self._linked_elsewhere()) and not self._is_as_left():
                unrefreshed = self._test_links() or self._test_watched()
            self._stored.save()
            self._retested |= self._stored.retested
            if not unrefreshed:
                break
        self._stored.forget_outdated(self._own - self._unreadable)
        notes = LinkNotes(self._catalog).save(self._tables, self._retested | self._stored.retested)
        notice_changes(self._catalog, self._tables)  # some may have been profiled again
        keys, links = keys_and_links_in(self._catalog, notes)
        watchlist(self._catalog).update([*keys, *links], self._results, self._own)
        if self._tried and self._tried <= self._results.inclusions.keys():
            self._catalog.store.save_notes(self._completion())

    def _linked_elsewhere(self) -> list[Table]:
        """The tables that earlier tests joined with ours, and that have not been refreshed."""
        results = self._results
        tests = [
            {own.table_id for own in ends} | results.in_copies.get(ends, {}).keys()
            for ends in results.inclusions
        ]
        ids = {i for tables in tests if tables & self._own for i in tables}
        return [self._profiles[i].table for i in sorted(ids - self._versions.keys())]

    def _completion(self) -> list[Note]:
        """A note that no link is left to test, for as long as all that the search sees is so."""
        if not all(is_watched(own.table) for own in self._profiles.values()):
            return []  # it would tell of rows that are the session's own
        watched, results = watchlist(self._catalog), self._results
        seen = (
            self._own,
            [(own.table, own.fingerprint) for own in self._profiles.values()],
            [*results.counts, *results.inclusions, *results.extracts],
            map(sorted, results.joins),
            rejected_pairs(self._catalog),
            [link.addresses for link in watched.lasting_links()],
            [key.address for key in watched.lasting_keys()],
        )
        state = digest(__version__, [sorted(map(repr, part)) for part in seen])
        schemas = digest(sorted({table.schema for table in self._tables}))
        return [Note(VERIFIED, schemas, (), state, outlives_places=True)]

    def _is_as_left(self) -> bool:
        """Searching for links is most of the work of verifying tables that have not changed."""
        stored = self._catalog.store.notes(VERIFIED)
        return bool(stored) and any(note in stored for note in self._completion())

    def _refresh(self, tables: Sequence[Table]) -> None:
        catalog = self._catalog
        refresh(catalog, tables, exact=False)
        self._load()
        for table in tables:
            profile = self._profiles.get(table.id)
            self._versions[table.id] = row_versions(catalog.source, profile) if profile else None
        if changed := self._stored.confirm(self._versions):
            for table_id in sorted(changed):
                profile_one(catalog, self._profiles[table_id].table, exact=False)
            self._load()
            self._stored.confirm(self._versions)
        profiles = list(self._profiles.values())
        self._results = self._stored.results
        self._conventions = Conventions(map(TableCounts.of, profiles))
        self._unreadable |= {p.table.id for p in profiles if p.table.runs_others_code}
        self._tester = Tester(catalog.source, self._stored, profiles, self._unreadable)

    def _load(self) -> None:
        self._profiles = {p.table.id: p for p in original_profiles(self._catalog)}
        self._stored = StoredResults(self._catalog, self._profiles.values())

    def _each(self, task: str, items: Sequence[T]) -> Iterator[T]:
        for done, item in enumerate(items, start=1):
            yield item
            if time.monotonic() - self._last_commit > _SECONDS_BETWEEN_COMMITS:
                self._stored.save()
                self._last_commit = time.monotonic()
            self._catalog.progress(task, done, len(items))

    def _test_keys(self) -> None:
        own = [profile for table_id, profile in self._profiles.items() if table_id in self._own]
        tables = keyed_tables(own, self._conventions, self._results, shipped_model("dependencies"))
        for keyed in self._each("testing keys", list(tables.values())):
            self._count_keys(keyed)
            if keyed.table.id not in self._unreadable:
                # The counts may have shown that a column is not unique after all.
                keyed = KeyedTable(self._profiles[keyed.table.id], keyed.layout, self._results)
                with suppress(QueryFailed):
                    self._find_composite_keys(keyed)
                self._extract(keyed)

    def _count_keys(self, keyed: KeyedTable) -> None:
        """An unlikely key that is known to repeat is counted only if a link needs it."""
        table, counts = keyed.table, self._results.counts
        likely, unlikely = [], []
        for key, parts in keyed.keys.items():
            if key.status != Status.CANDIDATE:
                continue
            if (
                key.confidence >= SUGGESTED
                or key.address.column_ids in table.weak_keys
                or parts[1:]
            ):
                likely.append(key.columns)
            elif parts[0].is_unique:
                unlikely.append(key.columns)
        self._tester.probe_keys(table, unlikely)
        self._tester.count(table, likely + [k for k in unlikely if address(table, k) not in counts])

    def _find_composite_keys(self, keyed: KeyedTable) -> None:
        table, counts = keyed.table, self._results.counts

        def columns(parts: Iterable[Values]) -> tuple[Column, ...]:
            return tuple(part.column for part in parts)

        def is_known_key(parts: Iterable[Values]) -> bool:
            count = counts.get(address(table, columns(parts)))
            return count is not None and count.is_unique

        primary, alternates = primary_sets(keyed), alternate_sets(keyed, self._conventions)
        evident = [parts for parts in alternates if any(part.is_unique for part in parts)]
        if any(map(is_known_key, primary)):
            primary = []
        alternates = [parts for parts in alternates if parts not in evident]
        if needed := list(dict.fromkeys(part for parts in primary + alternates for part in parts)):
            texts = self._catalog.source.sample(replace(table, columns=columns(needed)))
            sample = dict(zip(needed, texts, strict=True))
            for parts in islice(unique_in_sample(primary, sample), _COMPOSITE_TRIES):
                self._tester.count(table, [columns(parts)])
                if is_known_key(parts) or table.id in self._unreadable:
                    break
            evident += unique_in_sample(alternates, sample, nearly=True)
        # These stand as candidates for this run, and are counted and stored if a link needs them.
        self._results.former_keys |= {address(table, columns(parts)) for parts in evident}

    def _extract(self, keyed: KeyedTable) -> None:
        """Profiles the elements of arrays, and the values of a polymorphic column by type."""
        table = keyed.table
        done = {own.column_ids[0] for own in self._stored.extracted if own.table_id == table.id}
        for outdated in [own for own in self._results.extracts if own.table_id == table.id]:
            if outdated not in self._stored.extracted:
                del self._results.extracts[outdated]
        for column in table.columns:
            if column.id in done:
                continue
            if element_of(column):
                self._tester.extract_elements(table, column)
            elif column.id in keyed.by_id and (type_column := keyed.layout.type_column(column)):
                types = keyed.by_id.get(type_column.id)
                if not types or types.distinct > _MOST_TYPES:
                    continue
                listed = self._conventions.habits[table.schema].list_of_types(keyed.layout, column)
                if listed and (names := self._listed_tables(listed)):
                    self._tester.extract_by_type(table, column, type_column, names)
                elif types.value_type == ValueType.TEXT:
                    self._tester.extract_by_type(table, column, type_column, None)

    def _listed_tables(self, types: Layout) -> dict[str, str]:
        """By its key, the name of the table that each row of a list of types stands for."""
        table = types.table
        if table.id not in self._type_lists:
            key = max(table.columns, key=lambda column: types.names_itself(column.id))
            texts = [own for own in table.columns if own.kind == Kind.TEXT and own is not key]
            habits = self._conventions.habits[table.schema]
            self._type_lists[table.id] = {
                value: named.table.name
                for value, *row in self._tester.read_texts(table, [key, *texts[:_TYPE_TEXTS]])
                if (named := habits.table_named(list(filter(None, row))))
            }
        return self._type_lists[table.id]

    def _read_joins(self) -> None:
        views = [table for table in self._tables if table.is_derived]
        tables = [profile.table for profile in self._profiles.values()]
        joins = self._catalog.source.joined_columns(views, tables)
        self._stored.replace_joins(self._own, ((Address(*a), Address(*b)) for a, b in joins))

    def _search(self) -> LinkSearch:
        profiles, rejected = list(self._profiles.values()), rejected_pairs(self._catalog)
        return LinkSearch(profiles, [], self._conventions, self._results, (), rejected)

    def _test_links(self) -> list[Table]:
        """Stops early if links lead to tables that have not been refreshed, and gives those."""
        search, tried = self._search(), set[Ends]()
        unvalidated = self._unvalidated_links()
        for _ in range(_ROUNDS):
            candidates = {
                link: candidate
                for candidate in search.worth_testing()
                if self._is_ours(link := untested_link(candidate)) and link.addresses not in tried
            }
            links = [*candidates, *(link for link in unvalidated if link.addresses not in tried)]
            if unrefreshed := self._unrefreshed(links, search):
                return unrefreshed
            if not links:
                break
            tried |= {link.addresses for link in links}
            self._test(links, candidates, search)
            if any(map(self._has_lost_its_key, candidates.values())):
                search = self._search()
        self._last_search = search
        return self._unrefreshed(list(filter(self._is_ours, search.links())), search)

    def _test(
        self, links: list[Link], candidates: dict[Link, Candidate], search: LinkSearch
    ) -> None:
        inclusions = self._results.inclusions
        self._tried.update(link.addresses for link in links)
        new = {link for link in links if link.addresses not in inclusions}
        self._tester.probe_links(
            [k for k, own in candidates.items() if k in new and needs_probe(own)]
        )
        by_child = defaultdict(list)
        for link in links:
            if not (link.addresses in inclusions and inclusions[link.addresses].is_probe):
                by_child[link.child.id].append(link)
        for own in self._each("testing links", list(by_child.values())):
            self._tester.look_up(own)
            for link in new.intersection(own):
                if (tested := inclusions.get(link.addresses)) and tested.orphan_rows:
                    if link in candidates and _may_be_misspelt(
                        candidates[link], tested.orphan_rows
                    ):
                        self._tester.look_up_misspelt(link)
                    for copy in self._copies(link, search):
                        self._tester.look_up_in_copy(link, copy)

    def _test_watched(self) -> list[Table]:
        """Tests the keys and links that last, whatever their signatures say. Stops as above."""
        watched, inclusions = watchlist(self._catalog), self._results.inclusions
        links = list(filter(self._is_ours, watched.lasting_links()))
        if self._catalog.source.dialect == Dialect.POSTGRES:  # its triggers can be turned off
            links += filter(is_compared_as_declared, self._declared_links(self._tables))
        links = list({link.addresses: link for link in links}.values())
        if unrefreshed := self._unrefreshed(links, self._last_search):
            return unrefreshed
        for key in watched.lasting_keys():
            if key.table.id in self._own and key.address.column_ids not in key.table.keys:
                self._tester.count(key.table, [key.columns])
        for link in links:
            if link.addresses in inclusions and inclusions[link.addresses].is_probe:
                del inclusions[link.addresses]
        self._test(links, {}, self._last_search)
        return []

    def _unvalidated_links(self) -> list[Link]:
        """Constraints that promise nothing about some rows."""
        children = [
            replace(table, foreign_keys=keys)
            for table in self._tables
            if (keys := tuple(key for key in table.foreign_keys if not key.is_validated))
        ]
        return self._declared_links(children)

    def _declared_links(self, children: Sequence[Table]) -> list[Link]:
        parents = self._catalog.tables({k.parent for own in children for k in own.foreign_keys})
        return declared_links(children, {table.id: table for table in parents}, self._results)

    def _copies(self, link: Link, search: LinkSearch) -> list[Table]:
        """Those of its parent."""
        ids = [
            i for i, live in search.copies.items() if live == link.parent.id and i != link.child.id
        ]
        return [self._profiles[table_id].table for table_id in ids]

    def _unrefreshed(self, links: Sequence[Link], search: LinkSearch) -> list[Table]:
        ends = (t for link in links for t in (link.child, link.parent, *self._copies(link, search)))
        return list({table.id: table for table in ends if table.id not in self._versions}.values())

    def _has_lost_its_key(self, candidate: Candidate) -> bool:
        """Whether a count has just shown that the parent is not unique, as it had seemed."""
        seemed_unique = candidate.is_composite or candidate.parent.is_unique
        count = self._results.counts.get(candidate.key.address)
        is_new = candidate.key.status == Status.CANDIDATE
        return seemed_unique and is_new and count is not None and not count.is_unique

    def _is_ours(self, link: Link) -> bool:
        return link.child.id in self._own or link.parent.id in self._own


def _may_be_misspelt(candidate: Candidate, orphan_rows: int) -> bool:
    """Signatures are blind to case and padding, so complete ones then show fewer orphans."""
    child, parent = candidate.child, candidate.parent
    if candidate.is_composite or not child.column.kind == parent.column.kind == Kind.TEXT:
        return False
    expected = round((1 - candidate.overlaps[0].row_share) * child.filled)
    return orphan_rows > expected or not (child.is_complete and parent.is_complete)
