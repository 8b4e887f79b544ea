"""Which characters a value holds: the 103 features of Naumann et al., and its scripts."""

import string

import numpy as np

from attrudf.signature.spans import Array, Packed

_DELIMITERS = " " + string.punctuation
_AGGREGATES = {
    "delimiter": _DELIMITERS,
    "lower_vowel": "aeiou",
    "upper_vowel": "AEIOU",
    "lower": string.ascii_lowercase,
    "upper": string.ascii_uppercase,
    "letter": string.ascii_letters,
    "digit": string.digits,
    "alphanumeric": string.ascii_letters + string.digits,
}
_FEATURES = {
    **{single: single for single in string.ascii_letters + string.digits + _DELIMITERS},
    **_AGGREGATES,
}
# Told apart by the first byte of their UTF-8.
_SCRIPTS = {
    "accented_latin": range(0xC3, 0xCD),
    "greek": range(0xCD, 0xD0),
    "cyrillic": range(0xD0, 0xD5),
    "hebrew_armenian": range(0xD5, 0xD8),
    "arabic": range(0xD8, 0xE0),
    "indic_thai": [0xE0],
    "other_alphabets": [0xE1],
    "symbols": [0xC2, 0xE2],
    "kana": [0xE3],
    "han": range(0xE4, 0xEA),
    "hangul": range(0xEA, 0xEE),
    "full_width": [0xEF],
    "emoji": range(0xF0, 0xF5),
}
FEATURE_NAMES = tuple(_FEATURES)
SCRIPT_NAMES = tuple(_SCRIPTS)

_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(float)


def _masks_of_byte_pairs() -> list[Array]:
    """Two tables that give, for any two bytes, 64 of the features that they set."""
    sets = [list(members.encode()) for members in _FEATURES.values()]
    flags = np.zeros((256, 128), bool)
    for bit, members in enumerate(sets + [list(leads) for leads in _SCRIPTS.values()]):
        flags[members, bit] = True
    return [(half[:, None] | half).ravel() for half in np.packbits(flags, axis=1).view("u8").T]


_MASKS = _masks_of_byte_pairs()


def count_characters(values: Packed, columns: Array, repeats: Array, width: int) -> Array:
    """For each of `width` columns, the number of rows that have each feature and script."""
    pairs = values.data.view(np.uint16).astype(np.intp)
    slots = columns * 256
    counts = np.zeros((width, 16, 8))
    for half, table in enumerate(_MASKS):
        masks = np.bitwise_or.reduceat(table.take(pairs, mode="wrap"), values.starts // 2)
        in_use = np.bitwise_or.reduce(masks, keepdims=True).view(np.uint8)
        # Counting whole bytes of the masks takes an eighth of the passes that bits would.
        for byte in np.flatnonzero(in_use):
            seen = np.zeros(width * 256)
            np.add.at(seen, slots + masks.view(np.uint8)[byte::8], repeats)
            counts[:, 8 * half + byte] = seen.reshape(width, 256) @ _BITS_OF_BYTE
    return counts.reshape(width, -1)[:, : len(FEATURE_NAMES) + len(SCRIPT_NAMES)]
