"""All that the pair networks are told of each pair of columns."""

from itertools import product

import numpy as np

from attrudf.matching.columns import Columns, TypeFamily
from attrudf.matching.contents import answer_features, asked_features, held_features, role_features
from attrudf.matching.names import name_features
from attrudf.matching.value_features import least_and_most, scattered, value_features
from attrudf.models import Features
from attrudf.signature import Array

_ALIKE_SPELLING = 0.6


def pair_features(some: Columns, others: Columns) -> Features:
    """Matrices with a row for each of `some`, and a column for each of `others`.

    Features of values are zero where a side has none, and so are those of names.
    """
    (rows, own), (columns, other) = some.filled, others.filled
    features = scattered(value_features(own, other), rows, columns, (len(some), len(others)))
    features |= _telling_features(some, others, features) | _sided_features(some, others)
    # A value that both columns hold shows as shared only if both samples met it.
    least, most = least_and_most("seen", some.seen_shares[:, None], others.seen_shares).values()
    for name, chance in (("contained", least), ("touching", least**0.5), ("covered", most**0.5)):
        features[f"values_{name}"] = np.minimum(features[f"values_{name}"] / chance, 1)
    # Where values are withheld, that none is seen to be shared says little.
    features["withheld"] = np.maximum(some.traits.withheld[:, None], others.traits.withheld)
    features |= held_features(some.held, others.held) | _declared_features(some, others)
    return features | features_of_names(some, others)


def _telling_features(some: Columns, others: Columns, of_values: Features) -> Features:
    """What is shared besides the values that any column may hold, such as 'unknown'."""
    own, other = some.stock_values, others.stock_values
    shared = (np.expm1(of_values["values_shared"]) - np.sign(own) @ np.sign(other).T).clip(0)
    sizes = (
        s.traits.values.sizes - np.count_nonzero(s.stock_values, axis=1) for s in (some, others)
    )
    fewer = np.minimum(np.minimum.outer(*sizes), np.expm1(of_values["values_compared"]))
    stock = least_and_most("stock", (own**2).sum(axis=1)[:, None], (other**2).sum(axis=1))
    return stock | {
        "telling_values_shared": np.log1p(shared),
        "telling_values_contained": shared / (fewer + 0.5),
        "stock_mass": np.sqrt(own @ other.T),
    }


def _sided_features(some: Columns, others: Columns) -> Features:
    """How the side with more distinct values differs: a list of labels repeats none."""
    own, other = some.traits.figures, others.traits.figures
    side = np.sign(own["distinct"][:, None] - other["distinct"])
    side *= (own["count"] > 0)[:, None] & (other["count"] > 0)
    return {
        "sided_uniqueness": side * (own["uniqueness"][:, None] - other["uniqueness"]),
        "sided_count": side * (np.log1p(own["count"])[:, None] - np.log1p(other["count"])),
    }


def features_of_names(some: Columns, others: Columns) -> Features:
    """Those that are zero where neither side has names."""
    forth, back = (
        answer_features(asking.names, asking.asked, holding.held, holding.traits)
        for asking, holding in ((some, others), (others, some))
    )
    features = {name: np.maximum(forth[name], back[name].T) for name in forth}
    features |= role_features(some.names, others.names)
    return features | asked_features(some.asked, others.asked) | _best_name_features(some, others)


def _best_name_features(some: Columns, others: Columns) -> Features:
    """For each pair, those of the names or the comments that agree best."""
    topics = some.traits.directions["topic"], others.traits.directions["topic"]
    sides = (
        [names for names in (s.name_arrays, s.comment_arrays) if names] for s in (some, others)
    )
    best, *rest = (name_features(own, other, topics) for own, other in product(*sides))
    for features in rest:
        is_better = name_likeness(features) > name_likeness(best)
        best = {name: np.where(is_better, features[name], best[name]) for name in best}
    # Two names without a known word in them say nothing, unless they are spelt alike.
    are_telling = (best["most_known_name"] > 0) | (best["spelling"] > _ALIKE_SPELLING)
    are_telling = (are_telling | (best["most_spelt"] > 0)) & (best["least_name_words"] > 0)
    return {name: feature * are_telling for name, feature in best.items()}


def name_likeness(features: Features) -> Array:
    """From 0 to 1."""
    return (features["least_meant"] + features["most_meant"] + features["spelling"]) / 3


def _declared_features(some: Columns, others: Columns) -> Features:
    own, other = some.families[:, None], others.families
    lengths = some.max_lengths[:, None], others.max_lengths
    counts = some.traits.figures["count"][:, None], others.traits.figures["count"]
    fills = _fills(some, others), _fills(others, some).T
    return {
        "same_family": own == other,
        "same_max_length": (lengths[0] == lengths[1]) & (lengths[1] > 0),
        "fill": np.maximum(*fills).clip(max=1),
        "overflow": np.log(np.maximum(*fills).clip(min=1)),
        "misfit": np.maximum(_misfits(some, others), _misfits(others, some).T),
        **least_and_most("declared_text", own == TypeFamily.TEXT, other == TypeFamily.TEXT),
        **least_and_most("filled", counts[0] > 0, counts[1] > 0),
    }


def _fills(some: Columns, others: Columns) -> Array:
    """Each longest value of one side as a share of each declared length of the other."""
    room = np.where(others.max_lengths > 0, others.max_lengths, np.inf)
    return some.traits.figures["longest"][:, None] / room


def _misfits(some: Columns, others: Columns) -> Array:
    """The share of each column's values that each declared type of the other side would refuse."""
    figures = some.traits.figures
    fits = np.ones((len(some), len(TypeFamily)), np.float32)
    fits[:, TypeFamily.INTEGER] = figures["integers"]
    fits[:, TypeFamily.DECIMAL] = figures["integers"] + figures["decimals"]
    fits[:, TypeFamily.MOMENT] = np.maximum(figures["dates"], some.held.dates)
    fits[:, TypeFamily.BOOLEAN] = figures["distinct"] <= 2
    fits[:, TypeFamily.OTHER] = some.families == TypeFamily.OTHER
    return ((1 - fits) * (figures["count"] > 0)[:, None])[:, others.families]
