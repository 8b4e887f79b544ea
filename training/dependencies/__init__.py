"""Fits the model of keys and links, on generated databases and on a corpus if there is one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from attrudf.dependencies.gathering import gather
from attrudf.dependencies.keys import KeyedTable
from attrudf.dependencies.ranking import Ranking
from attrudf.engines import SAMPLE_ROWS
from attrudf.models import Features, Model
from attrudf.signature import Array
from training.dependencies.databases import read_databases
from training.dependencies.examples import ProfiledDatabase, named
from training.dependencies.made_schemas import made_database
from training.fitting import Examples, fit_network

_KEY_SEEDS, _LINK_SEEDS = range(100), range(400)
_SAMPLE_SIZES = (
    SAMPLE_ROWS,
    SAMPLE_ROWS,
    SAMPLE_ROWS,
    1000,
    200,
)  # small ones stand for long tables
_UNTESTED_WEIGHT = 0.25
_MANY_LINKS = 15  # a database with more repeats its habits, so each of its links counts for less
_KEPT_FALSE_CANDIDATES = 0.4
_NOISE = 0.08
_PENALTIES = 0.03, 0.1


@dataclass(frozen=True)
class LabelledRanking:
    ranking: Ranking
    is_true: Array
    weights: Array

    def examples(self, features: Features) -> Examples:
        kept = ~self.ranking.is_refuted
        features = {name: own[kept] for name, own in features.items()}
        return Examples.of(features, self.is_true[kept], self.weights[kept])

    def shortlisted(self, model: Model) -> "LabelledRanking":
        kept = self.ranking.shortlist(model)
        return LabelledRanking(self.ranking.take(kept), self.is_true[kept], self.weights[kept])


def fit(corpus: Path | None) -> Model:
    first = list(made_databases(_KEY_SEEDS))
    for folder in ("keys", "applications") if corpus else ():
        first += map(ProfiledDatabase, read_databases(Path(corpus or "", folder)))
    model = fit_keys(first)
    databases = chain(first, made_databases(_LINK_SEEDS[len(_KEY_SEEDS) :]))
    return fit_links([own for database in databases for own in rankings(database, model)], model)


def made_databases(seeds: Iterable[int]) -> Iterator[ProfiledDatabase]:
    for seed in seeds:
        yield ProfiledDatabase(made_database(seed), _SAMPLE_SIZES[seed % len(_SAMPLE_SIZES)])


def fit_keys(databases: Sequence[ProfiledDatabase]) -> Model:
    """A key is true if it is the primary one, or if a link refers to it."""
    rows, labels = [], []
    for own in databases:
        links = own.database.links
        true_keys = own.database.keys | {
            (p, frozenset(b for _, b in pairs)) for _, p, pairs in links
        }
        for profiles in (own.profiles(hide_names=False), own.profiles(hide_names=True)):
            conventions, results = own.count_keys(profiles)
            composites = results.composite_keys()
            for profile in profiles:
                name = profile.table.id
                table = KeyedTable(
                    profile, conventions.layouts[name], results, composites.get(name, ())
                )
                rows += table.key_features()
                keys = (frozenset(part.column.id for part in parts) for parts in table.undeclared)
                labels += [(name, key) in true_keys for key in keys]
    examples = Examples.of(gather(rows), np.array(labels))
    return {"key": fit_network(examples, 8, penalty=0.3, steps=1500, members=2)}


def rankings(database: ProfiledDatabase, model: Model) -> Iterator[LabelledRanking]:
    """With names and without, and before and after the inclusion tests."""
    truth, undeclared = database.database.links, database.database.undeclared
    for hide_names in (False, True):
        search, results = database.search(model, hide_names=hide_names)
        if (untested := search.ranking()) is None:
            continue
        database.test(search.candidates, results)
        links = [named(*candidate.ends) for candidate in search.candidates]
        is_true = np.array([link in truth or link in undeclared for link in links])
        # Standard columns, such as a tenant's, would outweigh all others.
        weights = 1 / (1 + 3 * untested.features["name_is_everywhere"])
        weights *= min(_MANY_LINKS / max(len(truth), 1), 1) ** 0.5
        yield LabelledRanking(untested, is_true, weights * _UNTESTED_WEIGHT)
        yield LabelledRanking(search.ranking() or untested, is_true, weights)


def _with_noise(examples: Examples, rng: np.random.Generator) -> Examples:
    """Swaps some features with those of other examples, so that no single one decides.

    Real databases break any habit of the generated ones now and then.
    """
    features = examples.features.copy()
    for column in features.T:
        rows = np.flatnonzero(rng.random(len(column)) < _NOISE)
        column[rows] = rng.choice(column, len(rows))
    return replace(examples, features=features)


def fit_links(labelled: Sequence[LabelledRanking], model: Model) -> Model:
    rng = np.random.default_rng(0)
    alone = Examples.join(
        [
            own.examples(own.ranking.inputs()).thinned(_KEPT_FALSE_CANDIDATES, rng)
            for own in labelled
        ]
    )
    model = {
        **model,
        "ranker": fit_network(
            _with_noise(alone, rng), 24, penalty=_PENALTIES[0], steps=5000, members=4
        ),
    }
    shortlists = (own.shortlisted(model) for own in labelled)
    in_context = Examples.join(
        [own.examples(own.ranking.in_context(model)) for own in shortlists if len(own.ranking)]
    )
    return {
        **model,
        "reranker": fit_network(
            _with_noise(in_context, rng), 24, penalty=_PENALTIES[1], steps=5000, members=6
        ),
    }
