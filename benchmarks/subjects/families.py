"""Families of tables that share a subject, in five groups made from the corpus.

subjects   real files, published separately
disguised  some of the same files, disguised
keys       each table of a database split into parts, which are then disguised
narrow     two or three columns of the families above
matching   pairs of tables from separate sources, renamed by their known matches
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from attrudf.engines.arrow import to_texts
from attrudf.signature import Array, compute_signatures
from attrudf.subjects.attributes import Attribute, read_attributes
from attrudf.subjects.recovery import plain_header
from attrudf.subjects.relations import relate
from attrudf.subjects.subject import Summary
from benchmarks.fitting.corpus import folders, true_matches
from benchmarks.subjects.disguises import disguised

_PARTS = 6
_LEAST_ROWS, _LEAST_COLUMNS = 90, 3
_MOST_TABLES_OF_A_DATABASE = 9
_PART_ROWS = (40, 200, 1000, 2000)
_DISGUISED_COPIES = 2
_NARROW_COPIES = {"subjects": 3, "disguised": 0, "keys": 1}
# Not gdc, whose target is a dictionary of terms, nor inventory, which pairs orders with products.
_SUITES_OF_ONE_SUBJECT = ("amalgam", "city", "magellan", "museum", "smutf", "t2d", "wikidata")
_LEAST_SHARED_COLUMNS = 0.4  # of the two tables' columns together


@dataclass(frozen=True, eq=False)
class File:
    rows: pa.Table

    @cached_property
    def attributes(self) -> list[Attribute]:
        columns = self.rows.columns
        return read_attributes(to_texts(columns), [str(column.type) for column in columns])

    @cached_property
    def summary(self) -> Summary:
        signatures = tuple(compute_signatures(to_texts(self.rows.columns)))
        return Summary("", tuple(self.rows.column_names), signatures, relate(self.attributes))


@dataclass(frozen=True, eq=False)
class Family:
    folder: str
    origin: str  # the families of one origin are left out of a fit together
    name: str
    files: list[File]

    @cached_property
    def layouts(self) -> set[tuple[str, ...]]:
        return {tuple(sorted(map(folded, file.summary.names))) for file in self.files}

    @cached_property
    def headers(self) -> set[str]:
        return {header for layout in self.layouts for header in layout}

    @cached_property
    def looks(self) -> Array:
        """The forms and shapes of its values, as a vector of fixed length."""
        signatures = [s for s in self.files[0].summary.signatures if s.count]
        return np.sqrt(np.mean([[*s.shares("forms"), *s.shares("shapes")] for s in signatures], 0))

    def differs_from(self, other: "Family") -> bool:
        """Not sure where two databases both have customers, or two pairs of a suite are films."""
        if self is other or (
            self.origin == other.origin and {self.folder, other.folder} != {"keys"}
        ):
            return False
        if {self.folder, other.folder} <= {"subjects", "disguised"}:
            return True
        shared = len(self.headers & other.headers)
        return 2 * shared < _LEAST_SHARED_COLUMNS * (len(self.headers) + len(other.headers))


def read_families(corpus: Path) -> list[Family]:
    whole = [*_published(corpus / "subjects"), *_split(corpus / "keys")]
    narrow = [cut for family in whole for cut in _narrowed(family)]
    return [*whole, *narrow, *_paired(corpus / "matching")]


def folded(header: str) -> str:
    """A header without case or punctuation; empty where the file had none."""
    return "" if re.fullmatch(r"column\d+", header) else plain_header(header)


def _published(root: Path) -> Iterator[Family]:
    for folder in folders(root):
        tables = [pq.read_table(path) for path in sorted(folder.glob("*.parquet"))]
        yield Family(root.name, folder.name, folder.name, list(map(File, tables)))
        rng = random.Random(folder.name)
        for copy in range(_DISGUISED_COPIES):
            parts = disguised([_some(rows, rng) for rows in rng.sample(tables, _PARTS)], rng)
            yield Family("disguised", folder.name, f"{folder.name}.{copy}", list(map(File, parts)))


def _split(root: Path) -> Iterator[Family]:
    for database in folders(root):
        rng = random.Random(database.name)
        paths = [
            path
            for path in sorted(database.glob("*.parquet"))
            if (size := pq.read_metadata(path)).num_rows >= _LEAST_ROWS
            and size.num_columns >= _LEAST_COLUMNS
        ]
        for path in rng.sample(paths, min(len(paths), _MOST_TABLES_OF_A_DATABASE)):
            files = list(map(File, disguised(_parts(pq.read_table(path), rng), rng)))
            yield Family(root.name, database.name, f"{database.name}.{path.stem}", files)


def _parts(rows: pa.Table, rng: random.Random) -> list[pa.Table]:
    """Cut along a column, as files are by year or by region, so that the parts differ."""
    sortable = [field.name for field in rows.schema if field.type != pa.uuid()]
    rows = rows.sort_by(rng.choice(sortable))
    size = len(rows) // _PARTS
    return [_some(rows.slice(i * size, size), rng) for i in rng.sample(range(_PARTS), _PARTS)]


def _some(rows: pa.Table, rng: random.Random) -> pa.Table:
    return rows.take(rng.sample(range(len(rows)), min(len(rows), rng.choice(_PART_ROWS))))


def _narrowed(family: Family) -> Iterator[Family]:
    """A label or a date with a measure or two, which is all that many real files hold."""
    rng = random.Random(family.name)
    files = family.files[:_PARTS]
    places = [
        {folded(n): i for i, n in enumerate(f.summary.names) if len(f.attributes[i].values) > 1}
        for f in files
    ]
    common = sorted(set(places[0]).intersection(*places) - {""})
    measures = [name for name in common if files[0].attributes[places[0][name]].is_numeric]
    labels = [name for name in common if name not in measures]
    if not (measures and labels) or len(files[0].attributes) <= _LEAST_COLUMNS:
        return
    dates = [n for n in labels if not np.isnan(files[0].attributes[places[0][n]].numbers).all()]
    for copy in range(_NARROW_COPIES[family.folder]):
        chosen = [
            rng.choice(dates or labels),
            *rng.sample(measures, min(len(measures), 1 + copy % 2)),
        ]
        cuts = [
            File(file.rows.select([own[name] for name in chosen]))
            for file, own in zip(files, places, strict=True)
        ]
        yield Family("narrow", family.origin, f"{family.name}.narrow{copy}", cuts)


def _paired(root: Path) -> Iterator[Family]:
    for case in (case for suite in _SUITES_OF_ONE_SUBJECT for case in folders(root / suite)):
        matches = dict(true_matches(case))
        names = {target: source for source, target in matches.items()}
        source, target = (
            pq.read_table(case / f"{side}.parquet")[: max(_PART_ROWS)]
            for side in ("source", "target")
        )
        if 2 * len(names) >= _LEAST_SHARED_COLUMNS * (source.num_columns + target.num_columns):
            target = target.rename_columns([names.get(n, f"own {n}") for n in target.column_names])
            files = [File(source), File(target)]
            yield Family(root.name, case.parent.name, f"{case.parent.name}.{case.name}", files)
