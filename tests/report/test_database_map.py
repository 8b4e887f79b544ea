"""The map stays legible, whatever the shape of the database."""

from itertools import combinations
from random import Random

from attrudf.report.database_map import draw_map

NAMES = [f"table_number_{at}" for at in range(301)]
AUDIT_TABLE = 300


def modules():
    """25 modules of 12 tables, with few links between them. All refer to one table of users."""
    random = Random(1)
    inner = [(at, random.randrange(at // 12 * 12, at)) for at in range(300) if at % 12]
    inner += [(at, at // 12 * 12) for at in range(300) if at % 12]
    between = [(at, random.randrange(at)) for at in range(12, 300, 12)]
    return inner + between + [(at, AUDIT_TABLE) for at in range(300)]


def test_modules_become_groups_and_a_hub_is_set_apart():
    drawn = draw_map(NAMES, modules())
    at_home = [
        box.at // 12 == own.center // 12 for own in drawn.groups for box in own.drawing.boxes
    ]
    assert len(at_home) == 300 and sum(at_home) >= 290
    assert drawn.hubs == [AUDIT_TABLE]
    assert len(drawn.overview.boxes) == 25 and len(drawn.overview.lines) == 24
    assert drawn == draw_map(NAMES, reversed(modules()))


def test_a_tangle_is_cut_into_small_groups_whose_boxes_do_not_overlap():
    random = Random(2)
    arrows = [(at, random.randrange(300)) for at in range(300) for _ in range(3)]
    drawings = [group.drawing for group in draw_map(NAMES, arrows).groups]
    assert sorted(box.at for own in drawings for box in own.boxes) == list(range(300))
    for drawing in drawings:
        assert len(drawing.boxes) <= 20
        for a, b in combinations(drawing.boxes, 2):
            is_beside = a.x + a.width <= b.x or b.x + b.width <= a.x
            assert is_beside or abs(a.y - b.y) >= a.height


def test_tables_without_links_between_them_have_no_group():
    drawn = draw_map(NAMES, [(1, 1)])
    assert (drawn.groups, drawn.overview, drawn.hubs) == ([], None, [])
