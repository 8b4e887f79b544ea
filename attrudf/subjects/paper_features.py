"""The two sets of features by which Dash and Liu cluster attributes."""

import numpy as np

from attrudf.signature import Array

FEATURE_COUNT = 6  # in either set

_CENTRED = 1e-9  # an average below this share of the deviation is 0 but for rounding


def unique_features(values: Array) -> list[float]:
    """Of the byte strings of an attribute that repeats none."""
    # Comparisons, which are several times faster on long texts than looking each byte up.
    letters = values.view(np.uint8).reshape(len(values), -1)
    is_ascii, lower_case = (letters > 0) & (letters < 0x80), letters | 0x20
    lengths = _counts(is_ascii | (letters >= 0xC0))  # other bytes only continue a character
    not_alphabetic = _counts(is_ascii & ((lower_case < ord("a")) | (lower_case > ord("z"))))
    white_space = _counts((letters == ord(" ")) | ((letters >= ord("\t")) & (letters <= ord("\r"))))
    return [
        (not_alphabetic / lengths.clip(1)).max(),
        white_space.max(),
        lengths.max(),
        *_statistics(lengths),
    ]


def non_unique_features(numbers: Array, distinct: int, *, is_real: bool) -> list[float]:
    is_binary = not is_real and distinct <= 2
    is_integer = not is_real and not is_binary
    return [is_real, is_integer, is_binary, *_statistics(numbers)]


def _counts(flags: Array) -> Array:
    return flags.view(np.uint8).sum(axis=1, dtype=np.uint16)  # values are cut far below its limit


def _statistics(numbers: Array) -> list[float]:
    """The average, the variance and the coefficient of variation."""
    average, deviation = numbers.mean(), numbers.std() if np.ptp(numbers) else 0.0
    is_centred = abs(average) <= _CENTRED * deviation
    return [average, deviation**2, 0.0 if is_centred else deviation / abs(average)]
