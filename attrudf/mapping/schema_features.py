"""What is compared of a source table and a target table, column by column.

A target is mostly empty, so its names, types and constraints are set against the source's values.
"""

import re
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from attrudf.data_types import is_integer_type
from attrudf.mapping import naming
from attrudf.mapping.conversions import promise
from attrudf.mapping.plan import is_required, own_key
from attrudf.matching.columns import Columns
from attrudf.matching.names import Phrases, are_synonyms, word_likeness
from attrudf.models import Features
from attrudf.signature import Array, Form, Kind
from attrudf.signature.patterns import FEATURE_NAMES
from attrudf.tables import Column, ColumnProfile, Table, TableProfile
from attrudf.words import name_words
from attrudf.words.relations import phrase_synonyms
from attrudf.words.vocabulary import cosines, vocabulary

Words = tuple[str, ...]

_SYNONYM = 0.9  # the likeness of two words of one group
_LIGHT = 0.3  # the weight of a word that says little
_LIGHT_WORDS = naming.ID_WORDS | {"at", "on", "to", "by", "date", "tbl", "table"}
_MOST_WORDS = 8
_NEARLY_ALL = 0.8
_ENDING = re.compile(
    r"(.{2,}?)(name|no|id|code|date|qty|ref|type|addr|address|descr?|amt|cost|price|num|flag|master)s?"
)
_CLOCK = re.compile(r"(?i)now\(|current_(date|time)")
_AT_SIGN, _SLASH = FEATURE_NAMES.index("@"), FEATURE_NAMES.index("/")


@lru_cache(maxsize=1 << 16)
def words_of(name: str) -> Words:
    """Its stem, with suppname as two words and reports_to as 'manager'."""
    words: list[str] = []
    for word in naming.stem(name)[-_MOST_WORDS:]:
        glued = None if word in vocabulary().ranks else _ENDING.fullmatch(word)
        for piece in name_words(" ".join(glued.groups())) if glued else (word,):
            words.append(piece)
            if phrase := phrase_synonyms().get(tuple(words[-2:])):
                words[-2:] = [phrase]
    return tuple(words)


class Side:
    """A table among the others of its schema."""

    def __init__(
        self,
        profile: TableProfile,
        parents: Mapping[str, Table],
        key: Column | None,
        common_words: frozenset[str],
    ) -> None:
        """`parents` is by column id. `common_words` are in the names of many of the tables."""
        self.profile, self.table, self.parents, self.key = profile, profile.table, parents, key
        self.columns = [own.column for own in profile.columns]
        self._common_words = common_words
        self.words = self._table_words(self.table)
        self.is_seeded = False  # it has rows, and a table that refers to it has none
        self.seeds: dict[str, Array] = {}  # by column id, the hashes of its parent's values

    def _table_words(self, table: Table) -> Words:
        words = words_of(table.name)
        return tuple(word for word in words if word not in self._common_words) or words

    @cached_property
    def phrases(self) -> Phrases:
        """Each column's name; then each with its table's and its parent's; then the table's."""
        names = [words_of(column.name) for column in self.columns]
        uses = Counter(word for name in names for word in set(name))

        def weight(word: str) -> float:
            is_table = any(len(word) > 2 and own.startswith(word) for own in self.words)
            is_light = is_table or word in _LIGHT_WORDS or len(word) == 1
            return (_LIGHT if is_light else 1) * (
                _LIGHT if uses[word] > 0.6 * len(names) > 2 else 1
            )

        parents = [self.parents.get(column.id) for column in self.columns]
        contexts = [
            name + (self._table_words(parent) if parent else self.words)
            for name, parent in zip(names, parents, strict=True)
        ]
        weights = [weight(word) for name in names + contexts for word in name]
        return Phrases([*names, *contexts, self.words], weights + [1.0] * len(self.words))

    @cached_property
    def matchable(self) -> Columns:
        return Columns.of(self.profile.columns)

    @cached_property
    def traits(self) -> dict[str, Array]:
        """A number for each column."""
        rows = [_declared(self, own.column) | _seen(own) for own in self.profile.columns]
        traits = {name: np.array([row[name] for row in rows], np.float32) for name in rows[0]}
        names = np.flatnonzero(traits["words"] * traits["varied"] * (1 - traits["key"]))
        traits["first_name"] = np.isin(np.arange(len(rows)), names[:1]).astype(np.float32)
        return traits | {"place": np.linspace(0, 1, len(rows), dtype=np.float32)}

    @cached_property
    def hashes(self) -> list[Array]:
        sketches = (own.signature.values for own in self.profile.columns)
        return [sketch.by_meaning()[0] if len(sketch.keys) else sketch.keys for sketch in sketches]


def _declared(side: Side, column: Column) -> dict[str, float]:
    words, unit = words_of(column.name), naming.stated_unit(column)
    sense = naming.sense(column.name)
    return {
        "key": column == side.key,
        "refers": column.id in side.parents,
        "declared_unique": (column.id,) in side.table.keys,
        "required": is_required(column),
        "not_null": not column.is_nullable,
        "has_default": column.has_default and column != side.key,
        "clock_default": bool(_CLOCK.search(column.default)),
        "boolean": column.kind == Kind.BOOLEAN,
        "number": column.kind == Kind.NUMBER,
        "integer": is_integer_type(column.data_type),
        "date": column.kind == Kind.DATE,
        "text": column.kind == Kind.TEXT,
        "labels": len(column.labels),
        "max_length": column.max_length or np.inf,
        "unit": bool(unit and unit.is_plain),
        "legacy": naming.is_for_legacy_key(column),
        "says_id": bool(words) and words[-1] in naming.ID_WORDS,
        "says_name": words in (("name",), ("title",), ("label",)) or words == (*side.words, "name"),
        "says_email": promise(column) in ("email", "mail"),
        "says_phone": promise(column) in ("phone", "fax"),
        "says_link": bool({"link", "website", "homepage", "path", "image"} & set(words)),
        "date_part": naming.date_part(column.name) is not None,
        "topic": zlib.crc32(" ".join(sorted(sense.topic)).encode()) >> 8,  # fits a float32
        "positive": sense.is_positive,
        "digit": next((int(word[:6]) for word in words if word.isdigit()), 0),
    }


def _seen(own: ColumnProfile) -> dict[str, float]:
    signature = own.signature
    forms, characters = signature.shares("forms"), signature.shares("features")
    filled = max(1 - forms[Form.BLANK], 1e-6)
    distinct = signature.distinct_count()
    is_small = (
        signature.numbers.total and signature.numbers.maximum <= 1 and forms[Form.INTEGER] == 1
    )
    is_flag = is_small or (signature.longest <= 3 and forms[Form.TEXT] > 0)
    return {
        "filled": signature.count > 0 and filled > 1e-3,
        "nulls": signature.nulls > 0,
        "distinct": distinct,
        "varied": distinct > _NEARLY_ALL * signature.rows,
        "unique": signature.looks_unique,
        "flags": own.column.kind == Kind.BOOLEAN or bool(is_flag and distinct <= 2),
        "numbers": (forms[Form.INTEGER] + forms[Form.DECIMAL]) / filled,
        "fractions": forms[Form.DECIMAL] > 0,
        "dates": own.column.kind == Kind.DATE or forms[Form.DATE] / filled,
        "words": forms[Form.TEXT] / filled > 0.7,
        "emails": characters[_AT_SIGN] / filled,
        "slashes": characters[_SLASH] / filled,
        "longest": signature.longest,
    }


def _likenesses(some: Phrases, others: Phrases) -> dict[str, Array]:
    spelt, meant = word_likeness(some, others)
    known = np.maximum(spelt, are_synonyms(some, others) * np.float32(_SYNONYM))
    return {"spelt": spelt, "synonym": known, "meant": np.maximum(known, meant)}


def name_features(source: Side, target: Side) -> tuple[Features, Features]:
    """Of each pair of columns, and of the two tables."""
    some, others, n, m = source.phrases, target.phrases, len(source.columns), len(target.columns)
    meanings = cosines(some.meanings, others.meanings)
    columns: Features = {"meaning": meanings[:n, :m], "wider_meaning": meanings[n:-1, m:-1]}
    tables: Features = {"name_meaning": meanings[-1, -1]}
    for name, likeness in _likenesses(some, others).items():
        there, here = some.found_in(others, likeness), others.found_in(some, likeness.T).T
        plain, wider = (there[:n, :m], here[:n, :m]), (there[:n, m:-1], here[n:-1, :m])
        columns |= {
            f"{name}_least": np.minimum(*plain),
            f"{name}_most": np.maximum(*plain),
            f"{name}_wider_least": np.minimum(*wider),
            f"{name}_wider_most": np.maximum(*wider),
            f"{name}_last": likeness[np.ix_(some.last[:n], others.last[:m])],
        }
        tables[f"name_{name}_least"] = np.minimum(there[-1, -1], here[-1, -1])
        tables[f"name_{name}_most"] = np.maximum(there[-1, -1], here[-1, -1])
    return columns, tables


def column_features(source: Side, target: Side, names: Features) -> Features:
    s = {name: trait[:, None] for name, trait in source.traits.items()}
    t = target.traits
    plain = 1 - t["refers"]  # the type of a reference is that of its parent's key
    fits = s["filled"] * plain
    return names | {
        "opposites": (s["topic"] == t["topic"]) * (s["positive"] != t["positive"]),
        "other_digits": np.maximum(s["digit"], 1) != np.maximum(t["digit"], 1),
        "place_gap": np.abs(s["place"] - t["place"]),
        "flag_fits": t["boolean"] * s["flags"],
        "no_flag": t["boolean"] * (1 - s["flags"]) * s["filled"],
        "flag_elsewhere": (1 - t["boolean"]) * s["flags"] * (s["distinct"] > 1),
        "date_fits": t["date"] * s["dates"],
        "no_date": t["date"] * (1 - s["dates"]) * s["filled"],
        "date_elsewhere": (1 - t["date"]) * (1 - t["date_part"]) * s["dates"],
        "no_number": t["number"] * fits * (1 - s["numbers"]) * (1 - s["flags"]),
        "fractions_lost": t["integer"] * (1 - t["unit"]) * s["fractions"],
        "fractions_fit": t["number"] * np.maximum(1 - t["integer"], t["unit"]) * s["fractions"],
        "number_into_text": t["text"]
        * plain
        * s["number"]
        * (t["labels"] == 0)
        * (1 - t["legacy"]),
        "too_long": (s["longest"] > t["max_length"]) * plain * (t["labels"] == 0),
        "labels_fit": (t["labels"] > 0) * (s["distinct"] <= t["labels"] + 1) * (s["distinct"] > 1),
        "too_many_labels": (t["labels"] > 0) * (s["distinct"] > t["labels"] + 1),
        "email_fits": t["says_email"] * s["emails"],
        "email_differs": np.abs(t["says_email"] - s["emails"]) * s["filled"],
        "no_phone": t["says_phone"] * s["words"] * (1 - s["says_phone"]),
        "link_fits": t["says_link"] * s["slashes"] * (1 - s["dates"]),
        "name_fits": t["says_name"] * s["first_name"],
        "both_keys": s["key"] * t["key"],
        "no_key": (1 - s["key"]) * t["key"],
        "key_elsewhere": s["key"] * (1 - t["key"]) * (1 - t["declared_unique"]) * (1 - t["legacy"]),
        "legacy_fits": s["key"] * t["legacy"],
        "unique_fits": t["declared_unique"] * s["unique"] * (1 - t["key"]),
        "repeats": t["declared_unique"] * (1 - s["unique"]) * s["filled"],
        "both_refer": s["refers"] * t["refers"],
        "only_source_refers": s["refers"] * plain,
        "only_target_refers": (1 - s["refers"]) * (1 - s["key"]) * t["refers"],
        "both_say_id": s["says_id"] * t["says_id"],
        "seeded": _share_in_seeds(source, target),
        "nulls_refused": s["nulls"] * t["not_null"],
        "required": t["required"],
        "has_default": t["has_default"],
        "clock_default": t["clock_default"],
        "empty": 1 - s["filled"],
    }


def is_looked_up(target: Side, sources: Sequence[Side]) -> bool:
    """Whether it is seeded, and has nearly all the names or codes in some source column."""
    if not target.is_seeded:
        return False
    seeds = np.concatenate(target.hashes)
    return any(
        len(own) > 1 and is_words and np.isin(own, seeds).mean() >= _NEARLY_ALL
        for source in sources
        for own, is_words in zip(source.hashes, source.traits["words"], strict=True)
    )


def _share_in_seeds(source: Side, target: Side) -> Array:
    """How much of each text column is among the rows of the table that each target refers to."""
    shares = np.zeros((len(source.columns), len(target.columns)), np.float32)
    for place, column in enumerate(target.columns):
        if (seeds := target.seeds.get(column.id)) is not None:
            shares[:, place] = [
                np.isin(own, seeds).mean() if len(own) else 0 for own in source.hashes
            ]
    return shares * source.traits["words"][:, None]


def sides(
    profiles: Sequence[TableProfile], parents: Mapping[tuple[str, str], tuple[Table, Column]]
) -> list[Side]:
    """`parents` has what each column refers to, by the ids of its table and itself."""
    uses = Counter(words[0] for p in profiles if len(words := words_of(p.table.name)) > 1)
    common = frozenset(word for word, n in uses.items() if n > max(0.4 * len(profiles), 2))
    keys = {table.id: column.id for table, column in parents.values()}
    found = {}
    for profile in profiles:
        table = profile.table
        own = {
            c.id: parents[table.id, c.id][0] for c in table.columns if (table.id, c.id) in parents
        }
        key = next((c for c in table.columns if c.id == keys.get(table.id)), own_key(table))
        first = profile.columns[0]
        if not (key or table.keys) and first.signature.looks_unique and first.column.id not in own:
            key = first.column if naming.ID_WORDS & set(words_of(first.column.name)) else None
        found[table.id] = Side(profile, own, key, common)
    for side in found.values():
        for column_id, parent in side.parents.items():
            if parent.id in found and found[parent.id].profile.row_count:
                side.seeds[column_id] = np.concatenate(found[parent.id].hashes)
                found[parent.id].is_seeded |= not side.profile.row_count
    return list(found.values())
