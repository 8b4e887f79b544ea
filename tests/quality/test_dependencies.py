"""Floors of accuracy for foreign keys, on generated databases that training has not seen."""

from dataclasses import replace

import numpy as np
import pytest

from attrudf.dependencies.conventions import Conventions, TableCounts
from attrudf.dependencies.findings import KnownLink
from attrudf.dependencies.search import LinkSearch
from attrudf.models import shipped_model
from training.dependencies import made_databases
from training.dependencies.examples import named


@pytest.fixture(scope="module")
def databases():
    return list(made_databases(range(2000, 2012)))


def verified_links(database, *, hide_names):
    search, results = database.search(shipped_model("dependencies"), hide_names=hide_names)
    database.test(search.candidates, results)
    return search.links(), results


def suggested(links):
    return {named(*link.addresses) for link in links if link.confidence >= 0.5}


@pytest.mark.parametrize(("hide_names", "least_f1"), [(False, 0.9), (True, 0.58)])
def test_accuracy_and_calibration(databases, hide_names, least_f1):
    f1s, excesses = [], []
    for database in databases:
        links, truth = verified_links(database, hide_names=hide_names)[0], database.database.links
        found = suggested(links)
        f1s.append(2 * len(found & truth) / (len(found) + len(truth)) if found | truth else 1)
        excesses += [
            k.confidence - (named(*k.addresses) in truth) for k in links if k.confidence >= 0.5
        ]
    assert np.mean(f1s) >= least_f1
    assert np.mean(excesses) < 0.05


def test_one_table_gets_its_links_from_the_keys_of_the_others(databases):
    """As it would if all were searched together."""
    database = max(databases, key=lambda own: len(own.database.tables))
    links, results = verified_links(database, hide_names=False)
    profiles = database.profiles(hide_names=False)
    conventions = Conventions(map(TableCounts.of, profiles))
    wanted = conventions.key_columns(results)
    parents = [
        replace(p, columns=tuple(c for c in p.columns if c.column.id in wanted[p.table.id]))
        for p in profiles
    ]
    known = [KnownLink(*link.addresses, link.confidence) for link in links]
    some = profiles[-12:]
    alone = {
        k
        for p in some
        for k in suggested(LinkSearch([p], parents, conventions, results, known).links())
    }
    together = suggested(link for link in links if link.child.id in {p.table.id for p in some})
    assert len(together) > 10
    assert len(alone ^ together) <= 0.1 * len(together)
