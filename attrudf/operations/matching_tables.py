"""Calls that match whole tables."""

from typing import NamedTuple

from attrudf.catalog import Catalog
from attrudf.catalog.decisions import Decisions, NewDecision, column_key
from attrudf.catalog.index import Candidates
from attrudf.catalog.relevance import RelevantTable, relevant
from attrudf.confidence import SUGGESTED
from attrudf.matching.tables import Match, match_profiles
from attrudf.operations.arguments import check_count, check_share
from attrudf.operations.declaration import TableToRead, Within, sql_function, sql_recording_function


class TableMatch(NamedTuple):
    source_column: str
    target_column: str
    confidence: float
    evidence: str


@sql_function
def match_tables(
    catalog: Catalog,
    source: TableToRead,
    target: TableToRead,
    top_k: int = 1,
    min_confidence: float = SUGGESTED,
) -> list[TableMatch]:
    """For each column of the target, its best columns of the source, judged together."""
    return list(map(_row, _matches(catalog, source, target, top_k, min_confidence)))


@sql_recording_function
def accept_matches(
    catalog: Catalog, source: TableToRead, target: TableToRead, min_confidence: float = SUGGESTED
) -> list[TableMatch]:
    """Accepts all that match_tables suggests, and gives those pairs."""
    matches = _matches(catalog, source, target, 1, min_confidence)
    decisions = Decisions(catalog)
    pairs = [[(p.table, p.column) for p in (m.source, m.target)] for m in matches]
    decisions.save(
        NewDecision(one, other, True)
        for one, other in pairs
        if one != other and not decisions.is_accepted(column_key(*one), column_key(*other))
    )
    return list(map(_row, matches))


def _matches(
    catalog: Catalog, source: str, target: str, top_k: int, min_confidence: float
) -> list[Match]:
    check_count("top_k", top_k)
    check_share("min_confidence", min_confidence)
    own, other = catalog.table(source), catalog.table(target)
    return match_profiles(
        catalog.profile(own),
        catalog.profile(other),
        Decisions(catalog, own).between(own.id, other.id),
        top_k=top_k,
        min_confidence=min_confidence,
    )


def _row(match: Match) -> TableMatch:
    names = match.source.column.name, match.target.column.name
    return TableMatch(*names, match.confidence, match.evidence)


@sql_function
def relevant_tables(
    catalog: Catalog,
    target: TableToRead,
    min_relevance: float = 0.1,
    within: Within = None,
    top_k: int | None = None,
) -> list[RelevantTable]:
    """The tables that could fill the target. Relevance is the mean, over the target's columns,
    of the confidence that match_tables gives the best match."""
    check_share("min_relevance", min_relevance)
    if top_k is not None:
        check_count("top_k", top_k)
    profile = catalog.profile(catalog.table(target))
    return relevant(Candidates(catalog, within), profile, Decisions(catalog), min_relevance, top_k)
