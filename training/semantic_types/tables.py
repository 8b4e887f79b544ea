"""Generated tables whose columns have known types, and names as people give them."""

import re
from dataclasses import replace
from functools import cache

import numpy as np

from attrudf.semantic_types.built_in import OTHER, TYPES
from attrudf.semantic_types.name_features import sections
from attrudf.signature import Kind, Texts
from training.semantic_types import sources, words
from training.semantic_types.sources import without_accents
from training.semantic_types.values import Dice, Draw, draw_of, random_key
from training.tables import RawColumn, RawTable

# Columns that stand side by side, each with its chance.
_GROUPS = {
    "name": {"first_name": 0.95, "last_name": 0.95},
    "full name": {"person_name": 1},
    "life": {"gender": 0.6, "birth_date": 0.65, "national_id": 0.4},
    "contact": {"email": 0.7, "phone": 0.7, "phone ": 0.25},
    "login": {"username": 0.85, "password": 0.7, "email": 0.3, "ip_address": 0.2},
    "payment": {"card_number": 0.6, "bank_account": 0.6, "currency": 0.2},
    "address": {
        "street_address": 0.8, "city": 0.85, "region": 0.6, "postal_code": 0.8, "country": 0.6,
    },
    "place": {"city": 0.5, "region": 0.4, "country": 0.5},
    "point": {"latitude": 1, "longitude": 1, "time_zone": 0.2},
    "company": {"organization": 1, "url": 0.25},
    "job": {"job_title": 0.9, "organization": 0.3},
    "settings": {"language": 0.5, "currency": 0.5, "time_zone": 0.3},
    "content": {"free_text": 0.6, "url": 0.3, "file_path": 0.3, "markup": 0.3, "color": 0.3},
    "audit": {"flag": 0.5, "flag ": 0.25, "date": 0.8, "date ": 0.4, "year": 0.15, "uuid": 0.2},
}  # fmt: skip
# The names of tables, and the groups that such tables may have.
_SUBJECTS = {
    "customer employee user person patient student member contact staff author kunde client": (
        "name", "life", "contact", "login", "job", "address", "payment", "settings", "audit",
    ),
    "customer employee player people account driver lead mitarbeiter cliente": (
        "full name", "life", "job", "address", "contact", "login", "payment", "audit",
    ),
    "supplier vendor company store office site": (
        "company", "full name", "address", "contact", "point", "payment", "audit",
    ),
    "location station airport stop event sensor": ("place", "point", "settings", "audit"),
    "product item order invoice log film data ticket": ("content", "settings", "audit"),
    "product fact line stock result measure sheet": ("audit",),
}  # fmt: skip
_BY_TABLE_NAME = (  # the types of a column that is just called name or code
    "country", "city", "region", "currency", "language", "color", "job_title", "organization",
    "person_name", "time_zone", "file_path",
)  # fmt: skip
_QUALIFIERS = """
    customer user billing shipping ship home work primary contact employee default owner source
    target last original current preferred main bill office business cust emp from to new page
""".split()  # noqa: SIM905
# How often a type's column has no cue in its name, and how often a weak one.
_VAGUENESS = {
    "flag": (0.4, 0.2), "date": (0.1, 0.3), "person_name": (0.12, 0.55), "year": (0.1, 0.1),
    "organization": (0.12, 0.35), "free_text": (0.12, 0.3), "markup": (0.35, 0.5),
    "uuid": (0.5, 0.05), "region": (0.05, 0.55), "street_address": (0.04, 0.4),
    "job_title": (0.05, 0.4), "username": (0.06, 0.35), "file_path": (0.1, 0.45),
    "url": (0.15, 0.3), "bank_account": (0.04, 0.3), "time_of_day": (0.15, 0.7),
}  # fmt: skip
_USUAL_VAGUENESS = 0.05, 0.12
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?(e[-+]\d+)?|NaN|Infinity")
_KINDS = {
    Kind.NUMBER: _NUMBER,
    Kind.DATE: re.compile(r"\d{4}-\d\d-\d\d( [\d:.]+)?"),
    Kind.TIME: re.compile(r"\d\d:\d\d:\d\d"),
    Kind.BOOLEAN: re.compile("true|false"),
    Kind.BINARY: re.compile(r"\\x\w*"),
    Kind.INTERVAL: re.compile(r"\d+ days?( [\d:]+)?"),
    Kind.NESTED: re.compile(r'\[("\w+"(, )?)*\]'),
}
_MOST_DRAWS = 700


def generated_table(seed: int) -> RawTable:
    d = Dice(seed)
    d.locale = sources.some_locale(d)
    table_names, groups = d.choice(list(_SUBJECTS.items()))
    table_name = d.choice(table_names.split())
    chosen = [own for own in groups if d.chance(0.55)]
    if d.chance(0.3):
        d.shuffle(chosen)
    blocks = [
        [t.strip() for t, chance in _GROUPS[own].items() if d.chance(chance)] for own in chosen
    ]
    blocks = [d.sample(own, len(own)) if d.chance(0.25) else own for own in blocks]
    for block in blocks:
        if d.chance(0.35):
            block.insert(d.randint(0, len(block)), OTHER)
    extras = [[OTHER] * d.one(1, 1, 2, 3) for _ in range(d.randint(1, 3 + 6 // len(groups)))]
    for block in extras + [[d.choice(TYPES)] for _ in range(d.one(0, 2, 4, 6))]:
        blocks.insert(d.randint(0, len(blocks)), block)
    types = [OTHER] * d.chance(0.7) + [own for block in blocks for own in block]
    if d.chance(0.1):
        d.shuffle(types)
    names = [column_name(own, d) for own in types]
    if d.chance(0.2):  # a list of countries, say
        own = d.choice((*_BY_TABLE_NAME, *[OTHER] * 4))
        table_name = _cue(d, "thing" if own == OTHER else own, is_weak=own == "person_name")
        if own in ("region", "organization") and d.chance(0.4):
            table_name = _cue(d, own, is_weak=True)
        types = [OTHER, own, *types[: d.randrange(6)]]
        names = [d.one("id", f"{table_name}_id"), _cue(d, d.one("name", "name", "code")), *names]
    rows = d.one(int(2 ** d.uniform(0, 5)), int(2 ** d.uniform(3, 8)), int(2 ** d.uniform(6, 13.3)))
    style = _style(d, table_name)
    keys = random_key(d) if d.chance(0.08) else None  # in place of the usual integers
    draws = [keys if keys and own == OTHER and d.chance(0.7) else draw_of(own, d) for own in types]
    columns = [
        RawColumn(style(name), column_of(draw, rows, d), semantic_type=own)
        for own, name, draw in zip(types, names, draws, strict=False)
    ]
    return RawTable(table_name + d.one("", "s"), columns)


def _cue(d: Dice, section: str, *, is_weak: bool = False) -> str:
    own = sections()[section]
    cues = (own.weak if is_weak else own.strong) or own.strong
    return cues[int(len(cues) * d.random() ** 2.5)]


@cache
def _plain_words() -> list[str]:
    cues = {cue for own in sections().values() for cue in own.strong}
    return [word for word in sources.english_words(6000) if word not in cues]


def column_name(semantic_type: str, d: Dice) -> str:
    word = d.choice(_plain_words())
    vague = d.one(word, f"{word}_{d.choice(_plain_words())}", d.letters(d.randint(2, 6)).lower())
    if d.chance(0.25 if semantic_type in (OTHER, "flag") else 0.1):
        # A long name has cues by chance: auto_order_cc_try_later.
        section = d.one(d.choice(TYPES[1:]), d.one("thing", "category", "measure"))
        vague = f"{vague}_{_cue(d, section, is_weak=d.chance(0.6))}_{d.choice(_plain_words())}"
    if semantic_type == OTHER:
        return _name_of_other(d, word, vague)
    none, weak = _VAGUENESS.get(semantic_type, _USUAL_VAGUENESS)
    if d.chance(none):
        if semantic_type == "uuid":
            return d.one("id", f"{word}_id", f"{_cue(d, d.choice(TYPES[1:]), is_weak=True)}_id")
        if semantic_type == "flag" and d.chance(0.2):
            return f"{word}_{_cue(d, d.one('thing', 'category'))}"
        if semantic_type in ("flag", "date") and d.chance(0.25):  # email_verified
            return f"{_cue(d, d.choice(TYPES[1:]))}_{word}"
        return d.one(vague, vague, vague, f"{word}_name", "name", "value")
    name = _cue(d, semantic_type, is_weak=d.chance(weak / (1 - none)))
    if name in ("is", "has", "can", "allow", "use", "show"):
        return f"{name}_{d.one(word, word, _cue(d, d.choice(TYPES[1:])))}"
    if name in ("at", "on") or d.chance(0.35):
        is_general = semantic_type in ("flag", "date")
        about = _cue(d, d.choice(TYPES[1:])) if is_general and d.chance(0.3) else word
        name = f"{d.one(d.choice(_QUALIFIERS), about, _cue(d, 'thing'))}_{name}"
    if semantic_type in ("country", "region", "currency", "language", "color"):
        endings = "name", "name", "code", "code", "iso", "id"
    elif semantic_type in ("phone", "national_id", "card_number", "bank_account", "barcode"):
        endings = "number", "no", "1", "2", "code"
    else:
        endings = "name", "1", "2", "text", "value", "label"
    if d.chance(0.25):
        return f"{name}_{d.one(d.choice(endings), d.choice(endings), d.choice(_QUALIFIERS), word)}"
    return name


def _name_of_other(d: Dice, word: str, vague: str) -> str:
    some_type = d.choice(TYPES[1:])
    strong, weak = _cue(d, some_type), _cue(d, some_type, is_weak=True)
    ending = _cue(d, d.one("key", "key", "measure", "measure", "category"))
    thing, suffix = _cue(d, "thing"), _cue(d, d.one("name", "code", "number"))
    choices = {
        vague: 22, ending: 10, f"{word}_{ending}": 14, f"{thing}_{ending}": 12, thing: 5,
        f"{thing}_{suffix}": 8, f"{word}_{suffix}": 5, suffix: 5, f"{ending}_{word}": 3,
        f"{strong}_{ending}": 7, f"{weak}_{ending}": 7, f"{strong}_{word}": 2, f"{weak}_{word}": 3,
        f"{ending}_{d.one(strong, weak)}": 1, f"{vague}_{weak}": 9, weak: 3, strong: 0.2,
        f"{weak}_{d.one('number', 'no', 'code')}": 2, "description": 0.5,
    }  # fmt: skip
    return d.choices(list(choices), list(choices.values()))[0]


def _style(d: Dice, table_name: str):
    """How one table writes its columns' names."""
    prefix = d.one(*[""] * 10, table_name[0] + "_", table_name[:3] + "_", table_name + "_")
    write = d.one(
        *[str] * 5,
        str.upper,
        lambda name: name.replace("_", ""),
        lambda name: name.title().replace("_", ""),
        lambda name: name.title().replace("_", " "),
        lambda name: name[0] + name.title().replace("_", "")[1:],
    )
    return lambda name: write(prefix + name)


def column_of(draw: Draw, rows: int, d: Dice) -> Texts:
    """Values as real columns have them: repeated, respelt, missing, and a few of them junk."""
    draws = min(rows, _MOST_DRAWS if d.chance(0.15) else 150)
    repeats = np.ones(draws, int)
    if d.chance(0.3):  # a few values fill the column
        draws = max(int(draws ** d.random()), 1)
        weights = np.arange(1, draws + 1) ** -d.one(0.0, 1.0, 1.5)
        repeats = (weights / weights.sum() * rows).astype(int).clip(1)
    values = [draw() for _ in range(draws)]
    kind = next((k for k, own in _KINDS.items() if all(map(own.fullmatch, values))), Kind.TEXT)
    if kind == Kind.TEXT and all(map(str.isdecimal, values)) and d.chance(0.25):
        kind, values = Kind.NUMBER, [str(int(value)) for value in values]  # it has lost its zeros
    if kind == Kind.TEXT or d.chance(0.2):
        kind, values = Kind.TEXT, _untidy(values, d)
    return replace(Texts.of(values, kind), repeats=repeats)


def _untidy(values: list[str], d: Dice) -> list[str]:
    width = max(map(len, values)) + d.randrange(10)
    changes = {
        str.upper: 0.1,
        str.lower: 0.07,
        without_accents: 0.1,
        lambda value: value.ljust(width): 0.04,
        lambda value: d.one(str, str, str.upper, str.lower, " {}".format, "{} ".format)(
            value
        ): 0.05,
    }
    for change, chance in changes.items():
        if d.chance(chance):
            values = list(map(change, values))
    if d.chance(0.01):
        return [d.choice(words.MISSING)] * len(values)
    if d.chance(0.15):
        marker, share = d.one("", d.choice(words.MISSING)), d.one(0.02, 0.1, 0.3, 0.7)
        values[1:] = [marker if d.chance(share) else value for value in values[1:]]
    if d.chance(0.12):
        junk = d.mixed([d.among(["test", "xxx", "0", "asdf", "see notes"]), draw_of(OTHER, d)])
        share = d.one(0.01, 0.03, 0.1)
        values[1:] = [junk() if d.chance(share) else value for value in values[1:]]
    return values
