"""For each column, the few keys that it could refer to, found without trying all pairs.

Three indexes propose parents: on the hashes in their sketches, on where their range ends (or how
long their texts are), and on their names. Each gives a bounded number, whatever the schema's size.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from attrudf.dependencies.naming import (
    SHORTEST_STEM,
    Agreement,
    Name,
    agreement,
    mention,
    mention_of_table,
)
from attrudf.dependencies.values import Values, ValueType
from attrudf.signature import Kind

LIKELY_KEY = 0.02  # a less likely key is proposed only by its name
_MANY_CODES = 20  # unless it has so many texts, which are not unique by accident
_PROBES = 48  # of a child's hashes; a text has no range to go by, so it uses all
_LONGEST_POSTING = 32  # a hash or a name that more parents share tells little
_BY_HASH = 10
_NAMES_COMPARED, _BY_NAME, _BY_OWN_TABLE = 24, 8, 3
_FOR_ACTORS = 4
_ABOVE, _BELOW = 8, 2  # the neighbours taken on each side, on the line of range ends
_MOST_TIES, _SMALL_NUMBER = 16, 100
_BULK = 0.85  # the share of a child's values that ends before its orphans begin
_WHOLE_NAME = 100  # votes, against one for each letter of a word
FAINT_MENTION = 0.3


def names_of(child: Values, parent: Values) -> Agreement:
    return agreement(child.name, child.layout.name, parent.layout.name, parent.name)


class ParentIndex:
    def __init__(self, confidences: Mapping[Values, float]) -> None:
        """`confidences` says of each possible parent how likely it is to be a key."""
        # The likeliest keys come first in every posting. In a tiny table, every column is unique.
        self._parents = sorted(confidences, key=lambda p: (-round(confidences[p], 1), p.distinct))
        self._lines: dict[ValueType, list[tuple[float, int]]] = defaultdict(list)
        self._named: dict[str, list[int]] = defaultdict(list)
        self._by_words: dict[tuple[str, ...], list[int]] = {}
        self._own: dict[str, list[int]] = defaultdict(list)
        self._people: list[int] = []
        sketches = []
        for number, parent in enumerate(self._parents):
            for term in _parent_terms(parent):
                self._named[term].append(number)
            is_code = parent.value_type == ValueType.TEXT and parent.distinct >= _MANY_CODES
            is_likely = confidences[parent] >= LIKELY_KEY or (is_code and parent.is_unique)
            # Numbers without gaps are found by their range.
            is_run = parent.density == 1 and parent.column.kind != Kind.TEXT
            sketches.append(parent.hashes if is_likely and not is_run else parent.hashes[:0])
            if not is_likely:
                continue
            self._own[parent.table.id].append(number)
            if parent.layout.name.is_of_people:
                self._people.append(number)
            if parent.value_type != ValueType.TEXT:
                self._lines[parent.value_type].append((parent.reach[1], number))
            elif not parent.is_complete:
                self._lines[parent.value_type].append((parent.mean_length, number))
        for line in self._lines.values():
            line.sort()
        hashes = np.concatenate([np.zeros(0, np.int64), *sketches])
        owners = np.repeat(np.arange(len(sketches)), list(map(len, sketches)))
        order = hashes.argsort(kind="stable")
        self._hashes, self._owners = hashes[order], owners[order]

    def parents(self, child: Values) -> list[Values]:
        numbers = set(self._by_name(child))
        is_measure = child.name.says_measure and not child.name.says_key
        if not is_measure or child.value_type != ValueType.INTEGER:
            numbers.update(self._by_hash(child), self._by_line(child))
        numbers.update(self._own.get(child.table.id, [])[:2])
        if child.name.says_actor:
            numbers.update(self._people[:_FOR_ACTORS])
        return [self._parents[number] for number in sorted(numbers)]

    def _by_hash(self, child: Values) -> list[int]:
        probes = child.hashes if child.value_type == ValueType.TEXT else child.hashes[:_PROBES]
        starts = self._hashes.searchsorted(probes)
        sizes = self._hashes.searchsorted(probes, side="right") - starts
        if not sizes.any():
            return []
        steps = np.arange(_LONGEST_POSTING)
        entries = (starts[:, None] + steps)[steps < sizes[:, None]]
        owners, hits = np.unique(self._owners[entries], return_counts=True)
        return owners[np.argsort(-hits, kind="stable")[:_BY_HASH]].tolist()

    def _by_line(self, child: Values) -> Iterator[int]:
        line = self._lines[child.value_type]
        if child.value_type == ValueType.TEXT:
            ends, below = {child.mean_length}, _ABOVE
        else:
            bulk = child.values_below[1:].searchsorted(_BULK * child.distinct)
            ends, below = {child.span[1], float(child.bins[1][bulk])}, _BELOW
        for end in ends:
            place = bisect_left(line, (end, 0))
            ties = bisect_left(line, (end + 2, 0)) - place
            if ties > _MOST_TIES and child.value_type != ValueType.TEXT and end < _SMALL_NUMBER:
                continue  # as many small tables fit equally well, so none would be likely
            yield from (number for _, number in line[max(place - below, 0) : place + _ABOVE])

    def _by_name(self, child: Values) -> list[int]:
        name, table = child.name, child.layout.name
        if not name.words:
            return []
        if name.words not in self._by_words:
            self._by_words[name.words] = self._mentioned(name)
        # The child's table may lend its words: ticket.type_id refers to ticket_type.
        lent = {table.full.stem, table.core.stem, table.module, *table.core.words} - {""}
        ends = {name.stem, name.words[-1]}  # the first words may be a role
        completed = [f"={own}{end}" for own in lent for end in ends]
        completed.append(f"={name.stem}{''.join(table.core.words[-1:])}")
        numbers = [n for term in completed for n in self._named.get(term, ())[:_BY_OWN_TABLE]]
        return numbers + self._by_words[name.words]

    def _mentioned(self, name: Name) -> list[int]:
        endings = [name.stem[i:] for i in range(len(name.stem) - SHORTEST_STEM + 1)]
        wholes = [name.stem, *endings, "".join(name.words[:-1])]
        terms = [*(f"{mark}{whole}" for whole in wholes for mark in "=."), *_terms(name)]
        ranked = []
        for number in self._most_voted(terms):
            parent = self._parents[number]
            of_table = mention_of_table(name, parent.layout.name)
            if (best := max(of_table, mention(name, parent.name))) >= FAINT_MENTION:
                ranked.append((-round(best + of_table / 2, 1), number))
        return [number for _, number in sorted(ranked)[:_BY_NAME]]

    def _most_voted(self, terms: list[str]) -> list[int]:
        votes = Counter[int]()
        for term in dict.fromkeys(terms):
            if posting := self._named.get(term, [])[:_LONGEST_POSTING]:
                weight = len(term) * (_WHOLE_NAME if term[0] == "=" else 1)
                weight = weight * _LONGEST_POSTING // len(posting)
                for number in posting:
                    votes[number] = votes.get(number, 0) + weight
        return [number for number, _ in votes.most_common(_NAMES_COMPARED)]


def _parent_terms(parent: Values) -> set[str]:
    """A table's whole name is marked by '=', and a column's by '.'."""
    table, column = parent.layout.name, parent.name
    wholes = f"={table.full.stem}", f"={table.core.stem}", f".{column.stem}"
    return {*wholes, *_terms(table.core), *_terms(column)} - {"=", "."}


def _terms(name: Name) -> list[str]:
    """Its words, and what an abbreviation or a glued name would keep of them."""
    initials = "".join(word[0] for word in name.words) if len(name.words) > 1 else ""
    starts = [word[:SHORTEST_STEM] for word in name.words]
    return list(filter(None, [initials, *name.words, *starts, name.stem[-SHORTEST_STEM - 1 :]]))
