"""Bringing stored profiles up to date."""

import time
import uuid
from collections.abc import Collection, Sequence

from attrudf.catalog.baselines import notice_changes
from attrudf.catalog.catalog import Catalog
from attrudf.catalog.entries import Entry, load_entries, signatures_of
from attrudf.catalog.index import lacking_index_entries, with_index_entries
from attrudf.catalog.reading import count_columns, read_columns
from attrudf.catalog.semantic_types import save_types, tidy_types
from attrudf.engines import LINKS, SAMPLE_ROWS, NewProfile, StoredColumn, StoredProfile
from attrudf.errors import Error, PermissionDenied
from attrudf.names import literal
from attrudf.signature import Signature, encode
from attrudf.tables import Column, ColumnProfile, Table

_SECONDS_BETWEEN_COMMITS = 0.5  # the most work that a cancel loses, besides the table in hand
_LONGEST_REASON = 400


def profile_one(catalog: Catalog, table: Table, *, exact: bool) -> NewProfile:
    profile = _read(catalog, table, catalog.source.fingerprint(table), exact=exact)
    _save(catalog, [profile])
    return profile


def refresh(catalog: Catalog, tables: Sequence[Table], *, exact: bool) -> None:
    """Profile those of the tables that are new or changed, and forget tables that are gone."""
    catalog.store.forget_dropped(catalog.source)
    entries = {e.table.id: e for e in load_entries(catalog.store, tables)}
    unchanged = catalog.source.unchanged([(own.table, own.stored) for own in entries.values()])
    unindexed = lacking_index_entries(catalog.store, entries.values())
    catalog.imports.add_index_entries()
    tidy_types(catalog.store, list(entries.values()))
    unsaved: list[NewProfile] = []
    last_commit = time.monotonic()
    for done, table in enumerate(tables, start=1):
        if table.runs_others_code:
            unsaved.append(_unread(catalog, table, [_not_ours(table)] * len(table.columns)))
        else:
            known = entries[table.id].stored.fingerprint if table.id in unchanged else None
            fingerprint = known or catalog.source.fingerprint(table)
            if not _is_current(entries.get(table.id), fingerprint, exact=exact):
                unsaved.append(_read(catalog, table, fingerprint, exact=exact))
            elif table.id in unindexed:
                unsaved.append(_copy(entries[table.id]))
        is_due = time.monotonic() - last_commit > _SECONDS_BETWEEN_COMMITS
        if unsaved and (is_due or done == len(tables)):
            _save(catalog, unsaved)
            catalog.store.commit()
            unsaved, last_commit = [], time.monotonic()
        catalog.progress("profiling tables", done, len(tables))
    notice_changes(catalog, tables)


def _save(catalog: Catalog, profiles: Sequence[NewProfile]) -> None:
    signed = [signatures_of(profile) for profile in profiles]
    catalog.store.save_profiles(with_index_entries(profiles, signed))
    save_types(catalog.store, [stored for _, stored, _ in profiles], signed)


def update_links(catalog: Catalog, table_ids: Collection[str]) -> None:
    """Keep the stored links up to date after a change to a few tables, if they were so before."""
    if catalog.store.notes(LINKS):
        from attrudf.catalog.links import LinkNotes  # slow to import

        notes = LinkNotes(catalog)
        # A new table has every note written again, which a loop over many would do for each.
        if notes.outdated <= set(table_ids) and all(map(notes.had_note, notes.outdated)):
            notes.save()


def _is_current(entry: Entry | None, fingerprint: str | None, *, exact: bool) -> bool:
    if entry is None or fingerprint is None or entry.is_stale or entry.has_skips:
        return False
    stored = entry.stored
    # Release 0.1.0 counted no values. Only its exact profiles are too good to swap for a sample.
    lacks_counts = stored.row_count and any(own.estimated is None for _, own in entry.columns)
    if lacks_counts and (exact or not stored.is_exact or stored.row_count <= SAMPLE_ROWS):
        return False
    return stored.fingerprint == fingerprint and (stored.is_exact or not exact)


def _copy(entry: Entry) -> NewProfile:
    """A stored profile never changes, so it gets its index entries by being saved again."""
    profile = entry.stored._replace(id=str(uuid.uuid4()))
    return entry.table, profile, [own._replace(profile_id=profile.id) for _, own in entry.columns]


def _not_ours(table: Table) -> Error:
    return PermissionDenied(
        "reading it would run another role's code with your rights;"
        f" if you trust it, call profile_table({literal(table.reference)})"
    )


def _read(catalog: Catalog, table: Table, fingerprint: str | None, *, exact: bool) -> NewProfile:
    row_count, results = read_columns(catalog.source, table, table.columns, exact=exact)
    failures = [result for result in results if isinstance(result, Error)]
    if failures and len(failures) == len(results):
        return _unread(catalog, table, failures)
    pairs = list(zip(table.columns, results, strict=True))
    signed = {column: result for column, result in pairs if isinstance(result, Signature)}
    is_exact = all(signature.rows == row_count for signature in signed.values())
    row_count, counted = count_columns(catalog.source, table, signed, row_count, exact=exact)
    profile = StoredProfile(
        str(uuid.uuid4()), table.id, table.marker, fingerprint, row_count, is_exact, time.time()
    )
    columns = [
        _skipped(profile, column, result)
        if isinstance(result, Error)
        else _stored(profile, ColumnProfile(table, column, result, row_count, counted.get(column)))
        for column, result in pairs
    ]
    return table, profile, columns


def _unread(catalog: Catalog, table: Table, failures: Sequence[Error]) -> NewProfile:
    """Record why a table could not be read, and keep the signatures that it had."""
    profile = StoredProfile(str(uuid.uuid4()), table.id, "", None, 0, False, time.time())
    former: dict[Column, StoredColumn] = {}
    for entry in load_entries(catalog.store, [table]):
        profile, former = entry.stored._replace(id=profile.id), dict(entry.columns)
    columns = [
        former[column]._replace(profile_id=profile.id, skip_reason=_reason(failure))
        if column in former
        else _skipped(profile, column, failure)
        for column, failure in zip(table.columns, failures, strict=True)
    ]
    return table, profile, columns


def _reason(failure: Error) -> str:
    return failure.message[:_LONGEST_REASON]  # it may quote a value of any length


def _skipped(profile: StoredProfile, column: Column, failure: Error) -> StoredColumn:
    return StoredColumn(profile.id, column.id, column.data_type, None, None, _reason(failure), None)


def _stored(profile: StoredProfile, own: ColumnProfile) -> StoredColumn:
    return StoredColumn(
        profile_id=profile.id,
        column_id=own.column.id,
        data_type=own.column.data_type,
        null_fraction=own.figures.null_fraction,
        distinct_count=own.figures.distinct_count,
        skip_reason=None,
        signature=encode(own.signature),
        estimated=" ".join(own.counted.estimated) if own.counted else None,
    )
