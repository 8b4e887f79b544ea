"""Tables as the networks learn from them: profiled, and some with less to go by."""

import random
import string
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from attrudf.signature import Signature, compute_signatures, withhold
from training.semantic_types.real import labelled_tables
from training.semantic_types.tables import generated_table
from training.tables import RawTable

_GENERATED_TABLES = 4000
_MOST_REAL_COLUMNS = 8  # of one table's numbers that are `other`


class Example(NamedTuple):
    name: str
    column_names: list[str]
    signatures: list[Signature]
    types: list[str]


def examples() -> list[Example]:
    rng = random.Random(0)
    generated = map(generated_table, range(_GENERATED_TABLES))
    real = (_part(table, rng) for table in labelled_tables() for _ in range(2))
    return [profiled(own) for tables in (generated, real) for own in tables if own.columns]


def profiled(table: RawTable) -> Example:
    signatures = compute_signatures([own.texts for own in table.columns])
    names, types = ([own.name for own in table.columns], [c.semantic_type for c in table.columns])
    return Example(table.name, names, signatures, types)


def _part(table: RawTable, rng: random.Random) -> RawTable:
    """Some rows of its labelled columns."""
    numbers = [c.name for c in table.columns if c.semantic_type == "other" and c.texts.kind]
    left_out = rng.sample(numbers, max(len(numbers) - _MOST_REAL_COLUMNS, 0))
    rows = slice(None, None, rng.choice([1, 3, 10, 40]))
    kept = [own for own in table.columns if own.semantic_type and own.name not in left_out]
    return RawTable(table.name, [own.rows(rows) for own in kept])


def with_fewer_values(example: Example, rng: random.Random) -> Example:
    """As an export has it, or release 0.1.0 stored it, or before it is filled; mostly unchanged."""
    changes = {
        lambda own: own: 84,
        withhold: 7,
        lambda own: replace(own, checks=np.zeros_like(own.checks)): 7,
        lambda own: Signature.empty(own.kind): 2,
    }
    (change,) = rng.choices(list(changes), list(changes.values()))
    return example._replace(signatures=list(map(change, example.signatures)))


def without_names(example: Example, rng: random.Random) -> Example:
    def code() -> str:
        return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9)))

    is_numbered = rng.random() < 0.5
    names = [f"column{i}" if is_numbered else code() for i in range(len(example.types))]
    return example._replace(name=code(), column_names=names)
