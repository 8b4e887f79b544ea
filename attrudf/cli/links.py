"""Rows of dependency_candidates as a table for people, or a diagram."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from attrudf.cli.output import Result
from attrudf.names import reference, visible
from attrudf.report.survey import link_ends

# What Mermaid could read as syntax, Markdown or HTML: any punctuation but a comma, except for an
# underscore, a point or a space within a name.
_NOT_PLAIN = re.compile(r"[^\w ,.]|(?<![^\W_])_|_(?![^\W_])|(?<![^\W_])[ .]|\.(?![^\W_])")
_CERTAIN = "declared", "verified"


def link_end(table: Sequence[str], columns: Sequence[str]) -> str:
    """As in orders.id, or lines.(order_id, line)."""
    listed = ", ".join(map(reference, columns))
    return f"{reference(*table)}.{f'({listed})' if columns[1:] else listed}"


def to_table(links: Sequence[Any]) -> Result:
    name = _namer(links)

    def end(schema: str, table: str, columns: list[str]) -> str:
        return link_end(name(schema, table), columns)

    rows = [
        (
            end(link.child_schema, link.child_table, link.child_columns),
            end(link.parent_schema, link.parent_table, link.parent_columns),
            link.confidence,
            link.status,
            link.orphan_rows,
            link.evidence,
        )
        for link in links
    ]
    return Result(["child", "parent", "confidence", "status", "orphan_rows", "evidence"], rows)


def to_mermaid(links: Sequence[Any]) -> str:
    """A flowchart from children to parents. What is untested or has orphans is dotted."""
    name = _namer(links)
    nodes: dict[tuple[str, str], str] = {}
    arrows = []
    for link in links:
        child, parent = (nodes.setdefault(end, f"t{len(nodes)}") for end in link_ends(link))
        arrow = "-->" if link.status in _CERTAIN else "-.->"
        arrows.append(f"{child} {arrow}|{_label(', '.join(link.child_columns))}| {parent}")
    boxes = [f"{node}[{_label('.'.join(name(*table)))}]" for table, node in nodes.items()]
    return "\n    ".join(["flowchart LR", *boxes, *arrows]) + "\n"


def _namer(links: Sequence[Any]) -> Callable[[str, str], tuple[str, ...]]:
    """Schemas are named only where there are several."""
    has_one_schema = len({schema for link in links for schema, _ in link_ends(link)}) == 1
    return lambda schema, table: (table,) if has_one_schema else (schema, table)


def _label(text: str) -> str:
    return '"' + _NOT_PLAIN.sub(lambda found: f"#{ord(found[0])};", visible(text)) + '"'
