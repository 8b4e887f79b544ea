"""Made-up databases in the styles of real ones, with the hard cases in known places."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from attrudf.signature import Array
from training.dependencies.databases import Database, TrueKey, TrueLink, true_link
from training.dependencies.made_columns import (
    ATTRIBUTES,
    FULL_USE,
    KEYS,
    SLIGHT_USE,
    labels,
    moments,
    pick,
    references,
    words,
)
from training.dependencies.styles import Style, draw_style

_THINGS = """account address agent article asset author batch booking branch brand budget calendar
    campaign carrier category channel city claim contact contract country course currency customer
    department device discount doctor document driver event facility feature genre invoice journal
    language lesson loan location machine message office order parcel patient payment period plan
    policy product project region report resource room route school sensor session shipment site
    station student supplier survey task tax teacher team ticket topic vehicle vendor visit
    warehouse group role""".split()  # noqa: SIM905
_LOOKUPS = "type", "type", "type", "status", "category", "group", "role", "class", "method"
_DEPENDANTS = "line", "item", "note", "template", "rule", "option", "entry", "attribute", "price"
_EXTENSIONS = "profile", "info", "statistics", "settings", "translation"
_ROLES = "billing", "default", "home", "parent", "origin", "destination", "first", "primary", "from"
_VAGUE = "source", "holder", "target", "subject", "via", "main", "origin", "link", "head", "base"
_ACTORS = "owner", "approved by", "assigned to", "author", "manager", "sales rep", "reporter"
_EDITORS = "creator", "modifier", "editor", "author", "changed by", "entered by", "last user"
_MODULES = "core", "sales", "crm", "billing", "auth", "stock", "hr", "cms", "catalog", "fin"
_SECOND_KEYS = ("sku", "numbered"), ("code", "code"), ("email", "email"), ("uuid", "uuid")
_SHARED = "population", "phone", "seat", "contact", "barcode", "address", "area"
_ROUND_SIZES = 5, 10, 20, 50, 100, 200, 300, 500, 1000, 2000
_MOST_PARTS = 3

_Link = tuple[list[str], "_Table", list[str]]  # columns, their parent, and its columns


@dataclass(eq=False)
class _Table:
    thing: str  # a few words
    rows: int
    module: str
    columns: dict[str, pa.Array] = field(default_factory=dict)
    phrases: dict[str, str] = field(default_factory=dict)  # what each column's name spells
    key: list[str] = field(default_factory=list)
    target: list[str] = field(default_factory=list)  # what references use, if not the key
    owner: "_Table | None" = None  # whose lines, notes or further columns it holds
    second_key: str = ""  # what a few references use, such as those from another system
    label: str = ""
    standard: list[str] = field(default_factory=list)
    links: list[_Link] = field(default_factory=list)
    popularity: float = 1.0
    synonym: str = ""
    vague_name: str = ""  # several children may use it
    busiest: Array = field(default_factory=lambda: np.zeros(0, int))  # see `references`
    in_use: int = 0  # if only so many of the busiest rows are in use, by most children alike
    is_implicit: bool = False  # only the application's code has this list of values
    purposes: bool = False  # references say what they are for, and not what they refer to

    @property
    def referred(self) -> list[str]:
        return self.target or self.key

    def values(self, column: str) -> Array:
        return self.columns[column].to_numpy(zero_copy_only=False)


class _Maker:
    def __init__(self, rng: np.random.Generator, style: Style, most_rows: int) -> None:
        self.rng, self.style, self.most_rows = rng, style, most_rows
        self.is_sparse = style.is_application and self.chance(0.7)  # demo data, or a young system
        self.is_round = not style.is_application and self.chance(0.4)
        self.late_keys = pick(rng, (0.0, 0.05, 0.15, 0.35))
        self.owners_are_parents = pick(rng, (0.02, 0.02, 0.02, 0.4))
        self.has_numbered_labels = self.chance(0.07)
        self.is_shuffled = self.chance(0.7 if style.is_application else 0.4)
        self.things = rng.permutation(_THINGS).tolist()
        if self.chance(0.1):  # another language
            self.things = words(rng, len(self.things)).tolist()
        self.modules = rng.permutation(_MODULES)[: rng.integers(2, 8)].tolist()
        if style.modules == "short":
            self.modules = [module[: pick(rng, (1, 2))] for module in self.modules]
        self.scope_follows_role = self.chance(0.5)
        self.scopes: _Table | None = None
        self.tables: list[_Table] = []
        self.standard_parents: dict[str, tuple[_Table, Array]] = {}
        self.people: _Table | None = None
        self.jargon: dict[str, str] = defaultdict(lambda: words(rng, 1)[0])

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def size(self, least: int = 3, most: int = 2000) -> int:
        if self.is_sparse:
            return min(int(self.rng.lognormal(2.6, 1.7)) + 1, most)
        if self.chance(0.02) and self.most_rows > most >= _ROUND_SIZES[-1]:
            return int(self.rng.integers(self.most_rows // 2, self.most_rows))
        size = int(np.exp(self.rng.uniform(*np.log([min(least, most / 2), most]))))
        return next(s for s in _ROUND_SIZES if s >= size) if self.is_round else size

    # Names.

    def spell(self, phrase: str) -> str:
        parts, spelling = phrase.split(), self.style.spelling
        if spelling == "camel":
            return "".join(part.title() for part in parts)
        if spelling == "short":
            return "_".join(part[:4] for part in parts)
        return ("" if spelling == "glued" else "_").join(parts)

    def table_name(self, table: _Table) -> str:
        style, word = self.style, pick(self.rng, self.style.table_words)
        if style.is_coded:
            return f"{words(self.rng, 1, 2)[0]}{self.rng.integers(10)}"
        phrase = table.thing + "s" * (style.is_plural and not word)
        phrase = f"{word} {phrase}" if word in ("dim", "tbl") else f"{phrase} {word}"
        if style.modules == "apps" or (style.modules and self.chance(0.5)):
            phrase = phrase.replace(" ", "")
        name = self.spell(phrase.replace("  ", " "))
        return f"{table.module}_{name}" if style.modules else name

    def key_phrase(self, table: _Table, suffix: str) -> str:
        if pick(self.rng, self.style.key_names) == "id":
            return suffix or "name"
        return f"{self.noun(table)} {suffix}"

    def noun(self, table: _Table) -> str:
        """What columns call a table."""
        is_prefixed = self.style.modules == "short" and self.style.key_names != ("id",)
        thing = table.synonym or table.thing
        if " " in thing and self.chance(0.4 if thing.endswith(_LOOKUPS) else 0.15):
            thing = thing.split()[-1]
        elif self.style.spelling == "glued" and self.chance(0.25) and not self.style.is_coded:
            thing = " ".join(word[: pick(self.rng, (3, 4))] for word in thing.split())
        return f"{table.module} {thing}" if is_prefixed else thing

    def reference_phrase(self, table: _Table, parent: _Table, role: str) -> str:
        rng, suffix = self.rng, pick(self.rng, self.style.suffixes)
        own, theirs = table.thing.split(), parent.thing.split()
        if parent is self.people and self.chance(0.5):
            return f"{pick(rng, _ACTORS)} {pick(rng, ('', suffix, suffix))}"
        if table.owner is parent and not role and self.chance(self.owners_are_parents):
            return f"parent {suffix}"  # and yet no hierarchy
        suffix = suffix if self.chance(0.93) else ""
        if parent.purposes and self.chance(0.8):  # as a ledger's accounts: bank_fee_acct
            parent.vague_name = parent.vague_name or pick(
                rng, (words(rng, 1, 2)[0], theirs[-1][:4])
            )
            return f"{pick(rng, _THINGS)} {pick(rng, (parent.vague_name,) * 3 + _VAGUE[:1])}"
        if self.chance(self.style.vagueness):  # at worst, it has a word of another table's name
            other = pick(rng, self.tables).thing.split()[-1]
            vague = pick(
                rng, (pick(rng, _VAGUE), words(rng, 1)[0], f"{words(rng, 1, 2)[0]} {other}")
            )
            vague += f" {suffix}" * self.chance(0.7)
            parent.vague_name = parent.vague_name or vague
            return pick(rng, (vague, parent.vague_name))
        if len(theirs) > 1 and theirs[0] in own and self.chance(0.6):  # ticket.type_id
            return f"{role} {' '.join(theirs[1:])} {suffix}"
        key = parent.phrases[parent.referred[-1]]
        named = key if " " in key and self.chance(0.85) else f"{self.noun(parent)} {suffix}"
        if self.chance(0.06):
            named = f"{pick(rng, _VAGUE)} {named.removesuffix(suffix) if suffix else named}"
        return f"{named} {role}" if role == "from" else f"{role} {named}"

    def second_phrase(self, parent: _Table) -> str:
        own = parent.phrases[parent.second_key]
        is_telling = " " in own or (own == "sku" and self.chance(0.5))
        return own if is_telling else f"{self.noun(parent)} {own}"

    def add(self, table: _Table, phrase: str, values: Array | pa.Array) -> str:
        phrase = " ".join(phrase.split())
        prefix = table.thing[:2] if self.style.has_column_prefixes else ""
        name = self.spell(f"{prefix} {phrase}")
        while name in table.columns:
            name += "2"
        table.columns[name], table.phrases[name] = pa.array(values), phrase
        return name

    # Columns.

    def new_table(self, thing: str, rows: int, near: _Table | None = None) -> _Table:
        module = near.module if near else pick(self.rng, self.modules)
        table = _Table(thing, rows, module, owner=near, popularity=self.rng.lognormal(0, 1))
        table.busiest = np.arange(rows) if self.chance(0.3) else self.rng.permutation(rows)
        if self.style.is_application and self.chance(0.4):
            table.in_use = max(int(rows * self.rng.uniform(0.05, 0.8)), 1)
        if self.chance(self.style.synonyms):
            is_word = self.chance(0.5) and not self.style.is_coded
            table.synonym = pick(self.rng, _THINGS) if is_word else words(self.rng, 1)[0]
        return table

    def add_key(self, table: _Table, kind: str = "") -> None:
        kind = kind or pick(self.rng, self.style.keys)
        suffix = pick(self.rng, self.style.suffixes)
        if suffix and not self.style.is_application:
            suffix = {"code": "code", "email": "email", "name": "name"}.get(kind, suffix)
        keys = KEYS[kind](self.rng, table.rows)
        if self.scopes:
            scopes = np.sort(references(self.rng, table.rows, self.scopes.busiest, SLIGHT_USE))
            if self.chance(0.6):  # each scope counts for itself
                keys = keys[np.arange(table.rows) - scopes.searchsorted(scopes)]
            values = self.scopes.values(self.scopes.key[0])[scopes]
            table.key = [self.add(table, self.scopes.thing, values)]
            table.links.append((table.key[:], self.scopes, self.scopes.key))
        table.key += [self.add(table, self.key_phrase(table, suffix), keys)]

    def add_label(self, table: _Table) -> None:
        phrase = pick(self.rng, ("name", "name", "description", f"{table.thing} name"))
        if "name" not in self.style.keys or len(self.style.keys) > 2 or self.chance(0.3):
            own = labels(self.rng, table.rows)
            if self.has_numbered_labels:  # test data, alike in all tables
                own = "Name " + np.arange(table.rows).astype(str)
            table.label = self.add(table, phrase, own)

    def nulls(self, rows: int) -> Array:
        shares = (0, 0, 0, 0.3, 0.7, 0.95) if self.style.is_application else (0,) * 5 + (0.1, 0.6)
        return (self.rng.random(rows) < pick(self.rng, shares)) & (np.arange(rows) > 0)

    def spoil(self, values: Array) -> pa.Array:
        """With NULLs, orphans or a placeholder, or held as text."""
        rng, dirt, rows = self.rng, self.style.dirt, len(values)
        is_number = values.dtype.kind == "i"
        if values.dtype.kind == "M":
            return pa.array(values)
        if self.chance(dirt / 2) and len(distinct := np.unique(values)) >= 4:
            share = pick(rng, (0.01, 0.03, 0.1, 0.2, 0.4, 0.65))
            lost = np.isin(values, rng.choice(distinct, int(share * len(distinct)) + 1))
            lost &= rng.random(rows) < pick(rng, (0.1, 1, 1))
            step = values.max() * pick(rng, (1, 1, 100)) if is_number else "x"
            values = np.where(lost, values + step, values)
        if self.chance(dirt / 2) and rows > 3:
            placeholder = pick(rng, (0, 0, -1, -1, 999999) if is_number else ("", "N/A"))
            is_none = rng.random(rows) < pick(rng, (0.02, 0.1, 0.3, 0.6))
            values = np.where(is_none, placeholder, values)
        if is_number and self.chance(dirt / 4):
            values = values.astype(str)
        return pa.array(values, mask=self.nulls(rows))

    def draw_rows(self, table: _Table, parent: _Table) -> Array:
        ways = SLIGHT_USE if self.is_sparse or self.chance(0.1) else FULL_USE
        if parent.in_use and self.chance(0.8):
            used = parent.busiest[: parent.in_use]
            return used[references(self.rng, table.rows, np.arange(len(used)), ways)]
        return references(self.rng, table.rows, parent.busiest, ways)

    def refer(
        self, table: _Table, parent: _Table, rows: Array, role: str = "", *, is_clean: bool = False
    ) -> list[str]:
        """Adds the columns of a reference to these rows of the parent."""
        phrase = self.reference_phrase(table, parent, role)
        if len(parent.referred) > 1:
            return self.refer_by_parts(table, parent, rows, phrase, is_clean=is_clean)
        key, second = parent.referred[0], parent.second_key
        if second and not is_clean and self.chance(0.25):
            key, phrase = second, f"{role} {self.second_phrase(parent)}"
        values = parent.values(key)[rows]
        name = self.add(table, phrase, values if is_clean else self.spoil(values))
        table.links.append(([name], parent, [key]))
        # A copied name or code is in a key, and yet no link.
        if parent.label and self.chance(0.04):
            self.add(table, f"{parent.thing} name", parent.values(parent.label)[rows])
        if second and key != second and self.chance(0.06):
            self.add(table, self.second_phrase(parent), parent.values(second)[rows])
        if parent is not table and self.chance(0.06):
            self.share_attribute(table, parent, rows)
        if parent is not table and self.chance(self.style.inherited):
            self.inherit(table, parent, rows)
        return [name]

    def share_attribute(self, table: _Table, parent: _Table, rows: Array) -> None:
        """It is unique in one of two linked tables, and the other repeats it. That is no link."""
        phrase = pick(self.rng, (*_SHARED, words(self.rng, 1)[0]))
        if self.chance(0.5):  # as a region's capital is that of one of its districts
            table, parent, rows = parent, table, self.rng.integers(table.rows, size=parent.rows)
        values = KEYS[pick(self.rng, ("sparse", "digits", "code", "name"))](self.rng, parent.rows)
        self.add(parent, phrase, self.rng.permutation(values))
        self.add(table, phrase, values[rows])

    def inherit(self, table: _Table, parent: _Table, rows: Array) -> None:
        """As an order's line repeats its customer. The two columns together are no link."""
        for (column, *others), grandparent, key in parent.links[:1]:
            if not others and column not in parent.referred and grandparent is not parent:
                name = self.add(table, parent.phrases[column], parent.columns[column].take(rows))
                table.links.append(([name], grandparent, key))

    def shared_scope(self, table: _Table) -> str | None:
        """The column that serves the table's key and all its references, if there is one."""
        is_shared = self.scopes and not self.scope_follows_role and len(table.key) > 1
        return table.key[0] if is_shared else None

    def refer_by_parts(
        self, table: _Table, parent: _Table, rows: Array, phrase: str, *, is_clean: bool
    ) -> list[str]:
        """A reference to a composite key also refers to what the parts of that key refer to."""
        nulls = self.nulls(table.rows) & (not is_clean)
        if shared := self.shared_scope(table):  # a row refers to one of its own scope, or to none
            ours, theirs = table.values(shared), parent.values(parent.referred[0])
            for scope in np.unique(ours):
                fitting = np.flatnonzero(theirs == scope)
                nulls |= (ours == scope) & (not len(fitting))
                rows = (
                    np.where(ours == scope, fitting[rows % len(fitting)], rows)
                    if len(fitting)
                    else rows
                )
        names = {}
        is_loose = self.chance(0.4) and not self.scopes  # in any order, and NULL one by one
        for column in (
            self.rng.permutation(parent.referred).tolist() if is_loose else parent.referred
        ):
            if is_loose and not is_clean and self.chance(0.3):
                nulls = self.nulls(table.rows)
            own, values = parent.phrases[column], parent.values(column)[rows]
            if self.scopes and column == parent.referred[0]:
                if shared:
                    names[column] = shared
                    continue
                own = f"{phrase.rpartition(' ')[0]} {own}" if self.scope_follows_role else own
            elif column == parent.referred[-1] and (self.style.is_scoped or " " not in own):
                own = phrase if self.style.is_scoped or own == "name" else own
            names[column] = self.add(table, own, pa.array(values, mask=nulls))
        last = parent.referred[-1]
        if shared and len(np.unique(parent.values(last))) == parent.rows:  # the scope adds nothing
            table.links.append(([names[last]], parent, [last]))
        else:
            table.links.append((list(names.values()), parent, list(names)))
        for columns, grandparent, key in parent.links:
            if names.keys() > set(columns):
                table.links.append(([names[column] for column in columns], grandparent, key))
        return list(names.values())

    def add_references(self, table: _Table, parents: list[_Table]) -> None:
        for parent in parents:
            count = pick(self.rng, {1: 88, 2: 10, 5: 2 + 50 * parent.purposes})
            for role in self.rng.permutation(_ROLES)[:count] if count > 1 else [""]:
                self.refer(table, parent, self.draw_rows(table, parent), role)

    def add_hierarchy(self, table: _Table) -> None:
        rng, rows = self.rng, np.arange(table.rows)
        above = pick(
            rng,
            (
                rows * rng.random(table.rows),
                rows / rng.integers(2, 11),
                rows % (len(rows) // 8 + 1),
            ),
        )
        phrases = "parent id", "parent id", "parent", "manager id", "reports to"
        phrase = pick(rng, (*phrases, f"parent {table.thing} id"))
        roots = (rows < pick(rng, (1, 1, 3))) | (self.is_sparse & self.nulls(table.rows))
        keys = table.values(table.key[0])
        values = keys[above.astype(int)]
        if keys.dtype.kind == "i" and self.chance(0.3):  # a root has 0 or itself for a parent
            values = np.where(roots, pick(rng, (0, 0, 0, keys)), values)
        else:
            values = pa.array(values, mask=roots)
        table.links.append(([self.add(table, phrase, values)], table, table.key))

    def add_editor(self, table: _Table, people: _Table) -> None:
        """Only the first few accounts, the administrators', ever change such rows."""
        rows = self.rng.integers(0, min(pick(self.rng, (1, 2, 4, 8)), people.rows), table.rows)
        phrase = f"{pick(self.rng, _EDITORS)} {pick(self.rng, self.style.suffixes)}"
        name = self.add(table, phrase, self.spoil(people.values(people.key[0])[rows]))
        table.links.append(([name], people, people.key))

    def add_polymorphic(self, table: _Table, parents: list[_Table]) -> None:
        """No link holds for all its rows."""
        parents = [p for p in parents if p.values(p.key[0]).dtype.kind == "i"]
        if len(parents) > 1 and table.rows > 5:
            kinds = self.rng.integers(len(parents), size=table.rows)
            ids = [p.values(p.key[0])[self.draw_rows(table, p)] for p in parents]
            stem = pick(self.rng, ("owner", "object", "resource", "subject", "item"))
            self.add(table, f"{stem} type", np.array([p.thing.title() for p in parents])[kinds])
            self.add(table, f"{stem} id", np.choose(kinds, ids))

    def add_attributes(self, table: _Table, count: int) -> None:
        rng = self.rng
        for _ in range(count):
            if self.chance(0.025 if self.style.is_application else 0.005):
                # It refers to a table of another system.
                absent = KEYS[pick(rng, self.style.keys)](rng, self.size(most=200))
                values = absent[references(rng, table.rows, np.arange(len(absent)), SLIGHT_USE)]
                phrase = f"{pick(rng, self.things[:8])} {pick(rng, _LOOKUPS + ('',) * 5)}"
                phrase += f" {pick(rng, self.style.suffixes)}"
            else:
                phrases, make = pick(rng, ATTRIBUTES)
                thing = pick(rng, self.tables or [table]).thing
                phrase = pick(rng, phrases.split("|")).replace("*", thing)
                values = make(rng, table.rows)
            phrase = self.jargon[phrase] if self.style.is_coded and self.chance(0.8) else phrase
            mask = self.nulls(table.rows) & self.chance(0.5)
            self.add(table, phrase, pa.array(values, mask=mask))

    def add_standard_columns(self, table: _Table) -> None:
        for role in self.style.standard_columns if self.chance(0.92) else ():
            if role in self.standard_parents:
                parent, used = self.standard_parents[role]
                rows = used[references(self.rng, table.rows, np.arange(len(used)), SLIGHT_USE)]
                suffix = " id" * (self.style.key_names == ("id",))
                key = parent.phrases[parent.key[0]]
                phrase = f"{role}{suffix}" if "by" in role else key
                phrase = phrase if " " in phrase or self.style.is_coded else f"{parent.thing} id"
                name = self.add(table, phrase, parent.values(parent.key[0])[rows])
                if parent is not table or "by" in role:
                    table.links.append(([name], parent, parent.key))
                else:
                    del table.columns[name]
                    continue
            else:
                values = (
                    np.full(table.rows, "Y") if role == "active" else moments(self.rng, table.rows)
                )
                name = self.add(table, role, values)
            table.standard.append(name)

    # Tables.

    def new_thing(self) -> str:
        thing = self.things.pop()
        if len(self.things) < 2:  # a large schema runs out of single words
            self.things += [f"{pick(self.rng, _THINGS)} {own}" for own in _THINGS]
        return thing

    def parents(self, count: int, *, may_be_composite: bool = True) -> list[_Table]:
        """A few tables have most of the children. Nearby ones have more than distant ones."""
        most = _MOST_PARTS if may_be_composite or self.style.is_scoped else 1
        tables = [t for t in self.tables[-60:] if 0 < len(t.referred) <= most and t.popularity]
        weights = np.array([table.popularity for table in tables])
        draws = self.rng.exponential(size=len(tables)) / weights
        return [tables[index] for index in draws.argsort()[:count]]

    def lookup(self, thing: str, near: _Table | None = None) -> _Table:
        least = 1 if self.is_sparse or self.style.is_warehouse else 7
        rows = pick(self.rng, (least, least, 2, 2, 3, 3, 4, 5, 6, 8, 12, 25, 60, 160))
        table = self.new_table(thing, rows, near)
        table.popularity *= 0.2 if near else 1
        self.add_key(table)
        self.add_label(table)
        if table.rows > 4 and len(table.key) == 1 and self.chance(0.1 * self.style.is_application):
            self.add_hierarchy(table)
        return self.finish(table, most_attributes=3)

    def entity(self, thing: str, owner: _Table | None = None) -> _Table:
        rng, style = self.rng, self.style
        counts = (0, 0, 0, 1, 4, 7) if style.is_warehouse else (0, 1, 1, 1, 2, 2, 3)
        parents = self.parents(pick(rng, counts + (4, 6) * style.is_application))
        parents = list(dict.fromkeys([owner] * (owner is not None) + parents))
        least = max((parent.rows for parent in parents), default=3)
        table = self.new_table(thing, self.size(least if self.chance(0.8) else 20), owner)
        table.popularity *= 0.3 if owner or (style.is_warehouse and len(parents) > 1) else 1
        table.purposes = self.chance(0.04 * style.is_application)
        if not parents or self.chance(0.93):
            self.add_key(table)
        if self.chance(0.35 if parents else 0.75):
            self.add_label(table)
        if len(table.key) == 1 and self.chance(0.2 if len(style.keys) > 5 else 0.04):
            kind = pick(rng, ("code", "email", "sparse", "gaps"))
            phrase = {"sparse": "number", "gaps": "code"}.get(kind, kind)
            table.target = [self.add(table, phrase, KEYS[kind](rng, table.rows))]
        elif len(table.key) == 1 and self.chance(0.15):
            phrase, kind = pick(rng, _SECOND_KEYS)
            keys = KEYS[kind](rng, table.rows)
            if self.has_numbered_labels:  # all tables count their business keys alike
                phrase, keys = f"{thing} code", "K" + np.arange(table.rows).astype(str)
            table.second_key = self.add(table, phrase, keys)
        for _ in range(pick(rng, (0, 0, 1, 1, 2) if style.is_application else (0, 0, 0, 0, 1))):
            parents.append(self.lookup(f"{thing.split()[-1]} {pick(rng, _LOOKUPS)}", table))
        self.add_references(table, parents)
        if len(table.key) == 1 and table.rows >= 4 and self.chance(0.1):
            self.add_hierarchy(table)
        if style.is_application and self.people and not self.scopes and self.chance(0.06):
            self.add_editor(table, self.people)
        if self.chance(style.polymorphic):
            self.add_polymorphic(table, self.parents(3, may_be_composite=False))
        # A reference back, such as a department's manager.
        if parents and len(table.referred) == 1 and self.chance(0.09):
            self.refer_back(parents[0], table)
        return table

    def refer_back(self, parent: _Table, child: _Table) -> None:
        rows = self.rng.choice(child.rows, parent.rows, replace=parent.rows > child.rows)
        if self.chance(0.5):
            self.refer(parent, child, rows, pick(self.rng, _ROLES))
        else:
            values = self.spoil(child.values(child.referred[0])[rows])
            name = self.add(parent, pick(self.rng, _VAGUE), values)
            parent.links.append(([name], child, child.referred))

    def extension(self, parent: _Table) -> _Table:
        """One to one: further columns, or a subtype."""
        share = pick(self.rng, (1, 1, self.rng.uniform(0.05, 0.9), self.rng.uniform(0.05, 0.5)))
        order = parent.busiest if self.chance(0.6) else self.rng.permutation(parent.rows)
        rows = np.sort(order[: max(int(share * parent.rows), 1)])
        if parent.is_implicit or (parent.in_use and self.chance(0.7)):
            rows = np.sort(parent.busiest[: int(parent.in_use * pick(self.rng, (1, 1, 1.3)))])
        is_subtype = len(rows) < parent.rows and self.chance(0.5)
        thing = self.new_thing() if is_subtype else f"{parent.thing} {pick(self.rng, _EXTENSIONS)}"
        table = self.new_table(thing, len(rows), parent)
        table.popularity *= 0.5 if is_subtype else 0.01
        if self.chance(self.style.junction_ids / 2 + 0.1) and not self.style.is_scoped:
            self.add_key(table)
            self.refer(table, parent, self.rng.permutation(rows), is_clean=True)
        elif is_subtype and len(parent.key) == 1 and len(rows) > 10:
            key = parent.key[0]
            table.key = [self.add(table, parent.phrases[key], parent.values(key)[rows])]
            table.links.append((table.key, parent, parent.key))
        else:
            table.key = self.refer(table, parent, rows, is_clean=True)
        self.add_references(table, self.parents(pick(self.rng, (0, 0, 1, 2))))
        if is_subtype and len(table.key) == 1 and self.chance(0.4):
            self.finish(table)
            return self.detail(table)
        return table

    def subtype(self, parent: _Table) -> _Table:
        """Its key has the name of its parent's, and values from all over it."""
        rows = np.flatnonzero(self.rng.random(parent.rows) < self.rng.uniform(0.1, 0.5))
        rows, (key,) = np.union1d(rows, self.rng.integers(parent.rows, size=1)), parent.key
        table = self.new_table(self.new_thing(), len(rows), parent)
        table.key = [self.add(table, parent.phrases[key], parent.values(key)[rows])]
        table.links.append((table.key, parent, parent.key))
        return table

    def junction(self, one: _Table, other: _Table) -> _Table:
        draft = self.new_table("", self.size(max(one.rows, other.rows)) * 2)
        cells = np.unique(self.draw_rows(draft, one) * other.rows + self.draw_rows(draft, other))
        if self.style.is_application and one.rows * other.rows < 2000 and self.chance(0.2):
            # As the stock of each item in each place, or in the only place that has any.
            cells = np.arange(pick(self.rng, (1, one.rows)) * other.rows)
        table = self.new_table(f"{one.thing} {other.thing}", len(cells), one)
        table.popularity *= 0.15
        if self.chance(self.style.junction_ids):
            self.add_key(table)
        pairs = zip((one, other), np.divmod(cells, other.rows), strict=True)
        names = [name for p, rows in pairs for name in self.refer(table, p, rows, is_clean=True)]
        table.key = table.key or list(dict.fromkeys(names))
        return table

    def sibling(self, junction: _Table) -> _Table:
        """It refers to both ends of a junction, in pairs that the junction happens to have."""
        table = self.new_table(self.new_thing(), self.size(), junction)
        self.add_key(table)
        rows = self.draw_rows(table, junction)
        for (column, *_), parent, key in junction.links[:2]:
            name = self.add(table, junction.phrases[column], junction.columns[column].take(rows))
            table.links.append(([name], parent, key))
            self.add_attributes(table, pick(self.rng, (0, 1, 3)))
        return table

    def detail(self, parent: _Table) -> _Table:
        """Numbered, dated or named within its parent. It may have a surrogate key as well."""
        rng = self.rng
        counts = rng.integers(pick(rng, (0, 1, 1, 4)), 5, parent.rows) * pick(rng, (1, 1, 3))
        counts = np.where(counts.cumsum() < 6000, counts, 0) + (np.arange(parent.rows) == 0)
        phrase = pick(rng, ("line number", "line number", "year", "name", "day", "code"))
        phrase = "name" if "name" in self.style.keys and self.chance(0.6) else phrase
        is_named = phrase in ("name", "code")
        thing = self.new_thing() if is_named else f"{parent.thing} {phrase.split()[0]}"
        table = self.new_table(thing, int(counts.sum()), parent)
        table.popularity *= 2 if is_named else 0.7
        has_surrogate = self.chance(self.style.junction_ids)
        if has_surrogate:
            self.add_key(table)
        numbers = np.arange(table.rows) - (counts.cumsum() - counts).repeat(counts) + 1
        names = labels(rng, int(table.rows * pick(rng, (0.5, 0.9, 0.97))) + 13)
        values = {
            "year": numbers + 2000,
            "day": np.datetime64("2024-01-01") + numbers,
            "name": names[np.arange(table.rows) % len(names)],
            "code": "A" + (numbers + 100).astype(str),
        }.get(phrase, numbers)
        own = [self.add(table, phrase, values)] if phrase == "name" else []
        own += self.refer(table, parent, np.arange(parent.rows).repeat(counts), is_clean=True)
        if phrase != "name":
            own.append(self.add(table, f"{thing} code" if is_named else phrase, values))
        if not has_surrogate:
            table.key = own
        elif self.chance(0.5):
            table.target = own
        self.add_references(table, self.parents(pick(rng, (0, 0, 1, 2)), may_be_composite=False))
        return table

    def finish(self, table: _Table, most_attributes: int = 0) -> _Table:
        widths = (2, 4, 6, 10, 24) if self.style.is_application else (2, 4, 6, 6, 12)
        count = self.rng.integers(0, most_attributes or pick(self.rng, widths))
        self.add_attributes(table, max(count, 2 - len(table.columns)))
        self.tables.append(table)
        return table

    def add_first_tables(self) -> None:
        """People, tenants and the like, to which many others refer."""
        rng, style = self.rng, self.style
        if style.is_scoped:
            thing = pick(rng, ("company", "client", "authority", "source system", "domain"))
            scopes = self.new_table(thing, pick(rng, (1, 2, 3, 6, 10)))
            self.add_key(scopes, pick(rng, ("code", "code", "serial")))
            self.scopes = self.finish(scopes)
        if style.is_application or self.chance(0.4):
            self.people = self.new_table(
                pick(rng, ("user", "user", "employee", "staff")), self.size(5, 300)
            )
            self.add_key(self.people)
            self.add_label(self.people)
            self.finish(self.people).popularity *= 2
        if style.is_warehouse:
            days = self.new_table("date", int(rng.integers(1500, 9000)))
            self.add_key(days, pick(rng, ("offset", "offset", "serial", "date")))
            self.finish(days).popularity *= 5
        for role in style.standard_columns:
            parent = self.people if "by" in role else None
            if role in ("tenant", "unit"):
                things = (
                    ("tenant", "company", "client") if role == "tenant" else ("org", "division")
                )
                parent = self.new_table(pick(rng, things), pick(rng, (1, 2, 2, 4, 12)))
                self.add_key(parent)
                self.add_label(parent)
                self.finish(parent).popularity *= 0.5
            if parent:
                self.standard_parents[role] = (
                    parent,
                    np.arange(parent.rows)[: pick(rng, (2, 4, 99))],
                )

    def add_settings(self) -> None:
        """The tables that nearly all others refer to often have extensions, which none do."""
        parents = [self.scopes, *(parent for parent, _ in self.standard_parents.values())]
        for parent in dict.fromkeys(filter(None, parents)):
            if self.chance(0.7):
                self.finish(self.extension(parent)).popularity = 0
        if self.style.is_application and not self.scopes and self.chance(0.4):
            self.add_implicit_list()
        if self.people and self.people not in parents and self.chance(0.3):
            self.finish(self.extension(self.people))

    def add_implicit_list(self) -> None:
        """Codes that many tables use and none lists. A small table has rules for some of them."""
        codes = self.new_table(self.new_thing(), pick(self.rng, (4, 6, 10, 20)))
        codes.is_implicit, codes.popularity, codes.in_use = True, 6, codes.rows // 2
        self.add_key(codes, pick(self.rng, ("code", "mnemonic", "mnemonic")))
        self.finish(codes)
        rules = self.new_table(self.new_thing(), pick(self.rng, (2, 3, 4)) * codes.rows // 5 + 1)
        rules.popularity = 0
        rules.key = self.refer(rules, codes, codes.busiest[: rules.rows], is_clean=True)
        self.finish(rules, most_attributes=3)

    def add_table(self) -> None:
        rng, style = self.rng, self.style
        weights = {"entity": 42, "lookup": 8, "dependant": 8 + 14 * style.is_application}
        weights |= {"extension": 10, "subtype": 8, "junction": 10, "detail": 100 * style.composite}
        kind, parents = pick(rng, weights), self.parents(2)
        simple = self.parents(2, may_be_composite=False)
        if kind == "lookup":
            self.lookup(self.new_thing())
        elif kind == "junction" and len(simple) > 1 and not style.is_scoped:
            junction = self.finish(self.junction(*simple), most_attributes=pick(rng, (1, 1, 4)))
            if style.is_application and self.chance(0.3):
                self.finish(self.sibling(junction))
        elif kind == "subtype" and simple and len(simple[0].key) == 1 and simple[0].rows > 50:
            self.finish(self.subtype(simple[0]))
        elif kind == "extension" and parents:
            self.finish(self.extension(parents[0]))
        elif kind == "detail" and parents and len(parents[0].referred) < _MOST_PARTS:
            self.finish(self.detail(parents[0]))
        elif kind == "dependant" and parents:
            thing = f"{parents[0].thing.split()[-1]} {pick(rng, _DEPENDANTS)}"
            self.finish(self.entity(thing, parents[0]))
        else:
            self.finish(self.entity(self.new_thing()))

    def rows(self, table: _Table) -> pa.Table:
        """The columns in their final order. The parts of a reference stay together."""
        placed = table.key + table.standard
        units = {name: [name] for name in table.columns if name not in placed}
        for columns, *_ in sorted(table.links, key=lambda link: -len(link[0])):
            own = [name for name in columns if units.get(name) == [name]]
            if len(own) > 1 and (self.scopes or self.chance(0.75)):
                units |= {name: [] for name in own} | {own[0]: own}
        order = list(units.values())
        if self.is_shuffled and self.chance(0.8):
            order = [order[index] for index in self.rng.permutation(len(order))]
        if self.style.has_references_last:
            linked = {name for columns, *_ in table.links for name in columns}
            order.sort(key=lambda unit: not linked.isdisjoint(unit) and self.chance(0.85))
        groups = [table.key, [name for unit in order for name in unit]]
        if self.chance(self.late_keys):  # after a name, a reference, or columns added later
            before = (
                [table.label]
                if table.label and self.chance(0.5)
                else groups[1][: pick(self.rng, (1, 1, 2, 30))]
            )
            groups = [before + table.key, [name for name in groups[1] if name not in before]]
        groups.insert(self.style.standard_place % 3, table.standard)
        rows = pa.table({name: table.columns[name] for group in groups for name in group})
        if table.key and table.rows > 20 and self.chance(self.style.dirt / 4):
            copies = pick(self.rng, (1, 1, 2, table.rows // 15))  # loaded twice
            rows = pa.concat_tables([rows, rows[:copies]])
        elif len(table.key) == 1 and table.rows > 20 and self.chance(0.04):
            rows = self.with_deleted_rows(rows, table.key[0])
        return rows

    def with_deleted_rows(self, rows: pa.Table, key: str) -> pa.Table:
        """A code may be given out again, so it is unique only among the live rows."""
        is_reused = pa.types.is_string(rows[key].type)
        deleted = rows[: int(len(rows) * self.rng.uniform(0.1, 0.8) * is_reused)]
        is_live = np.arange(len(rows) + len(deleted)) < len(rows) - 2 * (not is_reused)
        times = pa.array(moments(self.rng, len(is_live)), mask=is_live)
        return pa.concat_tables([rows, deleted]).append_column(self.spell("deleted at"), times)


def made_database(
    seed: int, tables: int | None = None, *, columns: int | None = None, most_rows: int = 30_000
) -> Database:
    """Of 2 to 100 tables, unless told otherwise. `columns` is the least that a table has."""
    rng = np.random.default_rng(seed)
    style = draw_style(rng)
    maker = _Maker(rng, style, most_rows)
    sizes = (12, 100) if style.is_application else (2, 36)
    count = tables or int(np.exp(rng.uniform(*np.log(sizes))))
    maker.add_first_tables()
    maker.add_settings()
    count += sum(table.is_implicit for table in maker.tables)
    while len(maker.tables) < count:
        maker.add_table()
    # Some tables are left out, as empty or unreadable ones are. Their children then have no parent.
    missing = 0 if tables else pick(rng, (0, 0, 0.06, 0.15))
    listed = (table for table in maker.tables if not table.is_implicit)
    kept = [t for t in listed if not maker.chance(0.7 if t is maker.scopes else missing)]
    names: dict[_Table, str] = {}
    for number, table in enumerate(kept or maker.tables):
        maker.add_standard_columns(table)
        maker.add_attributes(table, (columns or 0) - len(table.columns))
        name = maker.table_name(table)
        names[table] = f"{name}{number}" if name in names.values() else name
    keys: set[TrueKey] = {(names[t], frozenset(t.key)) for t in names if t.key}
    links: set[TrueLink] = {
        true_link(names[table], own, names[parent], key)
        for table in names
        for own, parent, key in _links_among(table, names)
        if all(table.columns[name].null_count < table.rows for name in own)
    }
    return Database(f"made {seed}", {name: maker.rows(t) for t, name in names.items()}, keys, links)


def _links_among(table: _Table, kept: Container[_Table]) -> Iterator[_Link]:
    """A link to a missing subtype goes to the table that the subtype's key refers to."""
    for own, parent, key in table.links:
        if parent in kept:
            yield own, parent, key
        else:
            yield from ((own, p, k) for c, p, k in parent.links if c == key and p in kept)
