"""The map: linked tables in groups that are small enough to read, each laid out by Graphviz.

Tables go by their positions, so no name of a user's reaches Graphviz. Sizes are in CSS pixels.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import networkx
import pygraphviz
from rich.cells import cell_len

_LARGEST_GROUP = 20  # tables
_SMALL_GROUP = 7
_SHARE_THAT_MAKES_A_HUB = 0.1  # of the linked tables, which refer to it
_FEW_GROUPS = 2  # which need no picture of their own
_POINTS_PER_INCH = 72  # Graphviz takes inches and gives points, which are used as pixels
# These three follow `.map` in the style sheet and `mapBox` in the script.
_CHARACTER_WIDTH = 7.3
_PADDING = 22
_TABLE_HEIGHT, _GROUP_HEIGHT = 24, 40

Arrow = tuple[int, int]  # from a child to its parent


@dataclass
class Box:
    at: int  # the position of its table or its group
    x: float  # of its top left corner
    y: float
    width: float
    height: float


@dataclass
class Line:
    start: int
    end: int
    path: str  # for SVG


@dataclass
class Drawing:
    width: float
    height: float
    boxes: list[Box]
    lines: list[Line]


@dataclass
class Group:
    center: int  # the table that most of the others refer to, which gives it its name
    drawing: Drawing


@dataclass
class DatabaseMap:
    groups: list[Group]  # the largest first
    overview: Drawing | None  # of the groups and their strongest ties, if there are several
    hubs: list[int]  # tables that so many refer to that the lines would hide all others


def draw_map(names: Sequence[str], arrows: Iterable[Arrow]) -> DatabaseMap:
    """`names` has every table. One that has no arrow, except to a hub, is in no group."""
    graph = networkx.DiGraph(
        sorted({(child, parent) for child, parent in arrows if child != parent})
    )
    most = max(_LARGEST_GROUP, _SHARE_THAT_MAKES_A_HUB * len(graph))
    hubs = [table for table, children in graph.in_degree if children > most]
    graph.remove_nodes_from(hubs)
    graph.remove_nodes_from(list(networkx.isolates(graph)))

    parts = networkx.weakly_connected_components(graph)
    members = _without_fragments(graph, [group for part in parts for group in _split(graph, part)])
    members.sort(key=lambda own: (-len(own), min(own)))
    groups = []
    for own in members:
        inner = _among(graph, own)
        center = max(inner, key=lambda table: (inner.in_degree[table], graph.degree[table]))
        labels = {table: names[table] for table in inner}
        groups.append(Group(center, _lay_out(labels, inner.edges, _TABLE_HEIGHT)))

    overview = None
    if len(groups) > _FEW_GROUPS and (ties := _backbone(_ties(graph, members))):
        tied = sorted({at for tie in ties for at in tie})
        labels = {at: names[groups[at].center].ljust(len("and 19 more")) for at in tied}
        overview = _lay_out(labels, ties, _GROUP_HEIGHT)
    return DatabaseMap(groups, overview, hubs)


def _among(graph: networkx.DiGraph, tables: Iterable[int]) -> networkx.DiGraph:
    """As graph.subgraph, but in a fixed order, so that the same tables give the same map."""
    inner = networkx.DiGraph()
    inner.add_nodes_from(sorted(tables))
    inner.add_edges_from(sorted(graph.subgraph(inner).edges))
    return inner


def _split(graph: networkx.DiGraph, tables: set[int]) -> Iterator[set[int]]:
    parts = [tables]
    if len(tables) > _LARGEST_GROUP:
        parts = networkx.community.louvain_communities(
            _among(graph, tables).to_undirected(), resolution=0.7, seed=0
        )
    if len(parts) == 1:
        yield tables
    else:
        for part in parts:
            yield from _split(graph, part)


def _ties(graph: networkx.DiGraph, members: Sequence[set[int]]) -> networkx.Graph:
    """The groups by position, with the number of links between two as their weight."""
    group_of = {table: at for at, own in enumerate(members) for table in own}
    links = Counter(tuple(sorted(map(group_of.__getitem__, arrow))) for arrow in graph.edges)
    ties = networkx.empty_graph(len(members))
    ties.add_weighted_edges_from((a, b, count) for (a, b), count in links.items() if a != b)
    return ties


def _without_fragments(graph: networkx.DiGraph, members: list[set[int]]) -> list[set[int]]:
    """A small group joins the one that it has most links with, among those that have room."""
    while True:
        ties = _ties(graph, members)
        choices = [
            (len(own), -tie["weight"], at, other)
            for at, own in enumerate(members)
            for other, tie in ties[at].items()
            if len(own) < _SMALL_GROUP and len(own) + len(members[other]) <= _LARGEST_GROUP
        ]
        if not choices:
            return members
        *_, at, other = min(choices)
        members[other] |= members[at]
        del members[at]


def _backbone(ties: networkx.Graph) -> list[Arrow]:
    """The strongest ties that keep the groups connected, pointing to the middle of each tree."""
    forest = networkx.maximum_spanning_tree(ties)
    trees = (forest.subgraph(tree) for tree in networkx.connected_components(forest))
    middles = (min(networkx.center(tree)) for tree in trees)
    return [(outer, inner) for at in middles for inner, outer in networkx.bfs_edges(forest, at)]


def _lay_out(labels: Mapping[int, str], arrows: Iterable[Arrow], box_height: int) -> Drawing:
    """Children stand to the left of their parents."""
    graph = pygraphviz.AGraph(directed=True, rankdir="LR", nodesep=0.11, ranksep=0.42)
    graph.node_attr.update(
        shape="box", label="", fixedsize=True, height=box_height / _POINTS_PER_INCH
    )
    graph.edge_attr.update(arrowhead="none")  # the page draws its own
    widths = {
        at: round(cell_len(text) * _CHARACTER_WIDTH + _PADDING) for at, text in labels.items()
    }
    for at, width in widths.items():
        graph.add_node(at, width=width / _POINTS_PER_INCH)
    graph.add_edges_from(arrows)
    graph.layout("dot")
    *_, right, top = map(float, graph.graph_attr["bb"].split(","))

    def point(text: str) -> tuple[float, float]:
        x, y = map(float, text.split(","))
        return round(x, 1), round(top - y, 1)  # Graphviz counts upwards

    boxes = []
    for at, width in widths.items():
        x, y = point(graph.get_node(at).attr["pos"])
        boxes.append(Box(at, round(x - width / 2), round(y - box_height / 2), width, box_height))
    lines = []
    for edge in graph.edges():
        first, *rest = ("{:g},{:g}".format(*point(text)) for text in edge.attr["pos"].split())
        lines.append(Line(int(edge[0]), int(edge[1]), f"M{first}C{' '.join(rest)}"))
    return Drawing(right, top, boxes, lines)
