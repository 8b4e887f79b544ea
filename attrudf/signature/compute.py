"""Values in, signatures out.

The work is cut into batches that fit the processor's cache. Short columns share a batch, so a
wide table costs few NumPy calls; a long column spans several, whose signatures are merged.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from attrudf.signature.checks import count_checks
from attrudf.signature.histogram import Histogram, coarsen
from attrudf.signature.meanings import Meanings, read_meanings
from attrudf.signature.model import (
    LENGTH_BUCKETS,
    MOST_WORDS,
    TALLIES,
    TALLY_COUNT,
    TALLY_SIZES,
    Form,
    Signature,
    merge,
)
from attrudf.signature.patterns import count_characters, count_trigrams, shape_buckets
from attrudf.signature.sketches import ValueSketch, run_starts, value_keys, word_sketch
from attrudf.signature.spans import BLOCK, Array, Packed, mix
from attrudf.signature.texts import (
    MAX_SEARCHED_BYTES,
    MAX_VALUE_BYTES,
    NULL_LENGTH,
    STAND_IN,
    Kind,
    Texts,
)

_BATCH_BYTES = 1 << 20
_COLUMN_COST_BYTES = 1 << 12  # each column of a batch has its own buckets
_BUCKET_OF_LENGTH = LENGTH_BUCKETS.searchsorted(np.arange(MAX_VALUE_BYTES + 1), side="right") - 1

# glibc gives freed memory back to the system, and faults it in again for the next batch, unless it
# has seen a larger block freed. This one is never touched, and costs nothing.
np.empty(30 << 20, np.uint8)


def compute_signatures(columns: Sequence[Texts]) -> list[Signature]:
    parts: list[list[Signature]] = [[] for _ in columns]
    filled, nulls = [], []
    for index, texts in enumerate(columns):
        kept = (texts.lengths != NULL_LENGTH).nonzero()[0]
        own = texts if len(kept) == len(texts) else texts[kept]
        nulls.append(texts.rows - own.rows)
        if len(own):
            filled.append((index, own))
    for batch in _batches(filled, MAX_VALUE_BYTES):
        signatures = _summarise([texts.canonical() for _, texts in batch])
        for (index, _), signature in zip(batch, signatures, strict=True):
            parts[index].append(signature)
    for index, checks in _checks_of_originals(filled):
        parts[index][0] = replace(parts[index][0], checks=parts[index][0].checks + checks)
    return [
        replace(merge(own), nulls=count) if own else Signature.empty(texts.kind, count)
        for texts, own, count in zip(columns, parts, nulls, strict=True)
    ]


def _need_originals(kinds: Array | Kind, lengths: Array) -> Array:
    """Which values lose details when they are cut short, or lose their spaces and quotes."""
    return (kinds == Kind.NESTED) | ((kinds == Kind.TEXT) & (lengths >= MAX_VALUE_BYTES))


def _checks_of_originals(columns: list[tuple[int, Texts]]) -> Iterator[tuple[int, Array]]:
    """Those that `_summarise` leaves out, in one part or more for each column that has any."""
    wanted = []
    for index, texts in columns:
        if (is_needed := _need_originals(texts.kind, texts.lengths)).any():
            own = texts[is_needed]
            wanted.append((index, replace(own, lengths=own.lengths.clip(max=MAX_SEARCHED_BYTES))))
    for batch in _batches(wanted, MAX_SEARCHED_BYTES):
        values, owners, repeats = _joined([texts for _, texts in batch])
        checks = count_checks(values, np.ones(len(values), bool), owners, repeats, len(batch))
        yield from zip([index for index, _ in batch], checks, strict=True)


def _batches(columns: list[tuple[int, Texts]], longest: int) -> Iterator[list[tuple[int, Texts]]]:
    batch: list[tuple[int, Texts]] = []
    batch_bytes = 0
    for index, texts in columns:
        size = int(np.minimum(texts.lengths, longest).sum()) + BLOCK * len(texts)
        pieces = -(-size // _BATCH_BYTES)
        step = -(-len(texts) // pieces)
        for start in range(0, len(texts), step):
            if batch and batch_bytes + size // pieces > _BATCH_BYTES:
                yield batch
                batch, batch_bytes = [], 0
            batch.append((index, texts[start : start + step]))
            batch_bytes += size // pieces + _COLUMN_COST_BYTES
    if batch:
        yield batch


def _summarise(batch: list[Texts]) -> list[Signature]:
    values, columns, repeats, spellings = _distinct_values(batch)
    meanings = read_meanings(values, spellings)
    tallies = _tally(values, meanings, columns, repeats.astype(float), len(batch))
    is_plain = (meanings.forms >= Form.DECIMAL) & (meanings.forms <= Form.TIME)
    kinds = np.array([texts.kind for texts in batch])[columns]
    is_checked = ~_need_originals(kinds, values.lengths)
    checks = count_checks(values, is_checked & ~is_plain, columns, repeats * is_checked, len(batch))
    keys = value_keys(meanings.hashes, spellings)
    words = (meanings.words.hashes >> np.uint64(32)).astype(np.uint32)
    numbers = _coarsen_text(meanings, kinds != Kind.NUMBER)
    numbered = np.flatnonzero(~np.isnan(numbers))
    numbers, number_repeats = numbers[numbered], repeats[numbered]

    def ranges(owners: Array) -> list[slice]:
        bounds = owners.searchsorted(np.arange(len(batch) + 1)).tolist()
        return list(map(slice, bounds, bounds[1:]))

    own_values, own_numbers = ranges(columns), ranges(columns[numbered])
    own_words = ranges(columns[meanings.worded].take(meanings.words.owners))
    return [
        Signature(
            kind=texts.kind,
            count=int(repeats[own].sum()),
            nulls=0,
            longest=int(values.lengths[own].max()),
            tallies=tallies[i],
            values=ValueSketch.of(keys[own], repeats[own]),
            words=word_sketch(words[own_words[i]]),
            numbers=Histogram.of(numbers[own_numbers[i]], number_repeats[own_numbers[i]]),
            checks=checks[i],
        )
        for i, (texts, own) in enumerate(zip(batch, own_values, strict=True))
    ]


def _joined(batch: list[Texts]) -> tuple[Packed, Array, Array]:
    """All the values, with their column and number of rows."""
    values = Packed.join([_pack(list(run)) for _, run in groupby(batch, lambda t: id(t.data))])
    # PostgreSQL's stream replaces its marks by STAND_IN, so do the same for the other engines.
    values.data[values.data - np.uint8(1) < ord(STAND_IN)] = ord(STAND_IN)
    columns = np.repeat(np.arange(len(batch)), [len(texts) for texts in batch])
    repeats = np.concatenate(
        [np.ones(len(t), int) if t.repeats is None else t.repeats for t in batch]
    )
    return values, columns, repeats


def _distinct_values(batch: list[Texts]) -> tuple[Packed, Array, Array, Array]:
    """Each column's distinct values, with their column, number of rows and hash."""
    values, columns, repeats = _joined(batch)
    spellings = values.hashes()
    if all(texts.repeats is not None for texts in batch):
        return values, columns, repeats, spellings
    identities = spellings + mix(columns.view(np.uint64))
    order = identities.argsort()
    starts = run_starts(identities[order])
    totals = np.zeros(len(values), np.int64)
    totals[order[starts]] = np.add.reduceat(repeats[order], starts)
    kept = np.flatnonzero(totals)
    return values.select(kept), columns[kept], totals[kept], spellings[kept]


def _pack(sharing_data: list[Texts]) -> Packed:
    starts = np.concatenate([texts.starts for texts in sharing_data])
    lengths = np.concatenate([texts.lengths for texts in sharing_data])
    return Packed.of(sharing_data[0].data, starts, lengths)


def _coarsen_text(meanings: Meanings, is_text: Array) -> Array:
    may_be_secret = is_text & (meanings.forms != Form.DATE) & (meanings.forms != Form.TIME)
    may_be_secret &= ~np.isnan(meanings.numbers)
    numbers = meanings.numbers.copy()
    numbers[may_be_secret] = coarsen(numbers[may_be_secret])
    return numbers


def _tally(values: Packed, meanings: Meanings, columns: Array, repeats: Array, width: int) -> Array:
    tallies = np.zeros((width, TALLY_COUNT), np.int64)
    characters = slice(TALLIES["features"].start, TALLIES["scripts"].stop)
    tallies[:, characters] = count_characters(values, columns, repeats, width)
    worded, word_counts = meanings.worded, np.ones(len(values), np.intp)
    word_counts[worded] = np.minimum(meanings.words.counts, MOST_WORDS)
    buckets = {
        "forms": meanings.forms,
        "lengths": _BUCKET_OF_LENGTH[values.lengths],
        "word_counts": word_counts,
        "shapes": shape_buckets(values),
    }
    for name, bucket in buckets.items():
        size = TALLY_SIZES[name]
        counts = np.bincount(columns * size + bucket, repeats, width * size)
        tallies[:, TALLIES[name]] = counts.reshape(width, size)
    if len(worded):
        tallies[:, TALLIES["trigrams"]] = count_trigrams(
            meanings.worded_values, meanings.words, columns[worded], repeats[worded], width
        )
    return tallies
