"""Fits attrudf/dependencies/weights.json: python -m benchmarks.dependencies.fitting CORPUS"""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

import attrudf.dependencies
from attrudf.dependencies.model import Columns, Model, to_columns
from benchmarks.dependencies.databases import Database, read_databases
from benchmarks.dependencies.lessons import Lesson, lessons
from benchmarks.dependencies.made_schemas import made_database
from benchmarks.dependencies.training import Cases, train

MADE_SEEDS = range(80)
_MADE_WEIGHT = 0.35
_UNTESTED_WEIGHT = 0.3
_UNDECLARED = 0.05  # real schemas leave some of their links undeclared
_MANY_LINKS = 15  # a database with more repeats its habits, so each of its links counts for less


def all_lessons(databases: Iterable[Database]) -> list[Lesson]:
    return [
        lesson
        for database in databases
        for version in (database, database.with_names_hidden())
        for lesson in lessons(version)
    ]


def _weight(lesson: Lesson) -> float:
    weight = min(_MANY_LINKS / max(len(lesson.truth), 1), 1) ** 0.5
    weight *= _MADE_WEIGHT if lesson.is_made else 1
    return weight * (1 if lesson.is_tested else _UNTESTED_WEIGHT)


def _cases(lesson: Lesson, columns: Columns, *, is_composite: bool = False) -> Cases:
    contest = lesson.contest
    singles = len(contest.single.get("doubt", ()))
    own = slice(singles, None) if is_composite else slice(singles)
    kept = ~contest.is_refuted[own]
    return Cases(
        columns={name: column[kept] for name, column in columns.items()},
        groups=contest.children[own][kept],
        is_true=lesson.is_true[own][kept],
        weight=_weight(lesson),
        unlisted=0 if lesson.is_made else _UNDECLARED,
    )


def fit(taught: Sequence[Lesson]) -> Model:
    keys = [
        Cases(to_columns(own.keys), np.arange(len(own.keys)), np.array(own.is_key), _weight(own))
        for own in taught
    ]
    key = train(keys, decay=6)
    composites = [_cases(own, own.contest.composite, is_composite=True) for own in taught]
    composite = train(composites, decay=4)
    singles = [_cases(own, own.contest.single) for own in taught]
    single = train(singles, decay=12)
    first = Model(key, composite, single, single)
    in_context = [
        _cases(own, own.contest.in_context(own.contest.shares(own.contest.scores_alone(first))))
        for own in taught
    ]
    return Model(key, composite, single, train(in_context, decay=12))


def save(model: Model) -> None:
    lines = json.dumps(asdict(model)).replace("], ", "],\n  ").replace("}, ", "},\n")
    Path(attrudf.dependencies.__file__).with_name("weights.json").write_text(lines + "\n")


def main(corpus: Path) -> None:
    save(fit(all_lessons([*read_databases(corpus / "keys"), *map(made_database, MADE_SEEDS)])))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
