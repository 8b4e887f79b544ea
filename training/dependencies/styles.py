"""The habits of a made-up database: how it names things, what its keys are, how full it is."""

from dataclasses import dataclass

from numpy.random import Generator

from training.dependencies.made_columns import pick

_ANY_KEY = {"serial": 45, "gaps": 8, "offset": 12, "sparse": 5, "code": 12, "numbered": 5}
_ANY_KEY |= {"email": 2, "uuid": 4, "name": 4, "digits": 3, "round": 2}
_USED_SERIALS = {"serial": 60, "gaps": 22, "runs": 18}


@dataclass
class Style:
    """A number is the chance of something, for each table or column."""

    keys: dict[str, float]  # kinds of `made_columns.KEYS`, with weights
    key_names: tuple[str, ...] = ("id", "thing id")
    suffixes: tuple[str, ...] = ("id",)
    spelling: str = "snake"  # or camel, glued, short
    is_plural: bool = False
    modules: str = ""  # 'apps' as in shop_orderline; 'short' as in m_product and m_product_id
    table_words: tuple[str, ...] = ("",)  # such as master
    has_column_prefixes: bool = False
    synonyms: float = 0.05  # columns call a table by another word than its name
    is_coded: bool = False  # tables have codes for names, and columns a jargon of their own
    vagueness: float = 0.1  # a reference does not name its parent
    is_application: bool = False  # many lookup tables, and wide tables with little data
    is_warehouse: bool = False
    standard_columns: tuple[str, ...] = ()  # in nearly every table
    standard_place: int = -1  # where those stand; 0 is before the key
    junction_ids: float = 0.1  # junction and detail tables have a surrogate key
    composite: float = 0.1  # a table is numbered within another
    is_scoped: bool = False  # every key starts with who issued it
    polymorphic: float = 0.0
    inherited: float = 0.04  # a row repeats a reference of its parent's
    has_references_last: bool = False
    dirt: float = 0.0


def _textbook(rng: Generator) -> Style:
    is_natural = rng.random() < 0.14
    return Style(
        keys={"name": 6, "code": 3} if is_natural else pick(rng, ({"serial": 1}, _ANY_KEY)),
        key_names=pick(rng, (("id",), ("thing id",), ("thing id",), ("id", "thing id"))),
        suffixes=("",)
        if is_natural
        else pick(rng, (("id",), ("id",), ("id", "number", "code", ""))),
        spelling=pick(rng, ("snake", "snake", "snake", "camel", "glued", "short")),
        is_plural=rng.random() < 0.5,
        has_column_prefixes=rng.random() < 0.1,
        vagueness=pick(rng, (0.02, 0.05, 0.15, 0.4)),
        composite=0.35 if is_natural else 0.1,
    )


def _warehouse(rng: Generator) -> Style:
    return Style(
        keys={"serial": 8, "offset": 1, "runs": 1},
        key_names=("thing id",),
        suffixes=(pick(rng, ("key", "sk", "id")),),
        spelling=pick(rng, ("snake", "snake", "camel", "short")),
        table_words=("", "", "dim"),
        has_column_prefixes=rng.random() < 0.5,
        vagueness=0.03,
        is_warehouse=True,
    )


def _django(rng: Generator) -> Style:
    return Style(
        keys=pick(rng, (_USED_SERIALS, _USED_SERIALS, _USED_SERIALS | {"uuid": 50})),
        key_names=("id",),
        modules="apps",
        standard_columns=pick(rng, ((), ("created", "modified"), ("created", "created by"))),
        standard_place=pick(rng, (0, 1, 1, -1)),
        junction_ids=1,
        composite=0.02,
        polymorphic=0.06,
        has_references_last=True,
    )


def _rails(rng: Generator) -> Style:
    tenants = pick(rng, ((), (), ("tenant",)))
    return Style(
        keys=pick(rng, (_USED_SERIALS, _USED_SERIALS, {"uuid": 1}, {"runs": 3, "offset": 1})),
        key_names=("id",),
        spelling=pick(rng, ("snake", "snake", "snake", "camel")),
        is_plural=rng.random() < 0.8,
        modules=pick(rng, ("", "", "apps")),
        standard_columns=(*tenants, *pick(rng, ((), ("created by",))), "created", "modified"),
        junction_ids=0.7,
        composite=0.04,
        polymorphic=0.08,
    )


def _erp(rng: Generator) -> Style:
    standard = "tenant", "unit", "active", "created", "created by", "modified", "modified by"
    return Style(
        keys=pick(rng, ({"seeded uuid": 1}, {"uuid": 1}, {"offset": 2, "runs": 1}, _USED_SERIALS)),
        key_names=pick(rng, (("thing id",), ("thing id",), ("id",))),
        modules=pick(rng, ("short", "short", "")),
        standard_columns=tuple(name for name in standard if rng.random() < 0.8),
        standard_place=pick(rng, (1, 1, -1)),
        junction_ids=0.7,
        inherited=0.12,
    )


def _entity_model(rng: Generator) -> Style:
    return Style(
        keys=pick(rng, ({"mnemonic": 1}, {"mnemonic": 2, "code": 1, "serial": 2}, _USED_SERIALS)),
        key_names=("thing id",),
        suffixes=(pick(rng, ("id", "id", "code")),),
        table_words=("",) * 8 + ("header", "item", "definition"),
        composite=0.2,
        inherited=0.12,
    )


def _legacy(rng: Generator) -> Style:
    return Style(
        keys={"serial": 30, "gaps": 10, "runs": 12, "code": 25, "digits": 12, "mnemonic": 10},
        key_names=("id", "thing id", "thing id", "thing id"),
        suffixes=pick(rng, (("id", "no", "code", "ref", ""), ("id", "id", ""), ("nr", "kz", ""))),
        spelling=pick(rng, ("glued", "glued", "short", "snake")),
        is_plural=rng.random() < 0.5,
        table_words=("", "", "", "master", "tbl", "data"),
        has_column_prefixes=rng.random() < 0.2,
        synonyms=0.2,
        vagueness=0.15,
        composite=0.15,
        inherited=0.12,
    )


def _coded(rng: Generator) -> Style:
    """A reference has the name of its key, as KUNNR has, and says nothing of the table KNA1."""
    standard = pick(rng, ((), ("tenant",), ("tenant",)))
    return Style(
        keys={"serial": 15, "runs": 10, "code": 30, "digits": 20, "padded": 20, "round": 5},
        key_names=("thing id",),
        suffixes=pick(rng, (("",), ("",), ("", "", "no", "code"))),
        spelling="glued",
        synonyms=1,
        is_coded=True,
        standard_columns=standard,
        standard_place=0,
        junction_ids=0,
        composite=0.2,
        inherited=0.12,
    )


def _scoped(rng: Generator) -> Style:
    return Style(
        keys=pick(rng, ({"offset": 2, "runs": 2}, {"digits": 1}, {"code": 1, "serial": 2})),
        key_names=pick(rng, (("id",), ("id",), ("thing id",))),
        suffixes=(pick(rng, ("code", "id", "no")),),
        is_scoped=True,
        composite=0,
    )


_APPLICATIONS = {_django: 11, _rails: 9, _erp: 8, _entity_model: 10, _legacy: 11, _scoped: 7}
_APPLICATIONS |= {_coded: 7}


def draw_style(rng: Generator) -> Style:
    make = pick(rng, {_textbook: 56, _warehouse: 7} | _APPLICATIONS)
    style = make(rng)
    style.is_application = make in _APPLICATIONS
    style.dirt = pick(rng, (0.0, 0.03, 0.12, 0.4))
    return style
