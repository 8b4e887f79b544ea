"""Pairs of tables with a known answer, made by splitting and disguising real tables."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

from attrudf.matching.vocabulary import vocabulary
from attrudf.matching.words import name_words
from attrudf.signature import Array
from benchmarks.fitting import disguises
from benchmarks.fitting.corpus import Case, Original, Raw, folders, profile, read_table
from benchmarks.fitting.studies import study_tables

_SIZES = [15, 30, 60, 100, 200, 400, 1000, 2000, 6000]
_MOST_COLUMNS = 40
_ENOUGH_LOOK_ALIKES = 100
_SHARE_OF_WIDE = 0.07


def originals(corpus: Path) -> list[list[Original]]:
    """The tables of each database, subject and R package. Matching is scored on none."""
    groups = [
        [Original(file.stem, read_table(file)) for file in sorted(database.glob("*.parquet"))]
        for database in folders(corpus / "keys")
    ]
    for subject in folders(corpus / "subjects"):
        tables = [read_table(file) for file in sorted(subject.glob("*.parquet"))]
        groups.append([Original(subject.name, table, tables) for table in tables])
    groups += study_tables()
    usable = ([t for t in map(_with_values, group) if _is_usable(t)] for group in groups)
    return [group for group in usable if group]


def _with_values(table: Original) -> Original:
    kept = [raw for raw in table.columns if (raw.texts.lengths > 0).mean(dtype=float) > 0.05]
    return replace(table, columns=kept)


def _is_usable(table: Original) -> bool:
    return len(table.columns) >= 3 and len(table.columns[0].texts) >= 16


def made_cases(groups: list[list[Original]], count: int, seed: int) -> Iterator[Case]:
    rng = Random(seed)
    weights = [
        len(group) ** 0.5 * (0.6 if any(raw.description for raw in group[0].columns) else 1)
        for group in groups
    ]
    free = [table for group in groups for table in group]
    by_type = defaultdict(list)
    for raw in (raw for table in free for raw in table.columns if _is_legible(raw.name)):
        by_type[raw.texts.kind, raw.data_type].append(raw)
    look_alikes = [raws for raws in by_type.values() if len(raws) > _ENOUGH_LOOK_ALIKES]
    for _ in range(count):
        table = rng.choice(rng.choices(groups, weights)[0])
        source, target = _split(table, rng)
        is_unrelated = rng.random() < 0.08
        if is_unrelated:
            target = _strangers(rng.choice(free), table, rng) or target
        elif rng.random() < 0.3:
            side = rng.choice([source, target])
            side += _strangers(rng.choice(free), table, rng)
        if rng.random() < _SHARE_OF_WIDE:
            for _ in range(rng.randint(8, 60)):
                target = target + _strangers(rng.choice(free), table, rng, rows=60)
        decoys = [
            _decoy(look_alikes, source + target, rng) for _ in range(rng.choice([0, 0, 1, 2]))
        ]
        source, target = (side + [d[i] for d in decoys] for i, side in enumerate((source, target)))
        truth = np.array([[_key(s) == _key(t) for t in target] for s in source])
        target = disguised(target, table.name, rng, renaming=rng.choice([0, 0.4, 0.7, 0.9, 1]))
        if rng.random() < 0.03:  # two schemas without rows
            source, target = (_rows(side, np.arange(0)) for side in (source, target))
        tables = profile("", source, "a"), profile("", target, "b")
        yield Case(*tables, truth, len(decoys))


def _is_legible(name: str) -> bool:
    return any(len(word) > 3 and word in vocabulary().ranks for word in name_words(name))


def _decoy(look_alikes: list[list[Raw]], present: list[Raw], rng: Random) -> list[Raw]:
    """Two columns of one type and about different things."""
    taken = set(map(_key, present))
    while True:
        one, other = rng.sample(rng.choice(look_alikes), 2)
        if _key(one) != _key(other) and taken.isdisjoint(map(_key, (one, other))):
            return [some_rows([raw], rng, 100)[0] for raw in (one, other)]


def _key(raw: Raw) -> str:
    return "".join(name_words(raw.name)) or raw.name


def _split(table: Original, rng: Random) -> tuple[list[Raw], list[Raw]]:
    columns = rng.sample(table.columns, min(len(table.columns), rng.randint(4, _MOST_COLUMNS)))
    shared = max(2, round(len(columns) * rng.choice([0.25, 0.4, 0.55, 0.7, 0.85, 1])))
    cut = rng.randint(shared, len(columns))
    source, target = columns[:cut], columns[:shared] + columns[cut:]
    if table.siblings and rng.random() < 0.75:
        wanted = set(map(_key, target))
        if found := [raw for raw in rng.choice(table.siblings) if _key(raw) in wanted]:
            return some_rows(source, rng), some_rows(found, rng)
    first, second = two_parts(table.columns, rng)
    source, target = _rows(source, first), _rows(target, second)
    drifting = rng.choice([0, 0, 0.3, 0.6])
    for place in range(shared):
        if rng.random() < drifting:
            source[place], target[place] = disguises.drifted(source[place], target[place], rng)
    return source, target


def two_parts(columns: list[Raw], rng: Random) -> tuple[Array, Array]:
    """Two sets of row numbers: at random, or from two ranges of the file or of some column."""
    count = len(columns[0].texts)
    shuffle = np.random.default_rng(rng.getrandbits(32)).permutation
    sizes = rng.choice(_SIZES), rng.choice(_SIZES)
    choice = rng.random()
    if choice < 0.15:
        return (shuffle(count)[: sizes[0]],) * 2
    if choice < 0.35:
        pool = shuffle(count)[: int(max(sizes) * 1.3)]
        return shuffle(pool)[: min(sizes[0], len(pool) * 3 // 4)], shuffle(pool)[: sizes[1]]
    order = shuffle(count) if choice < 0.6 else np.arange(count)
    if choice > 0.85:
        order = np.argsort([value or "" for value in rng.choice(columns).texts.to_list()])
    cut = rng.randint(count // 3, 2 * count // 3)
    return shuffle(order[:cut])[: sizes[0]], shuffle(order[cut:])[: sizes[1]]


def _rows(columns: list[Raw], rows: Array) -> list[Raw]:
    return [replace(raw, texts=raw.texts[rows]) for raw in columns]


def some_rows(columns: list[Raw], rng: Random, count: int | None = None) -> list[Raw]:
    rows = np.random.default_rng(rng.getrandbits(32)).permutation(len(columns[0].texts))
    return _rows(columns, rows[: rng.choice(_SIZES) if count is None else count])


def _strangers(other: Original, table: Original, rng: Random, rows: int | None = None) -> list[Raw]:
    """Columns of another table, less those whose names hint at a true match."""
    taken = {word for raw in table.columns for word in name_words(raw.name)[-1:]} - {"id", "code"}
    keys = set(map(_key, table.columns))
    columns = [
        raw
        for raw in other.columns[:_MOST_COLUMNS]
        if taken.isdisjoint(name_words(raw.name)) and _key(raw) not in keys
    ]
    return some_rows(columns, rng, rows) if columns and other.name != table.name else []


def disguised(columns: list[Raw], table_name: str, rng: Random, *, renaming: float) -> list[Raw]:
    respelling = rng.choice([0, 0.2, 0.4, 0.7])
    has_lengths, prefix = rng.random() < 0.3, rng.choices(["", f"{table_name[:3]}_"], [9, 1])[0]
    is_cryptic = rng.random() < 0.05
    changed = []
    for raw in columns:
        if rng.random() < respelling:
            raw = disguises.disguise_values(raw, rng)
        if is_cryptic:
            raw = replace(raw, name=disguises.cryptic_name(rng))
        elif rng.random() < renaming:
            raw = replace(raw, name=disguises.disguise_name(raw, table_name, rng))
        if has_lengths:
            raw = disguises.with_declared_length(raw, rng)
        changed.append(replace(raw, name=prefix + raw.name))
    # Before a migration a target is empty, or has its labels, or a few typed rows.
    odds = [78, 7, 6, 9] if len(columns) <= 2 * _MOST_COLUMNS else [45, 10, 45, 0]
    state = rng.choices(["full", "empty", "labels", "typed"], odds)[0]
    if state == "labels":
        return [disguises.as_labels(raw, rng) for raw in changed]
    if state == "full":
        return changed
    rows = 0 if state == "empty" else rng.randint(1, 5)
    return [replace(raw, texts=raw.texts[:rows]) for raw in changed]
