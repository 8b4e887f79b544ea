"""What the models see of a database before and after its tests, with the right answers."""

from collections import defaultdict
from dataclasses import dataclass

import duckdb
import numpy as np

from attrudf.catalog import Catalog
from attrudf.catalog.links import original_profiles, survey
from attrudf.catalog.verdicts import VerdictFile
from attrudf.catalog.verification import verify
from attrudf.dependencies.choice import Choice
from attrudf.dependencies.contest import Contest
from attrudf.dependencies.findings import Link, Verdicts
from attrudf.dependencies.model import Features
from attrudf.dependencies.queries import inclusion_sql, read_inclusions
from attrudf.dependencies.survey import Survey
from attrudf.plugin.duckdb.session import Session
from attrudf.signature import Array
from benchmarks.dependencies.databases import Database, TrueLink, true_link


@dataclass(frozen=True)
class Lesson:
    database: str
    is_tested: bool
    contest: Contest
    links: list[TrueLink]  # one for each entry of the contest
    truth: set[TrueLink]
    keys: list[Features]
    is_key: list[bool]

    @property
    def is_made(self) -> bool:
        return self.database.startswith("made ")

    @property
    def is_true(self) -> Array:
        return np.array([link in self.truth for link in self.links], bool)


def lessons(database: Database) -> list[Lesson]:
    with duckdb.connect() as connection:
        database.load(connection)
        with Session(connection, None).catalog("memory") as catalog:
            verify(catalog, catalog.source.schema_tables(("main",)))
            profiles = original_profiles(catalog)
            verdicts = VerdictFile(catalog.store, profiles).verdicts
            keys = {address for address, count in verdicts.counts.items() if count.is_unique}
            before = survey(catalog, profiles, Verdicts(former_keys=keys))
            after = survey(catalog, profiles, verdicts)
            return [_lesson(database, before, None), _lesson(database, after, catalog)]


def _lesson(database: Database, found: Survey, tester: Catalog | None) -> Lesson:
    choice = Choice(found)
    links = [choice.link(index, 0.0) for index in range(len(choice.pairs))]
    if tester:
        _test_all(tester, links, found.verdicts)
    keys = database.keys | {(p, frozenset(key for _, key in own)) for _, p, own in database.links}
    return Lesson(
        database=database.name,
        is_tested=tester is not None,
        contest=choice.contest(),
        links=[_named(link) for link in links],
        truth=database.links,
        keys=list(found.key_features.values()),
        is_key=[
            (k.table.name, frozenset(c.name for c in k.columns)) in keys for k in found.key_features
        ],
    )


def _named(link: Link) -> TrueLink:
    own, keys = ([c.name for c in side] for side in (link.child_columns, link.parent_columns))
    return true_link(link.child.name, own, link.parent.name, keys)


def _test_all(catalog: Catalog, links: list[Link], verdicts: Verdicts) -> None:
    """Whatever the present weights think of them, so that new weights owe these nothing."""
    by_child = defaultdict(list)
    for link in links:
        if link.addresses not in verdicts.inclusions:
            by_child[link.child.id].append(link)
    for own in by_child.values():
        for start in range(0, len(own), 20):
            some = own[start : start + 20]
            (row,) = catalog.source.query(inclusion_sql(some, verdicts.counts))
            results = zip(some, read_inclusions(row), strict=True)
            verdicts.inclusions.update({link.addresses: result for link, result in results})
