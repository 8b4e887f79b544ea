"""Many decisions at once: to a spreadsheet and back, and recorded all or none."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import duckdb

from attrudf.catalog import Catalog
from attrudf.catalog.decisions import (
    ColumnKey,
    Decision,
    Decisions,
    NewDecision,
    TableColumn,
    column_key,
)
from attrudf.cli.data_files import tell_what_was_set_aside
from attrudf.cli.output import Result, from_csv_cell, tell, to_csv
from attrudf.errors import BadFile, Error, InvalidArgument
from attrudf.files import load_file
from attrudf.names import parse_column_reference, reference
from attrudf.operations.decisions import forget_match

_COLUMNS = ["source", "target", "decision"]
_EXPRESSION = "expression"  # the heading of a column that may be missing
_WORDS = {
    **dict.fromkeys(("accepted", "accept", "yes", "y", "true", "1"), True),
    **dict.fromkeys(("rejected", "reject", "no", "n", "false", "0"), False),
    "forget": None,
}


class DecisionRow(NamedTuple):
    """A decision as the user wrote it, on columns that may not exist."""

    source: str
    target: str
    is_accepted: bool | None  # None forgets the decision
    expression: str | None = None  # None keeps the one that the pair has, and '' removes it


class Suggestion(NamedTuple):
    source: TableColumn
    target: TableColumn
    confidence: float
    evidence: str


def record(catalog: Catalog, rows: list[DecisionRow]) -> None:
    """Check all the rows, and only then store them."""
    find_table = cache(catalog.table)

    def find(name: str) -> TableColumn:
        parts, column = parse_column_reference(name)
        table = find_table(reference(*parts))
        return table, table.column(column)

    def pair_of(row: DecisionRow) -> frozenset[ColumnKey]:
        try:
            return frozenset(column_key(*find(name)) for name in (row.source, row.target))
        except Error:  # a decision on a column that is gone may be forgotten, or left as it is
            listed = decisions.named(row.source, row.target)
            if listed is None or row.is_accepted not in (None, listed.is_accepted):
                raise
            gone.add(listed.columns)
            return listed.columns

    decisions = Decisions(catalog)
    gone: set[frozenset[ColumnKey]] = set()
    by_pair: dict[frozenset[ColumnKey], DecisionRow] = {}
    for row in rows:
        try:
            pair = pair_of(row)
            if len(pair) == 1:
                raise InvalidArgument("they are one column")
            first = by_pair.setdefault(pair, row)
            if (first.is_accepted, first.expression) != (row.is_accepted, row.expression):
                raise InvalidArgument("there are two decisions on them, which differ")
        except Error as error:
            raise type(error)(
                f"{row.source} and {row.target}: {error.message}",
                f"{error.hint or ''} Nothing was recorded.".strip(),
            ) from None
    new = []
    for pair, row in by_pair.items():
        if row.is_accepted is None:
            forget_match(catalog, row.source, row.target)
        elif pair not in gone and _is_news(row, decisions.on(*pair)):
            ends = find(row.source), find(row.target)
            new.append(NewDecision(*ends, row.is_accepted, row.expression))
    # A data file that has moved is another table, whose former decisions these replace.
    names = {frozenset(decision.references) for decision in decisions.save(new)}
    for former in decisions.listed():
        if former.columns not in by_pair and frozenset(former.references) in names:
            decisions.forget(former)


def _is_news(row: DecisionRow, known: Decision | None) -> bool:
    if known is None or known.is_accepted != row.is_accepted:
        return True
    return row.expression not in (None, known.expression or "")


def expression_cell(expression: str | None) -> str:
    """A spreadsheet would take a leading quote for a mark of text, and drop it."""
    return f"({expression})" if expression and expression.startswith("'") else expression or ""


def write_review(catalog: Catalog, matches: Sequence[Suggestion], path: str) -> None:
    """Names go with their table's, so that no spreadsheet takes one for a number or a date."""
    decided = Decisions(catalog)
    rows = []
    for source, target, confidence, evidence in matches:
        pair = source, target
        known = decided.on(*(column_key(*end) for end in pair))
        references = [table.column_reference(column) for table, column in pair]
        decision = "accepted" if known and known.is_accepted else ""
        expression = expression_cell(known.expression if known else None)
        rows.append((*references, decision, round(confidence, 2), evidence, expression))
    write_sheet(Result([*_COLUMNS, "confidence", "evidence", _EXPRESSION], rows), path)


def write_sheet(content: Result, path: str) -> None:
    try:
        # Without the byte-order mark, Excel misreads letters outside ASCII.
        with open(path, "x", encoding="utf-8-sig", newline="") as file:
            file.write(to_csv(content))
    except FileExistsError:
        raise InvalidArgument(
            f"{path} exists, and may hold your decisions", "Remove it, or choose another name."
        ) from None
    tell(f"Wrote {path}. Put yes or no in its column decision, then: attrudf decisions --load")


class Sheet(NamedTuple):
    path: str
    headings: list[str]
    rows: list[dict[str, str]]

    def decided(self, one: str, other: str) -> list[tuple[dict[str, str], bool | None]]:
        """The rows that have a decision on what the columns `one` and `other` name."""
        if missing := [name for name in (one, other, "decision") if name not in self.headings]:
            raise BadFile(
                f"{self.path} has no column {missing[0]};"
                f" its columns are {', '.join(self.headings)}",
                "Start from the file that attrudf match --review or attrudf keys --review writes.",
            )
        rows = [row for row in self.rows if row["decision"]]
        for row in rows:
            if (word := row["decision"]).lower() not in _WORDS:
                raise BadFile(
                    f"{self.path}: the decision on {row[one]} and {row[other]} is {word!r}",
                    "Write yes, no or forget, or leave it empty. Nothing was recorded.",
                )
        if not rows:
            tell(f"No row of {self.path} has a decision.")
        return [(row, _WORDS[row["decision"].lower()]) for row in rows]


def read_sheet(path: str) -> Sheet:
    with duckdb.connect() as connection:
        loaded = load_file(connection, path, "review", header=True, pad_rows=True, footnote_rows=0)
        rows = connection.execute("SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM review").fetchall()
    tell_what_was_set_aside(loaded)
    headings = [name.strip().lower() for name in loaded.columns]
    return Sheet(path, headings, [dict(zip(headings, row, strict=True)) for row in rows])


def read_review(sheet: Sheet) -> list[DecisionRow]:
    return [
        DecisionRow(
            row["source"],
            row["target"],
            is_accepted,
            from_csv_cell(row[_EXPRESSION]) if _EXPRESSION in row else None,
        )
        for row, is_accepted in sheet.decided("source", "target")
    ]
