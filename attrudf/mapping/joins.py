"""The way from a migration's source table to its other tables, along foreign keys."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from attrudf.dependencies.findings import Link
from attrudf.tables import Column, Table

_COST_OF_FANNING_OUT = 100  # any way that keeps one row per source row comes first


@dataclass(frozen=True)
class Join:
    """From a table that the query has, to one more."""

    near: Table
    near_columns: tuple[Column, ...]
    far: Table
    far_columns: tuple[Column, ...]
    fans_out: bool  # a near row may meet several far rows
    rivals: tuple[tuple[Column, ...], ...] = ()  # other columns of `near` that lead to `far`


def find_ways(source: Table, links: Sequence[Link]) -> dict[str, list[Join]]:
    """For each table that can be reached, by id, its joins. Of equal ways, earlier links win."""
    joins: dict[str, list[Join]] = defaultdict(list)
    for link in links:
        child, parent = (link.child, link.child_columns), (link.parent, link.parent_columns)
        joins[link.child.id].append(Join(*child, *parent, fans_out=False))
        ids = {column.id for column in link.child_columns}
        joins[link.parent.id].append(
            Join(*parent, *child, fans_out=not any(map(ids.issuperset, link.child.keys)))
        )

    ways: dict[str, list[Join]] = {}
    order = count()
    waiting: list[tuple[int, int, str, list[Join]]] = [(0, next(order), source.id, [])]
    while waiting:
        cost, _, table_id, way = heapq.heappop(waiting)
        if ways.setdefault(table_id, way) is not way:
            continue
        for join in joins[table_id]:
            step = _COST_OF_FANNING_OUT if join.fans_out else 1
            longer = [*way, _with_rivals(join, joins[table_id])]
            heapq.heappush(waiting, (cost + step, next(order), join.far.id, longer))
    return ways


def _with_rivals(join: Join, joins: list[Join]) -> Join:
    rivals = tuple(
        other.near_columns
        for other in joins
        if other.far.id == join.far.id and other.near_columns != join.near_columns
    )
    return replace(join, rivals=rivals)
