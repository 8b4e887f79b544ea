"""Bringing stored profiles up to date."""

import time
import uuid
from collections.abc import Sequence

from attrudf.catalog.catalog import Catalog
from attrudf.catalog.entries import Entry, load_entries
from attrudf.catalog.reading import read_columns
from attrudf.engines import StoredColumn, StoredProfile
from attrudf.errors import Error, PermissionDenied
from attrudf.names import literal
from attrudf.signature import Signature, encode
from attrudf.tables import Column, Table

_SECONDS_BETWEEN_COMMITS = 0.5  # the most work that a cancel loses, besides the table in hand
_LONGEST_REASON = 400

NewProfile = tuple[Table, StoredProfile, list[StoredColumn]]


def profile_one(catalog: Catalog, table: Table, *, exact: bool) -> NewProfile:
    profile = _read(catalog, table, catalog.source.fingerprint(table), exact=exact)
    catalog.store.save_profiles([profile])
    return profile


def refresh(catalog: Catalog, tables: Sequence[Table], *, exact: bool) -> None:
    """Profile those of the tables that are new or changed, and forget tables that are gone."""
    catalog.store.forget_dropped(catalog.source)
    entries = {e.table.id: e for e in load_entries(catalog.store, tables)}
    unsaved: list[NewProfile] = []
    last_commit = time.monotonic()
    for done, table in enumerate(tables, start=1):
        if table.runs_others_code:
            unsaved.append(_unread(catalog, table, [_not_ours(table)] * len(table.columns)))
        else:
            fingerprint = catalog.source.fingerprint(table)
            if not _is_current(entries.get(table.id), fingerprint, exact=exact):
                unsaved.append(_read(catalog, table, fingerprint, exact=exact))
        is_due = time.monotonic() - last_commit > _SECONDS_BETWEEN_COMMITS
        if unsaved and (is_due or done == len(tables)):
            catalog.store.save_profiles(unsaved)
            catalog.store.commit()
            unsaved, last_commit = [], time.monotonic()
        catalog.progress("profiling tables", done, len(tables))


def _is_current(entry: Entry | None, fingerprint: str | None, *, exact: bool) -> bool:
    if entry is None or fingerprint is None or entry.is_stale or entry.has_skips:
        return False
    return entry.stored.fingerprint == fingerprint and (entry.stored.is_exact or not exact)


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
    is_exact = all(r.rows == row_count for r in results if isinstance(r, Signature))
    profile = StoredProfile(
        str(uuid.uuid4()), table.id, table.marker, fingerprint, row_count, is_exact, time.time()
    )
    columns = [_stored(profile, *pair) for pair in zip(table.columns, results, strict=True)]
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
        else _stored(profile, column, failure)
        for column, failure in zip(table.columns, failures, strict=True)
    ]
    return table, profile, columns


def _reason(failure: Error) -> str:
    return failure.message[:_LONGEST_REASON]  # it may quote a value of any length


def _stored(profile: StoredProfile, column: Column, result: Signature | Error) -> StoredColumn:
    identity = profile.id, column.id, column.data_type
    if isinstance(result, Error):
        return StoredColumn(*identity, None, None, _reason(result), None)
    distinct = round(result.distinct_count(profile.row_count))
    return StoredColumn(*identity, result.null_fraction, distinct, None, encode(result))
