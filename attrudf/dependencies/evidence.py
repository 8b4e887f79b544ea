"""Why a link is suggested, in a line."""

from attrudf.dependencies.candidates import Candidate
from attrudf.dependencies.findings import ExactResults, Inclusion
from attrudf.dependencies.naming import TELLING_MENTION

MUCH_DOUBT = 0.5


def explain(candidate: Candidate, results: ExactResults) -> list[str]:
    child, key = candidate.child, candidate.key
    tested = results.inclusions.get(candidate.ends)
    former = results.former_inclusions.get(candidate.ends)
    _, row_share, doubt = candidate.containment(results)
    is_array = child.column not in child.table.columns
    unit = "element" if is_array else "row"
    placeholders = 0 if candidate.is_composite else candidate.overlaps[0].sentinels
    if tested:
        reasons = [describe_test(tested, unit, placeholders)]
    elif former and not former.is_probe:
        reasons = [f"before the last change, {describe_test(former, unit, placeholders)}"]
    elif doubt < MUCH_DOUBT:
        reasons = [f"about {_percent(row_share)} of the {unit}s seem to have a parent"]
    else:
        reasons = ["the values could be the parent's, but the signatures show too few to tell"]
    if key.duplicate_keys:
        plural = "s" * (key.duplicate_keys > 1)
        reasons.append(f"the parent has {key.duplicate_keys:,} duplicate key{plural}")
    if not candidate.is_composite:
        reasons += _coverage(candidate, results)
        if child.is_unique and child.filled > 1 and not is_array:
            reasons.append("one to one")
    if candidate.is_joined:
        reasons.append("a view or a query joins them")
    if candidate.listed_table(results) == key.table.name:
        reasons.append("the type stands for that table")
    elif candidate.names.best >= TELLING_MENTION:
        reasons.append("the names agree")
    pairs = zip(candidate.children, candidate.parents, strict=True)
    if any(own.column.kind != part.column.kind for own, part in pairs):
        reasons.append("text on one side, numbers on the other")
    return reasons


def describe_test(tested: Inclusion, unit: str = "row", placeholders: int = 0) -> str:
    """`placeholders` counts the child's values for "none", such as 0, that the parent lacks."""
    if not tested.orphan_rows:
        return f"every {unit} has a parent ({tested.filled:,} tested)"
    values = f"{tested.orphan_values:,} distinct"
    if tested.orphan_values <= placeholders:
        values = "only a placeholder such as 0 or -1"
    text = f"no parent for {tested.orphan_rows:,} of {tested.filled:,} {unit}s ({values})"
    if not tested.misspelt_rows:
        return text
    some = "all" if tested.misspelt_rows == tested.orphan_rows else f"{tested.misspelt_rows:,}"
    ways = [("letter case", "lower()")] * tested.differs_in_case
    ways += [("padding", "trim()")] * tested.differs_in_padding
    how, cure = (" and ".join(way[i] for way in ways) for i in (0, 1))
    return f"{text}; {some} of these differ only in {how}, and match after {cure}"


def _coverage(candidate: Candidate, results: ExactResults) -> list[str]:
    """Nothing where only a sample of the child was counted: that can be several times off."""
    child, parent = candidate.child, candidate.parent
    tested = results.inclusions.get(candidate.ends)
    if tested and tested.values is not None:
        used: float = tested.values - tested.orphan_values + tested.misspelt_values
        is_exact = not tested.misspelt_rows and child.column.kind == parent.column.kind
        is_exact &= parent.count is not None or parent.is_complete
    elif child.sampled_share == 1 and candidate.overlaps[0].doubt < MUCH_DOUBT:
        used, is_exact = child.distinct * candidate.overlaps[0].value_share, False
    else:
        return []
    share = min(used / parent.distinct, 1)
    about = "about " * (not is_exact and share >= 0.01)
    return [f"uses {about}{_percent(share)} of the parent's keys"]


def _percent(share: float) -> str:
    if 0.99 < share < 1:
        return "99%"
    return "under 1%" if share < 0.01 else f"{share:.0%}"
