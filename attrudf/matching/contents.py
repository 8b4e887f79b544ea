"""What kind of thing each column's values are, and what kind its name asks for.

An empty column has only its name, which is set against the values of the other side.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import compress

import numpy as np

from attrudf.matching.names import Name, head_first
from attrudf.matching.traits import Traits
from attrudf.matching.value_features import least_and_most
from attrudf.models import Features
from attrudf.semantic_types import TYPES, types_of_names, types_of_values
from attrudf.signature import Array, Signature
from attrudf.words.vocabulary import cosines, vocabulary

CHANCE_SCALE = 255

# Types that may stand for each other, or be parts of each other.
_KINDRED = [
    "person_name first_name last_name username",
    "city region country street_address",
    "date birth_date year",
    "url file_path",
    "free_text markup",
    "latitude longitude",
]
_ARE_KINDRED = np.array(
    [
        [a == b or any({a, b} <= set(own.split()) for own in _KINDRED) for a in TYPES[1:]]
        for b in TYPES[1:]
    ],
    np.float32,
)
# Most columns have no semantic type. These words, and those near them, tell a column's role.
_ROLES = {
    "quantity": "amount count total sum quantity price cost fee rate ratio percent score weight"
    " height width length depth area volume size distance speed duration age balance revenue salary"
    " average mean minimum maximum density population capacity temperature high low tax discount",
    "identifier": "id key code number reference sku",
    "label": "name title label caption heading headline",
    "prose": "description note comment remark summary abstract detail text memo body bio message",
    "category": "type kind category class classification status state group level genre method"
    " mode format unit stage grade",
    "moment": "date time year at on since until deadline created updated modified expiry",
    "flag": "flag is has indicator active enabled verified opt consent",
}
_UNRELATED, _SYNONYMOUS = 0.35, 0.85  # cosines of two words
_DATE_TYPES = [TYPES.index(name) - 1 for name in ("date", "birth_date")]
_ROLE_OF_WORD = {word: i for i, words in enumerate(_ROLES.values()) for word in words.split()}


@dataclass(frozen=True, eq=False)
class TypeChances:
    """A row for each column, with the chance of each semantic type but `other`, in bytes."""

    scaled: Array

    @classmethod
    def of_values(cls, signatures: Sequence[Signature]) -> "TypeChances":
        is_filled = [signature.has_tallies for signature in signatures]
        return cls._of(is_filled, types_of_values(list(compress(signatures, is_filled))))

    @classmethod
    def of_names(cls, names: Sequence[Name]) -> "TypeChances":
        texts = [" ".join(name.legible_words) for name in names]
        tables = [" ".join(name.table_words) for name in compress(names, texts)]
        return cls._of(list(map(bool, texts)), types_of_names(list(filter(None, texts)), tables))

    @classmethod
    def _of(cls, is_known: list[bool], chances: Array) -> "TypeChances":
        scaled = np.zeros((len(is_known), len(TYPES) - 1), np.uint8)
        scaled[np.array(is_known, bool)] = chances[:, 1:] * CHANCE_SCALE
        return cls(scaled)

    @classmethod
    def join(cls, parts: Sequence["TypeChances"]) -> "TypeChances":
        return cls(np.concatenate([part.scaled for part in parts]))

    def __getitem__(self, chosen: Array) -> "TypeChances":
        return TypeChances(self.scaled[chosen])

    @cached_property
    def chances(self) -> Array:
        return self.scaled / np.float32(CHANCE_SCALE)

    @cached_property
    def typed(self) -> Array:
        """The chance of any type."""
        return self.chances.sum(axis=1)

    @cached_property
    def dates(self) -> Array:
        """The chance of dates, however they are kept."""
        return self.chances[:, _DATE_TYPES].sum(axis=1)

    def same(self, others: "TypeChances") -> Array:
        return self.chances @ others.chances.T

    def compared(self, others: "TypeChances") -> tuple[Array, Array, Array]:
        """For each pair, the chances of the same type, of kindred ones, and of any others."""
        same, kindred = self.same(others), self.chances @ _ARE_KINDRED @ others.chances.T
        return same, kindred - same, self.typed[:, None] * others.typed - kindred


def likeliest_types(some: TypeChances, others: TypeChances) -> Array:
    """For each pair, the place in `TYPES` of the type that either column most surely has."""
    is_surer = some.scaled.max(axis=1)[:, None] >= others.scaled.max(axis=1)
    return 1 + np.where(is_surer, some.scaled.argmax(axis=1)[:, None], others.scaled.argmax(axis=1))


def held_features(some: TypeChances, others: TypeChances) -> Features:
    """Of the types of both sides' values."""
    compared = zip(("same_type", "kindred_type", "other_type"), some.compared(others), strict=True)
    return dict(compared) | least_and_most("typed", some.typed[:, None], others.typed)


def asked_features(some: TypeChances, others: TypeChances) -> Features:
    """Of the types that both sides' names ask for."""
    return {f"asks_{name}": own for name, own in held_features(some, others).items()}


def answer_features(
    names: Sequence[Name], asked: TypeChances, held: TypeChances, traits: Traits
) -> Features:
    """How well each column's values, in `held` and `traits`, answer each of the names."""
    is_filled = traits.figures["count"] > 0
    is_named = np.array([bool(name.legible_words) for name in names], bool)
    same, kindred, other = asked.compared(held)
    features = {
        "holds_asked_type": same,
        "holds_kindred_type": kindred,
        "holds_other_type": other,
        "holds_no_type": asked.typed[:, None] * (1 - held.typed) * is_filled,
        "holds_unasked_type": ((1 - asked.typed) * is_named)[:, None] * held.typed,
    }
    for asks, (role, fit) in zip(
        roles_of(names).T, _fits_of_roles(traits, held).items(), strict=True
    ):
        asks = asks[:, None] * is_filled
        features |= {f"is_{role}": asks * fit, f"is_no_{role}": asks * (1 - fit)}
    return features


def role_features(some: Sequence[Name], others: Sequence[Name]) -> Features:
    """Whether two names ask for the same role."""
    own, other = roles_of(some), roles_of(others)
    same = own @ other.T
    return {"same_role": same, "other_role": np.outer(own.sum(axis=1), other.sum(axis=1)) - same}


def roles_of(names: Sequence[Name]) -> Array:
    """A row for each name, with how surely it asks for each role."""
    roles = np.zeros((len(names), len(_ROLES)), np.float32)
    if names:
        places, strengths = zip(*(_role(name.words) for name in names), strict=True)
        roles[np.arange(len(names)), places] = strengths
    return roles


@lru_cache(maxsize=1 << 16)
def _role(words: tuple[str, ...]) -> tuple[int, float]:
    """The place of the role that a name asks for, and how surely."""
    words = head_first(words)
    for word in (*(first for first in words[-1:] if first in ("is", "has")), *words):
        if word in _ROLE_OF_WORD:
            return _ROLE_OF_WORD[word], 1.0
    rows = [row for word in words if len(word) > 2 and (row := vocabulary().row_of(word)) >= 0]
    if not rows:
        return 0, 0.0
    (likeness,) = cosines(vocabulary().vectors[rows[:1]], _role_vectors())
    strength = (likeness.max() - _UNRELATED) / (_SYNONYMOUS - _UNRELATED)
    return list(_ROLE_OF_WORD.values())[likeness.argmax()], float(strength.clip(0, 1))


@cache
def _role_vectors() -> Array:
    return vocabulary().vectors[list(map(vocabulary().row_of, _ROLE_OF_WORD))]


def _fits_of_roles(traits: Traits, held: TypeChances) -> dict[str, Array]:
    """From 0 to 1, in the order of `_ROLES`."""
    figures = traits.figures
    words, texts = np.expm1(figures["word_count"]), figures["texts"]
    return {
        "quantity": (figures["numbers"] - figures["dates"]).clip(0),
        "identifier": (1 - figures["decimals"] - figures["dates"]).clip(0)
        * (1 - texts * (words - 1).clip(0, 1)),
        "label": texts * np.sqrt(figures["uniqueness"]) * (2 - words / 8).clip(0, 1),
        "prose": texts * (words / 8).clip(max=1),
        "category": (1 - figures["uniqueness"]) / (1 + figures["distinct"] / 50),
        "moment": np.maximum(
            figures["dates"], held.dates + held.chances[:, TYPES.index("year") - 1]
        ),
        "flag": (2 - figures["distinct"] / 2).clip(0, 1),
    }
