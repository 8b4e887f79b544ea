"""Calls that record what the user knows about pairs of columns."""

import time
from datetime import UTC, datetime
from typing import NamedTuple

from attrudf.catalog import Catalog
from attrudf.catalog.decisions import Decision, Decisions, column_key
from attrudf.errors import InvalidArgument, PermissionDenied
from attrudf.operations.declaration import ColumnName, sql_function, sql_view


class MatchDecision(NamedTuple):
    source: str
    target: str
    decision: str
    decided_at: datetime


@sql_function
def accept_match(catalog: Catalog, source: ColumnName, target: ColumnName) -> list[MatchDecision]:
    """Records that two columns match. It anchors later matching, and mapping_sql follows it."""
    return _decide(catalog, source, target, is_accepted=True)


@sql_function
def reject_match(catalog: Catalog, source: ColumnName, target: ColumnName) -> list[MatchDecision]:
    """Records that two columns do not match: no call suggests them or links them again."""
    return _decide(catalog, source, target, is_accepted=False)


@sql_function
def forget_match(catalog: Catalog, source: ColumnName, target: ColumnName) -> list[MatchDecision]:
    """Removes the decision on two columns, and gives it if there was one."""
    pair = [column_key(*catalog.column(name)) for name in (source, target)]
    before = Decisions(catalog.store).on(*pair)
    if before is None:
        return []
    Decisions(catalog.store).forget(*pair)
    if Decisions(catalog.store).on(*pair) == before:
        raise PermissionDenied(
            f"the decision on {source} and {target} is their owner's",
            "Overrule it for yourself with accept_match or reject_match.",
        )
    return _rows(catalog, [before])


@sql_view
def match_decisions(catalog: Catalog) -> list[MatchDecision]:
    """The pairs of columns that were accepted or rejected."""
    return sorted(_rows(catalog, Decisions(catalog.store).all()))


def _decide(
    catalog: Catalog, source: str, target: str, *, is_accepted: bool
) -> list[MatchDecision]:
    one, other = (column_key(*catalog.column(name)) for name in (source, target))
    if one == other:
        raise InvalidArgument(
            f"{source} and {target} are one column", "Name two different columns."
        )
    decision = Decision(one, other, is_accepted, time.time())
    Decisions(catalog.store).save([decision])
    return _rows(catalog, [decision])


def _rows(catalog: Catalog, decisions: list[Decision]) -> list[MatchDecision]:
    tables = catalog.tables({key[0] for d in decisions for key in (d.source, d.target)})
    names = {
        column_key(t, column): t.column_reference(column) for t in tables for column in t.columns
    }
    return [
        MatchDecision(
            names[decision.source],
            names[decision.target],
            "accepted" if decision.is_accepted else "rejected",
            datetime.fromtimestamp(decision.decided_at, UTC),
        )
        for decision in decisions
        if decision.source in names and decision.target in names
    ]
