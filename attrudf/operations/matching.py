"""Calls that look for the matches of one column."""

from typing import NamedTuple

import numpy as np

from attrudf.catalog import Catalog
from attrudf.catalog.decisions import Decisions, column_key
from attrudf.errors import InvalidArgument
from attrudf.matching import paper
from attrudf.matching.arguments import AUTO, check_count, check_share, known_method
from attrudf.matching.columns import Columns
from attrudf.matching.evidence import ACCEPTED, evidence
from attrudf.matching.search import search_confidences, signature_confidence
from attrudf.matching.tables import SUGGESTED
from attrudf.operations.declaration import ColumnToRead, Examples, Within, sql_function, sql_scalar
from attrudf.signature import Texts, compute_signatures, decode


class RankedColumn(NamedTuple):
    rank: int
    match: str
    score: float | None
    confidence: float


class Suggestion(NamedTuple):
    rank: int
    match: str
    confidence: float
    evidence: str


def _ranked(catalog, query, key, within):  # type: ignore[no-untyped-def]
    decisions = Decisions(catalog.store)
    found = [p for table in catalog.search(within) for p in table.columns]
    verdicts = {p: key and decisions.verdict(key, column_key(p.table, p.column)) for p in found}
    found = [p for p in found if column_key(p.table, p.column) != key and verdicts[p] is not False]
    found.sort(key=lambda p: p.reference)
    confidences, pairs = search_confidences(query, Columns.of(found))
    confidences[[bool(verdicts[p]) for p in found]] = 1
    return found, confidences, pairs


def _suggest(catalog, query, key, top_k, min_confidence, within):  # type: ignore[no-untyped-def]
    check_count("top_k", top_k)
    check_share("min_confidence", min_confidence)
    found, confidences, pairs = _ranked(catalog, query, key, within)
    return [
        Suggestion(
            *(rank, found[i].reference, confidences[i]),
            ACCEPTED if confidences[i] == 1 else evidence(pairs, 0, i),
        )
        for rank, i in enumerate(np.argsort(-confidences, kind="stable")[:top_k], start=1)
        if confidences[i] >= min_confidence
    ]


@sql_function
def match_column(
    catalog: Catalog, column_name: ColumnToRead, method: str = AUTO, within: Within = None
) -> list[RankedColumn]:
    """Every other column of the catalog, best first. A named method puts its figure in score."""
    method = known_method(method)
    table, column = catalog.column(column_name)
    own = catalog.profile(table, [column]).columns
    found, confidences, _ = _ranked(catalog, Columns.of(own), column_key(table, column), within)
    order, scores = np.argsort(-confidences, kind="stable"), confidences
    if method != AUTO:
        order, scores = paper.classify(method, own[0].signature, [p.signature for p in found])
    return [
        RankedColumn(
            rank, found[i].reference, scores[i] if np.isfinite(scores[i]) else None, confidences[i]
        )
        for rank, i in enumerate(order, start=1)
    ]


@sql_function
def suggest_matches(
    catalog: Catalog,
    column_name: ColumnToRead,
    top_k: int = 10,
    min_confidence: float = SUGGESTED,
    within: Within = None,
) -> list[Suggestion]:
    """The columns of the catalog that hold the same thing as this one. No row means no match."""
    table, column = catalog.column(column_name)
    query = Columns.of(catalog.profile(table, [column]).columns)
    return _suggest(catalog, query, column_key(table, column), top_k, min_confidence, within)


@sql_function
def match_values(
    catalog: Catalog,
    examples: Examples,
    top_k: int = 10,
    min_confidence: float = SUGGESTED,
    within: Within = None,
) -> list[Suggestion]:
    """The columns of the catalog that hold values like these. No row means no match."""
    (signature,) = compute_signatures([Texts.of(examples)])
    if not signature.count:
        raise InvalidArgument("examples holds no value", "Give a few: ARRAY['NY-01', 'CA-17'].")
    return _suggest(catalog, Columns.of_signature(signature), None, top_k, min_confidence, within)


@sql_scalar
def signature_similarity(a: bytes, b: bytes, method: str = AUTO) -> float:
    """How alike two signatures are, from 0 to 1."""
    method = known_method(method)
    if method == AUTO:
        return signature_confidence(decode(a), decode(b))
    return paper.similarity(method, decode(a), decode(b))
