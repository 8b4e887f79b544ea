"""Whether a file's columns are where its header says, judged by the values of a known table."""

from collections.abc import Sequence
from dataclasses import replace

from attrudf.catalog.catalog import Catalog
from attrudf.catalog.decisions import Decisions
from attrudf.catalog.subjects import MOST_COLUMNS, Subjects, sample_table
from attrudf.confidence import SUGGESTED
from attrudf.errors import InvalidArgument
from attrudf.mapping import naming
from attrudf.mapping.conversions import ratio_of, rescaling
from attrudf.mapping.expression import Level, Remark
from attrudf.mapping.plan import Match
from attrudf.models import shipped_model
from attrudf.names import reference
from attrudf.signature import Kind, Signature
from attrudf.subjects.detection import Detection, detect, learn_stability
from attrudf.subjects.recovery import plain_header, recover_names
from attrudf.subjects.subject import Subject, TableSummary
from attrudf.tables import Column, Table

_SURE, _HIGHEST = 0.9, 0.99  # a confidence of 1 is for an accepted pair
_FEWEST_ROWS = 10
_QUANTILES = 100
_KEEPS_HEADER = 0.7  # the share of names in common from which another name means another column


def with_recovered_columns(
    catalog: Catalog, source: Table, target: Table, matches: Sequence[Match], decisions: Decisions
) -> list[Match]:
    """The matches, corrected by what recover_columns would say."""
    subjects = _subjects(catalog, target)
    if not subjects or not (summary := _summary(catalog, source)):
        return list(matches)
    best = detect(summary, subjects, shipped_model("subjects"))[0]
    decided = decisions.between(source.id, target.id)
    recovered = {
        column: (other, min(confidence, _HIGHEST))
        for column, (other, confidence) in _recover(source, target, best).items()
        if confidence >= SUGGESTED and (column.id, other.id) not in decided
    }
    namesakes = {plain_header(column.name): column for column in target.columns}
    # Where the header, or the user, says that each column goes.
    said = {
        c: namesakes[name] for c in source.columns if (name := plain_header(c.name)) in namesakes
    }
    said |= {match.column: match.target for match in matches if match.is_accepted}
    moved = {c: found for c, found in recovered.items() if said.get(c, found[0]) != found[0]}
    if len(moved) < 2 or max(confidence for _, confidence in moved.values()) < _SURE:
        moved = {}
    by_target = {match.target: match for match in matches}
    for column, (other, confidence) in recovered.items():
        current = by_target.get(other)
        is_free = not current or (current.column != column and not _is_settled(current))
        if column in moved or (column not in said and is_free and confidence >= _SURE):
            by_target = {t: m for t, m in by_target.items() if m.column != column or m.is_accepted}
            if not (current and current.is_accepted):
                evidence = "values like those of the known table"
                by_target[other] = Match(source, column, other, confidence, evidence)
    for column, (other, _) in moved.items():
        names = reference(column.name), reference(other.name)
        text = "swapped: the values under {} are like those of {}".format(*names)
        by_target[other] = replace(by_target[other], objection=Remark(Level.STOP, text))
    found = _without_newcomers(source, namesakes, list(by_target.values()))
    if best.subject.name:
        own, known = _signatures(summary), _signatures(best.subject.examples[0])
        return [_with_scale(match, own, known) for match in found]
    return found


def _is_settled(match: Match) -> bool:
    return match.is_accepted or plain_header(match.column.name) == plain_header(match.target.name)


def _without_newcomers(
    source: Table, namesakes: dict[str, Column], matches: Sequence[Match]
) -> list[Match]:
    """Under a header that is otherwise unchanged, tax is a new column and not freight renamed."""
    kept = sum(plain_header(column.name) in namesakes for column in source.columns)
    if kept < max(_KEEPS_HEADER * max(len(source.columns), len(namesakes)), 3):
        return list(matches)
    objection = Remark(Level.SUSPECT, "the other columns have kept their names, so this may be new")
    return [
        match
        if match.objection or _is_settled(match) or "name" in match.evidence
        else replace(match, objection=objection)
        for match in matches
    ]


def _with_scale(match: Match, own: dict[str, Signature], known: dict[str, Signature]) -> Match:
    """For a target whose usual values only a subject has."""
    ours = own.get(plain_header(match.column.name))
    theirs = known.get(plain_header(match.target.name))
    is_comparable = naming.stated_unit(match.column) == naming.stated_unit(match.target)
    if not (ours and theirs and is_comparable and naming.is_amount(match.target)):
        return match
    if (
        match.target.kind != Kind.NUMBER
        or min(s.numbers.total for s in (ours, theirs)) < _FEWEST_ROWS
    ):
        return match
    ratio = ratio_of(*(s.numbers.quantiles(_QUANTILES, whole=False) for s in (ours, theirs)))
    return (
        replace(match, objection=match.objection or rescaling(ratio))
        if ratio and ratio != 1
        else match
    )


def _signatures(summary: TableSummary) -> dict[str, Signature]:
    """By plain name, those of the columns that have values. The first of a name counts."""
    named = list(zip(map(plain_header, summary.names), summary.signatures, strict=True))
    return {name: own for name, own in reversed(named) if own.count}


def _subjects(catalog: Catalog, target: Table) -> list[Subject]:
    """Those that were learnt with the target's column names; else the target itself, unnamed."""
    names = {plain_header(column.name) for column in target.columns}
    learnt = Subjects(catalog.store).all()
    if fitting := [s for s in learnt if set(map(plain_header, s.examples[0].names)) <= names]:
        return fitting
    if not (known := _summary(catalog, target)):
        return []
    return [Subject("", (known,), learn_stability([known], shipped_model("subjects")), None, 0)]


def _recover(source: Table, target: Table, best: Detection) -> dict[Column, tuple[Column, float]]:
    """For each source column, the target column whose values it has."""
    model = shipped_model("subjects")
    known = _signatures(best.subject.examples[0])
    names = {name: own for own in target.columns if (name := plain_header(own.name)) in known}
    found = {
        source.column(own): (names[plain_header(name)], confidence)
        for own, (name, confidence) in recover_names(best.alignments, model).items()
        if plain_header(name) in names
    }
    if best.confidence >= SUGGESTED:
        return found
    # Of a table that is otherwise unlike it, only believe that two columns have changed places.
    moves = {
        (plain_header(own.name), plain_header(other.name)) for own, (other, _) in found.items()
    }
    return {
        own: (other, confidence)
        for own, (other, confidence) in found.items()
        if (plain_header(other.name), plain_header(own.name)) in moves
    }


def _summary(catalog: Catalog, table: Table) -> TableSummary | None:
    if len(table.columns) > MOST_COLUMNS:
        return None
    try:
        sampled = sample_table(catalog, table)
    except InvalidArgument:  # it has no values
        return None
    return sampled.summary() if sampled.signatures[0].rows >= _FEWEST_ROWS else None
