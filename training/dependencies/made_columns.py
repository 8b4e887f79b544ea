"""Made-up values: keys, references to them, and columns that merely look like references."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from attrudf.signature import Array

T = TypeVar("T")
Maker = Callable[[Generator, int], Array]

_SYLLABLES = np.array([c + v for c in "bdfgklmnprstvz" for v in "aeiou"])
# Labels and codes that unrelated tables have in common.
_COMMON = np.array(
    """Default Other None Standard Active Closed Open New Pending Cancelled Internal External Test
    Main General Manual Service Sales Purchase Cash Credit High Low Normal Draft Done System Admin
    Retail Public Private Local Primary Web Phone Email Custom Basic Unknown Daily""".split()  # noqa: SIM905
)
# How a child's rows fall on its parent's, in a well-filled database and in one with little data.
FULL_USE = {"even": 43, "cycle": 16, "skewed": 18, "some": 11, "early": 4, "window": 3, "few": 5}
SLIGHT_USE = {"even": 22, "cycle": 6, "skewed": 16, "some": 12, "early": 6, "window": 6, "few": 36}


def pick(rng: Generator, options: Sequence[T] | Mapping[T, float]) -> T:
    """One of the options, by their weights if they have any."""
    if isinstance(options, Mapping):
        bounds = np.cumsum(list(options.values()))
        return list(options)[bounds.searchsorted(rng.random() * bounds[-1])]
    return options[rng.integers(len(options))]


def words(rng: Generator, rows: int, syllables: int = 3) -> Array:
    return np.ascontiguousarray(rng.choice(_SYLLABLES, (rows, syllables))).view(
        f"U{2 * syllables}"
    )[:, 0]


def labels(rng: Generator, rows: int) -> Array:
    """All different."""
    if rows <= len(_COMMON) and rng.random() < 0.3:
        return rng.choice(_COMMON, rows, replace=False)
    own = words(rng, rows, 4)
    others = np.where(rng.random(rows) < pick(rng, (0, 0.5, 1)), " " + words(rng, rows, 2), "")
    return np.strings.capitalize(own + np.where(rng.random(rows) < 0.5, "n", "") + others)


def _codes(rng: Generator, rows: int) -> Array:
    length = max(pick(rng, (1, 2, 3, 3, 5)), int(np.log(3 * rows) / np.log(26)) + 1)
    numbers = rng.choice(26**length, rows, replace=False)
    letters = (numbers[:, None] // 26 ** np.arange(length) % 26 + ord("A")).astype(np.uint8)
    return letters.view(f"S{length}").ravel().astype(str)


def _serial(_: Generator, rows: int) -> Array:
    return np.arange(1, rows + 1)


def _gaps(rng: Generator, rows: int) -> Array:
    room = int(rows * pick(rng, (1.05, 1.3, 1.3, 2))) + 1
    return np.sort(rng.choice(room, rows, replace=False)) + 1


def _runs(rng: Generator, rows: int) -> Array:
    """A sequence that jumps now and then, as after an import or a purge."""
    jumps = (rng.random(rows) < 3 / (rows + 6)) * rng.lognormal(pick(rng, (2, 4, 8)), 1, rows)
    return (jumps.astype(int) + 1).cumsum() + pick(rng, (0, 0, int(rng.integers(30_000))))


def _offset(rng: Generator, rows: int) -> Array:
    start = pick(rng, (0, 0, 100, 101, 1000, 1001, 10_000, 50_001, int(rng.integers(2, 500_000))))
    return np.arange(rows) * pick(rng, (1, 1, 1, 1, 10)) + start


def _uuids(rng: Generator, rows: int) -> Array:
    return np.array([uuid.UUID(bytes=rng.bytes(16)).hex for _ in range(rows)])


def _seeded_uuids(rng: Generator, rows: int) -> Array:
    """The rows that came with the application have short ids."""
    seeded = min(pick(rng, (0, 0, 0, 1, 2, rows // 2)), rows)
    short = np.arange(seeded) + 100 * (np.arange(seeded) > 0 if seeded < 3 else 1)
    return np.append(short.astype(str), _uuids(rng, rows - seeded))


def _mnemonics(rng: Generator, rows: int) -> Array:
    """Words that someone chose, and numbers from a sequence for the rest."""
    keys = np.strings.upper(np.strings.replace(labels(rng, rows), " ", "_"))
    numbers = (np.arange(rows) + pick(rng, (1, 1000, 9000, 10_000))).astype(str)
    return np.where(rng.random(rows) < pick(rng, (0, 0, 0, 0.3, 1)), numbers, keys)


KEYS: dict[str, Maker] = {
    "serial": _serial,
    "gaps": _gaps,
    "runs": _runs,
    "offset": _offset,
    "round": lambda rng, rows: _gaps(rng, rows) * pick(rng, (5, 10, 100)) + pick(rng, (0, 1000)),
    "sparse": lambda rng, rows: rng.choice(900_000, rows, replace=False) + 100_000,
    "digits": lambda rng, rows: KEYS[pick(rng, ("serial", "offset", "runs", "round"))](
        rng, rows
    ).astype(str),
    "padded": lambda rng, rows: np.strings.zfill(_offset(rng, rows).astype(str), 10),
    "code": _codes,
    "numbered": lambda rng, rows: f"{_codes(rng, 1)[0]}-" + _offset(rng, rows).astype(str),
    "email": lambda rng, rows: words(rng, rows) + _serial(rng, rows).astype(str) + "@example.org",
    "uuid": _uuids,
    "seeded uuid": _seeded_uuids,
    "mnemonic": _mnemonics,
    "name": labels,
    "date": lambda rng, rows: np.datetime64("2020-01-01") + np.arange(rows),
}


def _between(low: int, *highs: int) -> Maker:
    return lambda rng, rows: rng.integers(low, pick(rng, highs) + 1, rows)


def _few_of(values: Sequence[object] | Array) -> Maker:
    """One value fills most rows, or all."""

    def make(rng: Generator, rows: int) -> Array:
        some = rng.choice(values, pick(rng, (1, 1, 2, 3, 5)))
        return some[(rng.geometric(0.6, rows) - 1).clip(max=len(some) - 1)]

    return make


def _cycle(rng: Generator, rows: int) -> Array:
    return np.arange(1, rows + 1) % pick(rng, (3, 5, 7, 9, 10, 50, 97)) + rng.integers(2)


def _ordinals(rng: Generator, rows: int) -> Array:
    """Counted through the table, or within groups of rows."""
    step, group = pick(rng, (1, 1, 1, 2, 10)), pick(rng, (rows, rows, 3, 8, 24))
    return (np.arange(rows) % group + pick(rng, (0, 1, 1))) * step


def _days(rng: Generator, rows: int) -> Array:
    return np.datetime64("2020-01-01") + rng.integers(0, rng.integers(100, 2000), rows)


def moments(rng: Generator, rows: int) -> Array:
    """Tables that were loaded together share some."""
    steps = rng.integers(0, pick(rng, (1, 3, 40, 10**6, 10**6)), rows)
    return np.datetime64("2021-03-04T10:20:30") + 61 * steps


def _counts(rng: Generator, rows: int) -> Array:
    return rng.geometric(rng.uniform(0.1, 0.9), rows) - rng.integers(2)


# Each with the names that it goes by. A * stands for the name of some table.
ATTRIBUTES: list[tuple[str, Maker]] = [
    ("quantity|items|pieces|seats|* quantity", _between(1, 4, 5, 9, 10, 12, 20, 50, 100)),
    ("quantity|visits|attempts|children|* count|number of *|max *", _counts),
    ("stock|points|balance|weight|* limit", _between(0, 100, 250, 500, 1000, 5000)),
    ("rating|stars|priority|grade|* level|strand|phase", _between(1, 2, 3, 5, 10)),
    ("quantity|floor|slot|bucket", _cycle),
    ("position|sort order|seq no|line no|rank|left|depth", _ordinals),
    ("age", _between(18, 65, 80, 90)),
    ("year|built", _between(1990, 2020, 2024)),
    ("month|hour|day of week", _between(1, 7, 12, 24)),
    ("active|is paid|hidden|allow *|show *|* enabled", _few_of((0, 0, 1))),
    ("active|is default|is *|processed|has *", _few_of(("Y", "N"))),
    ("version|precision|copies|factor|decimals|lead time|* days", _few_of((0, 1, 1, 1, 2, 3, 5))),
    ("timeout|size|threshold|rate|* size", _few_of((0, 1, 2, 4, 10, 12, 20, 30, 60, 100, 1000))),
    ("status|state|type|kind|mode|* type|* status", _between(1, 2, 3, 4, 6)),
    ("status|type|method|scope|* type", _few_of(_COMMON)),
    ("status|type|class|* rule", _few_of(tuple("ABCDEIMNOPRSX"))),
    ("postal code|external id|serial number", _between(10_000, 99_999, 9_999_999)),
    (
        "cents|views|seconds|start",
        lambda rng, n: rng.lognormal(rng.uniform(2, 9), 1, n).astype(int),
    ),
    ("capacity|budget|limit", lambda rng, n: rng.integers(1, 30, n) * pick(rng, (5, 10, 50))),
    ("price|amount|total|* price", lambda rng, rows: rng.uniform(1, 500, rows).round(2)),
    ("created|start date|due date|valid from", _days),
    ("last seen|processed at", moments),
    ("title|label|description|comment|value", labels),
    ("code|reference|slug|document no", lambda rng, n: KEYS[pick(rng, ("code", "digits"))](rng, n)),
    ("state|colour|channel", lambda rng, rows: rng.choice(words(rng, 4), rows)),
]


def references(rng: Generator, rows: int, busiest: Array, ways: Mapping[str, float]) -> Array:
    """The parent's row for each child row, in one of the ways that real data has.

    `busiest` orders the parent's rows. Most children that use only some use the same ones.
    """
    way, parents = pick(rng, ways), len(busiest)
    if rng.random() < 0.3:
        busiest = rng.permutation(parents)
    if way == "few":
        counts = (1, 1, 1, 2, 2, 3, 6) if ways is SLIGHT_USE else (1, 2, 4, 7, 11)
        among = busiest[: pick(rng, (3, 10, parents // 4 + 1, parents))]
        return rng.choice(rng.choice(among, pick(rng, counts)), rows)
    if way == "window":  # some days of a calendar, or the latest orders
        width = max(int(parents * rng.uniform(0.02, 0.5)), 1)
        return rng.integers(0, width, rows) + rng.integers(0, parents - width + 1)
    if way == "cycle":
        return np.arange(rows) * pick(rng, (1, 1, 7, 13)) % parents
    if way == "skewed":
        weights = 1 / np.arange(1, parents + 1) ** rng.uniform(0.5, 1.8)
        return rng.choice(busiest, rows, p=weights / weights.sum())
    used = max(int(parents * rng.uniform(0.1, 0.95)), 1)
    if way == "some":
        return rng.choice(busiest[:used], rows)
    return rng.integers(0, used if way == "early" else parents, rows)
