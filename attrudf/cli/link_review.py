"""Decisions on links, from the command line or a spreadsheet, recorded all or none."""

import re
from collections.abc import Sequence
from typing import Any

from attrudf.catalog import Catalog
from attrudf.catalog.link_decisions import (
    ACCEPTED,
    REJECTED,
    LinkDecisions,
    LinkNames,
    Pairs,
    column_pairs,
)
from attrudf.cli.database import Database
from attrudf.cli.links import link_end
from attrudf.cli.output import Result
from attrudf.cli.review import Sheet, write_sheet
from attrudf.dependencies.findings import Link
from attrudf.errors import Error, InvalidArgument, InvalidName
from attrudf.names import parse_column_reference, parse_reference, reference
from attrudf.operations.link_decisions import decide, forget_link

_COLUMN_LIST = re.compile(r'((?:"[^"]*"|[^"(])+)\.\s*\((.*)\)\s*', re.DOTALL)
_LISTED_NAME = re.compile(r'(?:"[^"]*"|[^,])+')

LinkRow = tuple[str, str, bool | None]  # the child, the parent, and True, False or None to forget


def _parse_end(text: str) -> tuple[str, list[str]]:
    """What `link_end` writes."""
    if not (found := _COLUMN_LIST.fullmatch(text)):
        table, column = parse_column_reference(text)
        return reference(*table), [column]
    names = list(map(parse_reference, _LISTED_NAME.findall(found[2])))
    if any(name[1:] for name in names):
        raise InvalidName(f"{text!r} is not a list of columns", "Write table.(one, other).")
    return found[1], [name for (name,) in names]


def record_links(database: Database, rows: list[LinkRow], sheet: Sheet | None) -> None:
    if sheet:
        rows = [
            (r["child"], r["parent"], own) for r, own in sheet.decided("child", "parent")
        ] + rows
    if rows:
        with database.recording():
            _record(database.catalog, rows)


def _record(catalog: Catalog, rows: list[LinkRow]) -> None:
    decisions = LinkDecisions(catalog)
    words: dict[Pairs, str | None] = {}
    new: dict[Pairs, tuple[Link, str]] = {}
    forgotten = []
    for child, parent, is_accepted in rows:
        word = None if is_accepted is None else ACCEPTED if is_accepted else REJECTED
        try:
            names = LinkNames(*_parse_end(child), *_parse_end(parent))
            known = decisions.named(names)
            pairs = known.columns if known else column_pairs(names.resolve(catalog))
            if words.setdefault(pairs, word) != word:
                raise InvalidArgument("there are two decisions on the link, which differ")
            if word is None:
                forgotten.append(names)
            elif not (known and known.decision == word and known.link):
                try:
                    new[pairs] = names.resolve(catalog), word
                except Error:  # a decision on a column that is gone may be left as it is
                    if not (known and known.decision == word):
                        raise
        except Error as error:
            raise type(error)(
                f"{child} and {parent}: {error.message}",
                f"{error.hint or ''} Nothing was recorded.".strip(),
            ) from None
    decide(catalog, list(new.values()))
    for table, columns, parent, parent_columns in forgotten:
        forget_link(catalog, table, list(columns), parent, list(parent_columns))


def _ends(row: Any) -> tuple[str, str]:
    """With their schemas, so that the names mean the same under any search path."""
    return (
        link_end((row.child_schema, row.child_table), row.child_columns),
        link_end((row.parent_schema, row.parent_table), row.parent_columns),
    )


def listed(database: Database) -> Result:
    rows = [(*_ends(r), r.decision, r.is_active) for r in database.call("link_decisions").rows]
    return Result(["child", "parent", "decision", "is_active"], rows)


def write_link_review(links: Sequence[Any], path: str) -> None:
    """`links` are rows of dependency_candidates."""
    rows = [(*_ends(k), "", round(k.confidence, 2), k.status, k.evidence) for k in links]
    headings = ["child", "parent", "decision", "confidence", "status", "evidence"]
    write_sheet(Result(headings, rows), path)
