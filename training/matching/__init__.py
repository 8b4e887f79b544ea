"""Fits the matching model: a network that matches tables, and three that search a catalog."""

from itertools import islice
from pathlib import Path
from random import Random

import numpy as np

from attrudf.models import Model, Network
from training.corpus import folders, read_database, read_tables
from training.matching.lookups import TrainingCatalog
from training.matching.search_networks import fit_search
from training.matching.table_network import comparisons, fit_pair_network
from training.matching.table_pairs import table_pairs
from training.real_tables import reference_tables, study_tables
from training.schemas import generated_database
from training.tables import Database, RawTable

_DATABASES, _TABLE_PAIRS, _LOOKUPS = 50, 3200, 3600


def fit(corpus: Path | None) -> Model:
    """A corpus adds the tables of its `keys` and `subjects`; those of `matching` stay unseen."""
    databases, groups = training_tables(corpus)
    table_pair = fit_for_tables(databases, groups)
    return {"table_pair": table_pair, **fit_for_search(databases, groups, table_pair)}


def training_tables(corpus: Path | None) -> tuple[list[Database], list[list[RawTable]]]:
    """Databases with known keys, and other tables in groups of one origin."""
    rng = Random(0)
    databases = [generated_database(rng) for _ in range(_DATABASES)]
    groups = study_tables() + reference_tables()
    if corpus:
        databases += map(read_database, folders(corpus / "keys"))
        groups += map(read_tables, folders(corpus / "subjects"))
    return databases, groups


def fit_for_tables(databases: list[Database], groups: list[list[RawTable]]) -> Network:
    pairs = table_pairs(groups + [database.tables for database in databases], Random(1))
    return fit_pair_network(comparisons(islice(pairs, _TABLE_PAIRS)), np.random.default_rng(1))


def fit_for_search(
    databases: list[Database], groups: list[list[RawTable]], table_pair: Network
) -> Model:
    pairs = table_pairs(groups + [database.tables for database in databases], Random(2))
    catalog = TrainingCatalog(databases + [Database(own[-2:], {}) for own in groups], Random(3))
    return fit_search(
        islice(catalog.lookups(pairs), _LOOKUPS), table_pair, np.random.default_rng(2)
    )
