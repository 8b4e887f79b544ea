"""Makes a column look as another system might keep it."""

import re
import string
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from random import Random

from attrudf.signature import Kind
from attrudf.words import name_words
from training.tables import RawColumn
from training.values import common_word, related_words

Respelling = Callable[[str], str]

_NAME_CHANGES = {
    "shorten": 2.5,
    "drop": 3,
    "qualify": 2,
    "add": 4,
    "related": 3,
    "reverse": 0.7,
    "initials": 0.4,
    "unrelated": 1,
}
_QUALIFIERS = ["name", "code", "value", "label", "text", "type", "total", "main", "info", "item"]
_DATE_FORMATS = ["%d/%m/%Y", "%m/%d/%y", "%d-%b-%y", "%B %d, %Y", "%Y", "%Y%m%d", "%Y-%m", "%b %Y"]
_NUMBER_FORMATS = [
    "{:,.2f}", "${:,.2f}", "{:.1f}", "{:.0f}", "{:,.0f}", "{:06.0f}", "{:g} %", "{:g} kg",
    "about {:g}", "{:g} (est.)", "#{:g}", "{:,.0f} m", "{:g}元", "{:g}",
]  # fmt: skip
_UNITS = [0.001, 0.01, 100, 1000, 1e-6, 2.54, 0.3048, 1.609]
_FILLINGS = ["n/a", "unknown", "-", "", "none", "0", "Not Reported"]


def weighted_choice(rng: Random, **weights: float) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def _random_word(rng: Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9)))


def shortened(word: str, rng: Random) -> str:
    if len(word) < 5:
        return word
    consonants = word[0] + re.sub("[aeiou]", "", word[1:])
    return rng.choice([word[: rng.randint(3, 5)], consonants, consonants[:4], word])


def disguise_name(raw: RawColumn, table: str, rng: Random) -> str:
    if raw.synonyms and rng.random() < 0.6:
        return rng.choice(raw.synonyms)
    words = list(name_words(raw.name)) or [raw.name]
    for _ in range(rng.choice([1, 1, 2, 3])):
        place = rng.randrange(len(words))
        match weighted_choice(rng, **_NAME_CHANGES):
            case "shorten":
                words = [shortened(word, rng) for word in words]
            case "drop" if len(words) > 1:
                del words[rng.choice([0, place])]
            case "drop" | "qualify":
                words.insert(rng.choice([0, len(words)]), rng.choice(_QUALIFIERS))
            case "add":
                added = [*name_words(table), common_word(rng), common_word(rng)]
                words.insert(rng.choice([0, 0, len(words)]), rng.choice(added))
            case "related":
                words[place] = rng.choice(related_words(words[place])[: rng.choice([6, 24])])
            case "reverse":
                words.reverse()
            case "initials" if len(words) > 1:
                words = ["".join(word[0] for word in words)]
            case "unrelated":
                words = [common_word(rng) for _ in range(rng.randint(1, 2))]
    return rng.choices(["_", ""], [6, 1])[0].join(words)


def _respell_number(rng: Random) -> Respelling:
    layout = rng.choice(_NUMBER_FORMATS)
    unit = rng.choice(_UNITS) if rng.random() < 0.12 else rng.choice([1, 1, 1, 1, 1.05, 0.7])
    return lambda value: layout.format(float(value) * unit)


def _respell_date(rng: Random) -> Respelling:
    layout = rng.choice(_DATE_FORMATS)
    return lambda value: date.fromisoformat(value[:10]).strftime(layout)


def _respell_text(rng: Random) -> Respelling:
    word, length = common_word(rng), rng.choice([1, 3, 8, 20])
    return rng.choice(
        [
            str.upper,
            str.lower,
            str.lower,
            str.title,
            lambda value: value[:length],
            lambda value: value.ljust(30),
            lambda value: value.replace(" ", "_"),
            lambda value: re.sub(r"\W", "", value),
            lambda value: ", ".join(value.rsplit(" ", 1)[::-1]),
            lambda value: f"{value} {word}",
            lambda value: f"{word}: {value}",
            lambda value: f"{value} ({common_word(rng)})",
            lambda value: f"{value}, {common_word(rng).title()} {rng.randrange(2000)}",
            lambda value: " ".join(value.split()[:2]),
        ]
    )


def with_gaps(raw: RawColumn, rng: Random) -> RawColumn:
    """Some of the values are NULL or, less often, a default."""
    values, share = raw.texts.to_list(), rng.choice([0.02, 0.1, 0.3, 0.6, 0.9])
    defaults = {Kind.NUMBER: ["0", "-1"], Kind.DATE: ["1900-01-01", "9999-12-31"]}
    gap = rng.choice([None] * 6 + defaults.get(raw.texts.kind, []) + values[:1])
    return raw.holding([gap if rng.random() < share else value for value in values])


def disguise_values(raw: RawColumn, rng: Random) -> RawColumn:
    values = raw.texts.canonical().to_list()
    choice = rng.random()
    if choice < 0.05:
        return with_gaps(raw, rng)
    if choice < 0.15:
        filling, share = rng.choice(_FILLINGS), rng.random() * 0.7
        values = [filling if rng.random() < share else value for value in values]
    elif choice < 0.25:  # only the type changes
        pass
    elif choice < 0.32:  # a stray header or note
        values = [raw.name, *values[1:]]
    elif choice < 0.38:  # several values in one field
        joint, others = rng.choice([", ", ";", " / "]), list(filter(None, values))
        values = [v and joint.join([v, *rng.choices(others, k=rng.randrange(3))]) for v in values]
    else:
        respellers = {Kind.NUMBER: _respell_number, Kind.DATE: _respell_date}
        respell = respellers.get(raw.texts.kind, _respell_text)(rng)
        try:
            spelt = {value: respell(value) for value in dict.fromkeys(values) if value}
        except ValueError:  # such as the date 'infinity'
            return raw
        values = [spelt.get(value or "") for value in values]
    return raw.holding_text(values)


def drifted(one: RawColumn, other: RawColumn, rng: Random) -> tuple[RawColumn, RawColumn]:
    """Two parts of a column, as if from two populations: few values are on both sides."""
    sides = one.texts.to_list(), other.texts.to_list()
    distinct = sorted({value for values in sides for value in values if value})
    if len(distinct) < 6:
        return one, other
    if one.texts.kind != Kind.NUMBER and rng.random() < 0.6:
        rng.shuffle(distinct)
    elif one.texts.kind == Kind.NUMBER:
        distinct.sort(key=float)
    blur = rng.choice([0.1, 0.5, 1])
    lean = {value: i / len(distinct) + rng.gauss(0, blur) for i, value in enumerate(distinct)}
    parts = []
    for raw, values, is_low in zip((one, other), sides, (True, False), strict=True):
        kept = [v for v in values if not v or (lean[v] < 0.5) == is_low or rng.random() < 0.03]
        values = kept if any(kept) else values
        parts.append(raw.holding(values))
    return parts[0], parts[1]


def with_declared_length(raw: RawColumn, rng: Random) -> RawColumn:
    if raw.texts.kind != Kind.TEXT:
        return raw
    longest = int(raw.texts.lengths.max(initial=1))
    roomy = [n for n in (5, 10, 20, 30, 50, 100, 255, 4000) if n >= longest * 0.9]
    return replace(raw, max_length=rng.choice([max(longest, 1), *roomy[:3], 255]))


def as_labels(raw: RawColumn, rng: Random) -> RawColumn:
    """Only the values that are allowed, each once, as in a data dictionary."""
    labels = list(dict.fromkeys(filter(None, raw.texts.to_list())))
    is_list = raw.texts.kind == Kind.TEXT and 2 * len(labels) < len(raw.texts)
    labels = rng.sample(labels, max(len(labels) - rng.randint(0, 1), min(len(labels), 2)))
    if not (is_list and labels):
        return raw.holding([])
    # A standard allows far more than any one table uses.
    near = [
        word for label in labels[:5] for own in name_words(label) for word in related_words(own)
    ]
    case = str.title if labels[0].istitle() else str.lower
    for _ in range(rng.choice([0, 0, 2, 8, 30, 150])):
        words = rng.choices(near or [common_word(rng)], k=len(rng.choice(labels).split()))
        labels.append(case(" ".join(words)))
    return raw.holding(list(dict.fromkeys(labels + rng.sample(_FILLINGS, rng.randint(0, 3)))))


def cryptic_name(rng: Random) -> str:
    """One that says nothing of the column, or the wrong thing."""
    word = common_word(rng)
    return rng.choice([_random_word(rng), _random_word(rng)[:3], word, shortened(word, rng), "c1"])
