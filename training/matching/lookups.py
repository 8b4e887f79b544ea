"""Look-ups in a large catalog, with known answers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from attrudf.matching.columns import Columns
from attrudf.signature import Array, Texts, compute_signatures
from attrudf.words import name_words
from training import disguises
from training.disguises import weighted_choice
from training.matching import near_misses
from training.matching.table_pairs import TablePair, restyled, some_rows
from training.schemas import Conventions, generated_column
from training.tables import BLAND_WORDS, Database, RawColumn, profile
from training.values import SEMANTIC_TYPES, common_word, related_words

FALSE, TRUE, UNKNOWN = 0, 1, -1
_SHARE_SAFE = 0.12  # of the tables, which come from an export, without their rare values
_SHARE_WITH_NEAR_NAMES, _SHARE_WITHOUT_MATCH = 0.4, 0.15
_SHARE_OF_ADDRESSES = 0.2  # of made-up values: they vary more than most types, and are often typed
_UNRELATED_COLUMNS = 400  # of other databases in one look-up, typically


@dataclass(frozen=True)
class Lookup:
    query: Columns
    candidates: Columns
    answers: Array  # FALSE, TRUE or UNKNOWN
    tables: Array
    is_sibling: Array

    def without_names(self) -> "Lookup":
        query, candidates = self.query.without_names(), self.candidates.without_names()
        return replace(self, query=query, candidates=candidates)


class TrainingCatalog:
    """The columns of some databases, numbered across them all."""

    def __init__(self, databases: Sequence[Database], rng: Random) -> None:
        tables = [(table, number) for number, own in enumerate(databases) for table in own.tables]
        self._rng = rng
        self._raws = [raw for table, _ in tables for raw in table.columns]
        self._columns = Columns.join([_columns(*t, rng.random() < _SHARE_SAFE) for t, _ in tables])
        self._tables, self._databases, self._families = np.array(
            [
                (place, number, databases[number].families.get((table.name, raw.name), -1))
                for place, (table, number) in enumerate(tables)
                for raw in table.columns
            ]
        ).T
        bland = BLAND_WORDS | {"name"}
        self._has_bland_name = np.array([bland.issuperset(name_words(r.name)) for r in self._raws])
        self._by_hint = defaultdict(list)
        for index, raw in enumerate(self._raws):
            for hint in raw.hints:
                self._by_hint[hint].append(index)

    def lookups(self, pairs: Iterator[TablePair]) -> Iterator[Lookup]:
        """Without end."""
        rng, is_filled = self._rng, self._columns.traits.figures["count"] > 0
        keys = np.flatnonzero(is_filled & (self._families >= 0))
        ordinary = np.flatnonzero(is_filled & np.isin(self._databases, self._databases[keys]))
        while True:
            match weighted_choice(rng, key=4, any=1.5, typed=5, planted=3, made_up=3):
                case "key":
                    yield self._of_column(rng.choice(keys))
                case "any":
                    yield self._of_column(rng.choice(ordinary))
                case "typed":
                    yield self._of_typed_values(rng.choice(ordinary))
                case "planted":
                    yield self._of_planted_table(next(pairs))
                case "made_up":
                    yield self._of_made_up_values()

    def _unknown_if_alike(self, raw: RawColumn) -> Array:
        answers = np.full(len(self._raws), FALSE)
        for hint in raw.hints:
            answers[self._by_hint[hint]] = UNKNOWN
        return answers

    def _answers(self, index: int, *, is_named: bool) -> Array:
        """A key matches its family. What else a column matches is known only in part."""
        raw, is_near = self._raws[index], self._databases == self._databases[index]
        answers = self._unknown_if_alike(raw)
        if self._families[index] >= 0:
            # Generated databases reuse names far more than real ones, so a telling name in
            # another database stays unknown. Other keys are known not to match.
            answers[(self._families >= 0) & (is_near | self._has_bland_name)] = FALSE
            answers[is_near & (self._families == self._families[index])] = TRUE
        elif is_named and not self._has_bland_name[index]:
            alike = np.flatnonzero(is_near & (answers == UNKNOWN))
            answers[[i for i in alike if self._raws[i].attribute == raw.attribute]] = TRUE
        return answers

    def _of_column(self, index: int) -> Lookup:
        rng, query, raw = self._rng, self._columns[np.array([index])], self._raws[index]
        look = weighted_choice(rng, plain=6, renamed=2, cryptic=2, nameless=2)
        if look in ("renamed", "cryptic"):
            name = disguises.disguise_name(raw, "", rng)
            raw = replace(raw, name=name if look == "renamed" else disguises.cryptic_name(rng))
            if rng.random() < 0.25:
                raw = disguises.disguise_values(some_rows([raw], rng)[0], rng)
            query = _columns("_".join(query.names[0].table_words), [raw])
        chosen = self._with_unrelated(self._databases == self._databases[index])
        chosen = chosen[chosen != index]
        answers = self._answers(index, is_named=look == "plain")[chosen]
        if rng.random() < _SHARE_WITHOUT_MATCH:  # the best of a catalog may be no match
            chosen, answers = chosen[answers == FALSE], answers[answers == FALSE]
        tables = self._tables[chosen]
        is_sibling = tables == self._tables[index]
        lookup = Lookup(query, self._columns[chosen], answers, tables, is_sibling)
        if look == "nameless":
            return lookup.without_names()
        is_misled = rng.random() < _SHARE_WITH_NEAR_NAMES
        return self._with_near_name(lookup, self._raws[index]) if is_misled else lookup

    def _with_near_name(self, lookup: Lookup, raw: RawColumn) -> Lookup:
        """With a column of something else, whose name is only related, as city is to location."""
        rng, words = self._rng, lookup.query.names[0].words
        other = max(rng.sample(self._raws, 4), key=lambda own: own.texts.kind == raw.texts.kind)
        if not words or not raw.hints.isdisjoint(other.hints):
            return lookup
        name = rng.choice(related_words(words[-1])[:12])
        near = _columns("", [replace(some_rows([other], rng, 100)[0], name=name)])
        return Lookup(
            lookup.query,
            Columns.join([lookup.candidates, near]),
            np.append(lookup.answers, FALSE),
            np.append(lookup.tables, -1),
            np.append(lookup.is_sibling, False),
        )

    def _of_typed_values(self, index: int) -> Lookup:
        rng, raw = self._rng, self._raws[index]
        values = raw.texts.canonical().to_list()
        typed = rng.choices([v for v in values if v is not None], k=rng.choice([1, 2, 3, 4, 6, 12]))
        answers = self._answers(index, is_named=True)
        answers[index] = TRUE
        is_near = self._databases == self._databases[index]
        if rng.random() < 0.12:  # they are from nowhere in the catalog
            is_near &= answers != TRUE
        chosen = self._with_unrelated(is_near)
        candidates, is_other = self._columns[chosen], np.array([v not in typed for v in values])
        if index in chosen and rng.random() < 0.35 and is_other.mean() > 0.8:
            # They are like the column's values, and not among them.
            chosen = np.append(chosen[chosen != index], index)
            rest = _columns("", [raw.rows(is_other)])
            candidates = Columns.join([self._columns[chosen[:-1]], rest])
        no_siblings = np.zeros(len(chosen), bool)
        return Lookup(_typed(typed), candidates, answers[chosen], self._tables[chosen], no_siblings)

    def _of_planted_table(self, pair: TablePair) -> Lookup:
        """A column of a pair's target, with the pair's source put into the catalog."""
        place = self._rng.randrange(len(pair.target.columns))
        raw, truth = pair.target.columns[place], pair.truth[:, place]
        query, planted = _columns(pair.target.name, [raw]), _columns(*pair.source, pair.is_safe)
        lookup = self._among_unrelated(raw, query, planted, truth, np.zeros(len(truth), int))
        return lookup.without_names() if self._rng.random() < 0.2 else lookup

    def _of_made_up_values(self) -> Lookup:
        """Values of a semantic type, with some columns of that type put into the catalog."""
        rng, system = self._rng, Conventions.drawn(self._rng)
        wanted, *others = rng.sample(list(SEMANTIC_TYPES), 4)
        if rng.random() < _SHARE_OF_ADDRESSES and "email" not in others:
            wanted = "email"
        types = [wanted] * rng.choice([0, 1, 1, 1, 2, 2, 3]) + others
        planted = [generated_column([t], t, rng.choice([30, 100, 300]), system, rng) for t in types]
        planted = [restyled(column, rng) if rng.random() < 0.5 else column for column in planted]
        planted = [_of_one_host(c, rng) if rng.random() < 0.5 else c for c in planted]
        values = SEMANTIC_TYPES[wanted](rng, system.locale, 30).texts
        if wanted in ("email", "url", "file_path"):
            planted.append(near_misses.of_the_same_words(values, rng))
            types.append("other")
        if rng.random() < 0.5:  # people type short ones
            values = sorted(values, key=len)[:8]
        query = _typed(rng.sample(values, rng.choice([1, 2, 3, 3, 4, 4, 6])))
        raw, truth = RawColumn(wanted, Texts.of([]), attribute=wanted), np.array(types) == wanted
        columns = Columns.join([_columns("", [column]) for column in planted])
        return self._among_unrelated(raw, query, columns, truth, np.arange(len(types)))

    def _among_unrelated(
        self, raw: RawColumn, query: Columns, planted: Columns, truth: Array, tables: Array
    ) -> Lookup:
        chosen = self._with_unrelated(np.zeros(len(self._raws), bool))
        candidates = Columns.join([self._columns[chosen], planted])
        answers = np.append(self._unknown_if_alike(raw)[chosen], truth)
        tables = np.append(self._tables[chosen], -1 - tables)
        return Lookup(query, candidates, answers, tables, np.zeros(len(tables), bool))

    def _with_unrelated(self, is_kept: Array) -> Array:
        """The indexes of those columns, and of some whole tables of other databases."""
        share = self._rng.choice([0.02, 0.2, 1, 1, 2]) * _UNRELATED_COLUMNS / len(self._raws)
        is_drawn = np.array([self._rng.random() < share for _ in range(self._tables[-1] + 1)])
        is_elsewhere = ~np.isin(self._databases, self._databases[is_kept])
        return np.flatnonzero(is_kept | (is_drawn[self._tables] & is_elsewhere))


def _columns(table: str, raws: Sequence[RawColumn], is_safe: bool = False) -> Columns:
    return Columns.of(profile(table, raws, is_safe).columns)


def _of_one_host(raw: RawColumn, rng: Random) -> RawColumn:
    """A company's own e-mail addresses."""
    if raw.semantic_type != "email":
        return raw
    host = "-".join(common_word(rng) for _ in range(rng.randint(1, 2)))
    return raw.holding([v and f"{v.partition('@')[0]}@{host}.com" for v in raw.texts.to_list()])


def _typed(values: Sequence[str]) -> Columns:
    return Columns.of_signature(compute_signatures([Texts.of(values)])[0])
