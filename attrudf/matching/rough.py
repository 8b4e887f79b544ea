"""A quick estimate of how well one column matches each of very many, to make a shortlist."""

import numpy as np

from attrudf.matching.columns import Columns
from attrudf.matching.names import Name, Phrases, word_likeness, words_found
from attrudf.matching.network import shipped_model, stacked
from attrudf.matching.number_features import signed_log
from attrudf.matching.traits import SHARE_SCALE, Traits
from attrudf.matching.vocabulary import VECTOR_SCALE
from attrudf.signature import Array

_QUANTILES = [0, 3, 10, 16, -1]
_STYLE_DIMENSIONS = 48
_COMPARED = ("length", "uniqueness", "integers", "dates", "texts", "concentration")


class Outlines:
    """A few numbers for each of some columns, laid out to be compared in one pass."""

    def __init__(self, columns: Columns) -> None:
        traits = columns.traits
        self.values = traits.values
        self.sizes = traits.values.sizes.astype(np.float32)
        self.coverages = traits.values.coverages.astype(np.float32)
        self.figures = stacked(
            [np.log1p(traits.figures["distinct"]), *(traits.figures[n] for n in _COMPARED)]
        )
        self.uniqueness = traits.figures["uniqueness"]
        self.nulls, self.families = traits.figures["nulls"], columns.families
        self.counts = np.log1p(traits.figures["count"])
        self.quantiles = stacked(list(signed_log(traits.quantiles.T[_QUANTILES])))
        self.styles = _styles(traits)
        self.squares = np.einsum("ij,ij->j", self.styles, self.styles)
        # Many columns share a name, and each name is compared once.
        names: dict[Name, int] = {}
        plain = [Name(name.words, name.weights) for name in columns.called]
        self.name_of = np.array([names.setdefault(name, len(names)) for name in plain], np.intp)
        self.names = Phrases.of_names(list(names))
        tables: dict[tuple[str, ...], int] = {}
        words = [name.table_words for name in columns.called]
        self.table_of = np.array([tables.setdefault(own, len(tables)) for own in words], np.intp)
        self.tables = Phrases.unweighted(list(tables))


def _styles(traits: Traits) -> Array:
    """Characters, shapes and trigrams folded into a few dimensions, which keeps distances."""
    angles = ("letters", "capitals", "digits", "delimiters", "classes", "scripts")
    parts = [(traits.shares[name], 0.4 / SHARE_SCALE) for name in angles]
    parts += [(traits.directions[n], 1 / VECTOR_SCALE) for n in ("shapes", "lengths", "trigrams")]
    styles = np.zeros((_STYLE_DIMENSIONS, len(traits)), np.float32)
    place = 0
    for part, scale in parts:
        for dimension in np.ascontiguousarray(part.T):
            sign = 1 - 2 * (place.bit_count() % 2)
            styles[place % len(styles)] += dimension * np.float32(sign * scale)
            place += 1
    return styles


def rough_logits(one: Outlines, many: Outlines) -> Array:
    return shipped_model().rough.logits(rough_features(one, many))


def rough_features(one: Outlines, many: Outlines) -> Array:
    """By feature, then by column of `many`. `one` holds one column."""
    shared = many.values.shared_with_one(one.values.hashes).astype(np.float32)
    coverage = np.minimum(one.coverages, many.coverages)
    sizes = one.sizes * coverage / one.coverages, many.sizes * coverage / many.coverages
    distances = one.squares + many.squares - 2 * one.styles[:, 0] @ many.styles
    quantile_gaps = np.abs(many.quantiles - one.quantiles)
    spelt, meant = word_likeness(one.names, many.names)
    of_names = [
        one.names.found_in(many.names, spelt)[0],
        one.names.found_in(many.names, meant)[0],
        many.names.found_in(one.names, meant.T)[:, 0],
        words_found(many.names, one.tables)[:, 0],
        np.minimum(one.names.legibility, many.names.legibility),
    ]
    return stacked(
        [
            np.log1p(shared),
            np.sqrt(shared / (np.minimum(*sizes) + 1)),
            np.sqrt(shared / (np.maximum(*sizes) + 1)),
            np.log(distances.clip(0) + 0.02),
            np.log(quantile_gaps[1:-1].sum(axis=0) + 0.03),
            np.log(quantile_gaps[0] + quantile_gaps[-1] + 0.01),
            np.minimum(one.counts, many.counts),
            np.abs(one.counts - many.counts),
            np.abs(one.nulls - many.nulls),
            one.families == many.families,
            np.maximum(one.uniqueness, many.uniqueness),
            *np.sqrt(np.abs(many.figures - one.figures)),
            *one.figures[:-2],  # what kind of column is looked up
            *(feature.take(many.name_of) for feature in of_names),
            words_found(one.names, many.tables)[0].take(many.table_of),
        ]
    )
