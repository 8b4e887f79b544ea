"""Look-ups in a crowded catalog, with known answers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np

from attrudf.matching.columns import Columns
from attrudf.matching.names import Name
from attrudf.matching.words import name_words
from attrudf.signature import Array, Kind, Texts, compute_signatures
from benchmarks.fitting import disguises
from benchmarks.fitting.concepts import Invention
from benchmarks.fitting.corpus import Case, Original, key_families, profile, read_table
from benchmarks.fitting.disguises import weighted_choice
from benchmarks.fitting.made_cases import some_rows

FALSE, TRUE, UNKNOWN = 0, 1, -1
_CROWD = 500  # columns of other databases in one look-up, at most
_BLAND = {"id", "code", "name", "key", "number", "type", "value", "1", "2"}


@dataclass(frozen=True)
class Lookup:
    query: Columns
    candidates: Columns
    answers: Array  # FALSE, TRUE or UNKNOWN
    tables: Array
    is_sibling: Array


@dataclass(frozen=True)
class _Hidden:
    """Columns to be put among those of the crowd."""

    columns: Columns
    truth: Array
    tables: Array


class Crowd:
    """The columns of the databases with known keys, and of some other tables."""

    def __init__(self, databases: Sequence[Path], others: Sequence[Original]) -> None:
        tables = [
            (Original(file.stem, read_table(file)), number, families)
            for number, families in enumerate(map(key_families, databases))
            for file in sorted(databases[number].glob("*.parquet"))
        ]
        tables += [(table, len(databases) + i, {}) for i, table in enumerate(others)]
        self.raws = [raw for table, _, _ in tables for raw in table.columns]
        profiles = [profile(t.name, t.columns, str(i)) for i, (t, _, _) in enumerate(tables)]
        self.columns = Columns.of([column for own in profiles for column in own.columns])
        self.tables, self.databases, self.families = np.array(
            [
                (i, database, families.get((table.name, raw.name), -1))
                for i, (table, database, families) in enumerate(tables)
                for raw in table.columns
            ]
        ).T
        self.has_keys = self.databases < len(databases)
        self.is_filled = self.columns.traits.figures["count"] > 0
        self.is_text = np.array([raw.texts.kind == Kind.TEXT for raw in self.raws])
        self._namesakes = defaultdict(list)
        for index, raw in enumerate(self.raws):
            self._namesakes[_gist(raw.name)].append(index)

    def lookups(
        self, count: int, cases: Iterator[Case], inventions: Iterator[Invention], seed: int
    ) -> Iterator[Lookup]:
        rng = Random(seed)
        keys = np.flatnonzero(self.is_filled & (self.families >= 0))
        ordinary = np.flatnonzero(self.is_filled & self.has_keys)
        for _ in range(count):
            kind = weighted_choice(rng, key=3, any=1.5, typed=2, planted=3, invented=2.5)
            if kind == "planted":
                yield self._planted(next(cases), rng)
            elif kind == "invented":
                yield self._invented(next(inventions), rng)
            elif kind == "typed":
                yield self._typed(rng.choice(ordinary), rng)
            else:
                yield self._stored(rng.choice(keys if kind == "key" else ordinary), rng)

    def _answers(self, index: int, *, is_named: bool) -> Array:
        """A key matches its family. What else a column matches is known only in part."""
        is_near = self.databases == self.databases[index]
        name, namesakes = self.raws[index].name, self._namesakes[_gist(self.raws[index].name)]
        answers = np.full(len(self.raws), FALSE)
        answers[namesakes] = UNKNOWN
        if self.families[index] >= 0:
            if not self.is_text[index]:  # numbers mean nothing outside their own database
                answers[~is_near | (self.families >= 0)] = FALSE
            answers[is_near & (self.families == self.families[index])] = TRUE
        elif is_named and not _BLAND.issuperset(name_words(name)):
            twins = [i for i in namesakes if self.raws[i].name == name and is_near[i]]
            answers[twins] = TRUE
        return answers

    def _stored(self, index: int, rng: Random) -> Lookup:
        query, raw = self.columns[np.array([index])], self.raws[index]
        look = weighted_choice(rng, plain=4, renamed=2, cryptic=2, nameless=2)
        if look in ("renamed", "cryptic"):
            name = disguises.disguise_name(raw, "", rng)
            raw = replace(raw, name=name if look == "renamed" else disguises.cryptic_name(rng))
            if rng.random() < 0.25:
                raw = disguises.disguise_values(some_rows([raw], rng)[0], rng)
            table_name = "_".join(query.called[0].table_words)
            query = Columns.of(profile(table_name, [raw]).columns)
        chosen = self._some(rng, self.databases == self.databases[index])
        chosen = chosen[chosen != index]
        answers, tables = (
            self._answers(index, is_named=look == "plain")[chosen],
            self.tables[chosen],
        )
        lookup = Lookup(query, self.columns[chosen], answers, tables, tables == self.tables[index])
        return _nameless(lookup) if look == "nameless" else lookup

    def _typed(self, index: int, rng: Random) -> Lookup:
        texts = self.raws[index].texts
        rows = rng.choices(np.flatnonzero(texts.lengths >= 0), k=rng.choice([1, 2, 3, 4, 4, 6, 12]))
        values = texts[np.array(rows)].canonical().to_list()
        answers = self._answers(index, is_named=True)
        answers[index] = TRUE
        is_near = self.databases == self.databases[index]
        if rng.random() < 0.12:  # they are from nowhere in the catalog
            is_near &= answers != TRUE
        chosen = self._some(rng, is_near)
        candidates = self.columns[chosen]
        if index in chosen and rng.random() < 0.35:  # they are like its values, and not among them
            is_other = [value not in values for value in texts.canonical().to_list()]
            if sum(is_other) > len(texts) * 0.8:
                rest = replace(self.raws[index], texts=texts[np.array(is_other)])
                chosen = np.append(chosen[chosen != index], index)
                candidates = Columns.join(
                    [self.columns[chosen[:-1]], Columns.of(profile("", [rest]).columns)]
                )
        query = Columns.of_signature(compute_signatures([Texts.of(values)])[0])
        no_siblings = np.zeros(len(chosen), bool)
        return Lookup(query, candidates, answers[chosen], self.tables[chosen], no_siblings)

    def _planted(self, case: Case, rng: Random) -> Lookup:
        """One column of a made case, with the other table of that case hidden in the crowd."""
        target = rng.choice([*np.flatnonzero(case.truth.any(axis=0)), 0])
        sources = case.source.columns
        names = [sources[row].column.name for row in np.flatnonzero(case.truth[:, target])]
        query = case.target.columns[target]
        hidden = _Hidden(Columns.of(sources), case.truth[:, target], np.zeros(len(sources), int))
        lookup = self._among_strangers(
            Columns.of([query]), hidden, [*names, query.column.name], rng
        )
        return _nameless(lookup) if rng.random() < 0.2 else lookup

    def _invented(self, invention: Invention, rng: Random) -> Lookup:
        """Made-up values, with columns of their kind hidden in the crowd, each in its own table."""
        query = Columns.of_signature(compute_signatures([Texts.of(invention.values)])[0])
        columns = Columns.join(
            [Columns.of(profile("", [raw]).columns) for raw in invention.columns]
        )
        hidden = _Hidden(columns, np.array(invention.truth), np.arange(len(columns)))
        return self._among_strangers(query, hidden, invention.names, rng)

    def _among_strangers(
        self, query: Columns, hidden: _Hidden, names: list[str], rng: Random
    ) -> Lookup:
        """The crowd gives false answers, but for columns called much like one of `names`."""
        chosen = self._some(rng, np.zeros(len(self.raws), bool))
        answers = np.full(len(self.raws), FALSE)
        for name in names:
            answers[self._namesakes[_gist(name)]] = UNKNOWN
        candidates = Columns.join([self.columns[chosen], hidden.columns])
        answers = np.append(answers[chosen], hidden.truth)
        tables = np.append(self.tables[chosen], -1 - hidden.tables)
        return Lookup(query, candidates, answers, tables, np.zeros(len(tables), bool))

    def _some(self, rng: Random, is_kept: Array) -> Array:
        """Those columns and, at times, whole tables from elsewhere."""
        share = rng.choice([0.02, 0.2, 1, 1, 2]) * _CROWD / len(self.raws)
        tables = [table for table in range(self.tables[-1] + 1) if rng.random() < share]
        is_elsewhere = ~np.isin(self.databases, self.databases[is_kept])
        return np.flatnonzero(is_kept | (np.isin(self.tables, tables) & is_elsewhere))


def _gist(name: str) -> str:
    """The last word that tells what a column is about."""
    words = name_words(name)
    return next((word for word in reversed(words) if word not in _BLAND), "".join(words))


def _nameless(lookup: Lookup) -> Lookup:
    query, candidates = (
        replace(side, called=[Name()] * len(side)) for side in (lookup.query, lookup.candidates)
    )
    return replace(lookup, query=query, candidates=candidates)
