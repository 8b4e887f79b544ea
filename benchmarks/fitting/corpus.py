"""Reading a corpus's Parquet files as profiles."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.cluster.hierarchy import DisjointSet

from attrudf.engines import SAMPLE_ROWS
from attrudf.engines.arrow import to_texts
from attrudf.signature import Array, Kind, Texts, compute_signatures
from attrudf.tables import Column, ColumnProfile, Relation, Table, TableProfile


@dataclass(frozen=True)
class Raw:
    """A column with its rows."""

    name: str
    data_type: str
    texts: Texts
    max_length: int | None = None
    description: str = ""


@dataclass(frozen=True)
class Original:
    """A real table to make cases from."""

    name: str
    columns: list[Raw]
    siblings: Sequence[list[Raw]] = ()  # other files on its subject, which share its headers


@dataclass(frozen=True)
class Case:
    source: TableProfile
    target: TableProfile
    truth: Array  # whether each source column matches each target column
    decoys: int = 0  # the last columns of each side, which look alike and only names tell apart


def folders(root: Path) -> list[Path]:
    return sorted(path for path in root.iterdir() if path.is_dir())


def records(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def true_matches(case: Path) -> list[tuple[str, str]]:
    """The names of a source and a target column."""
    return [(row["source_column"], row["target_column"]) for row in records(case / "truth.csv")]


def read_table(path: Path) -> list[Raw]:
    rows = pq.read_table(path)
    if len(rows) > SAMPLE_ROWS:
        chosen = np.random.default_rng(list(path.name.encode())).permutation(len(rows))
        rows = rows.take(np.sort(chosen[:SAMPLE_ROWS]))
    return raw_columns(rows)


def raw_columns(rows: pa.Table) -> list[Raw]:
    return [
        Raw(field.name, "integer" if pa.types.is_integer(field.type) else "other", texts)
        for field, texts in zip(rows.schema, to_texts(rows.columns), strict=True)
    ]


def profile(name: str, raws: Sequence[Raw], table_id: str | None = None) -> TableProfile:
    columns = tuple(
        Column(str(i), raw.name, raw.data_type, raw.texts.kind, max_length=raw.max_length)
        for i, raw in enumerate(raws)
    )
    table_id = table_id or name
    table = Table(table_id, "", name, table_id, table_id, Relation.TABLE, columns)
    rows = max(len(raw.texts) for raw in raws)
    signatures = compute_signatures([raw.texts for raw in raws])
    pairs = zip(columns, signatures, strict=True)
    return TableProfile(table, rows, tuple(ColumnProfile(table, c, s, rows) for c, s in pairs))


def as_text(raw: Raw) -> Raw:
    return replace(raw, data_type="text", texts=replace(raw.texts.canonical(), kind=Kind.TEXT))


def key_families(database: Path) -> dict[tuple[str, str], int]:
    """A number for each column of a declared key, the same for all that foreign keys connect."""
    families = DisjointSet()
    for key in records(database / "primary_keys.csv"):
        for column in key["columns"].split("|"):
            families.add((key["table"], column))
    for key in records(database / "foreign_keys.csv"):
        sides = [
            [(key[f"{side}_table"], column) for column in key[f"{side}_columns"].split("|")]
            for side in ("child", "parent")
        ]
        for child, parent in zip(*sides, strict=True):
            families.add(child)
            families.add(parent)
            families.merge(child, parent)
    return {place: i for i, family in enumerate(families.subsets()) for place in family}
