"""Fits the networks that search a catalog."""

from collections.abc import Iterable

import numpy as np

from attrudf.matching.crowd import crowd_context
from attrudf.matching.features import pair_features
from attrudf.matching.network import Network, sigmoid
from attrudf.matching.pairs import Pairs
from attrudf.matching.rough import Outlines, rough_features
from attrudf.signature import Array
from benchmarks.fitting.lookups import TRUE, UNKNOWN, Lookup
from benchmarks.fitting.training import Samples, fit_network


def fit_search(lookups: Iterable[Lookup], pair: Network) -> list[Network]:
    """The networks `link`, `crowd` and `rough`."""
    rng = np.random.default_rng(0)
    for_links, kept = [], []
    for number, lookup in enumerate(lookups):
        features = pair_features(lookup.query, lookup.candidates)
        logits = pair.logits(features.values)[0]
        for_links.append(_drawn(features.values, lookup.answers, logits, rng))
        if number % 2:
            outlines = rough_features(Outlines(lookup.query), Outlines(lookup.candidates))
            kept.append((features, outlines, lookup.answers, lookup.tables, lookup.is_sibling))
    link = fit_network(Samples.join(for_links), 32, penalty=0.1, steps=4000, members=2)
    for_crowds, for_rough = [], []
    for features, outlines, answers, tables, is_sibling in kept:
        pairs = Pairs.judged(features, link)
        context = crowd_context(pairs, tables, is_sibling)
        for_crowds.append(_drawn(context, answers, pairs.logits[0], rng))
        # A soft target, drawn: the shortlist has to hold all that `link` finds at all likely.
        is_likely = rng.random(len(answers)) < sigmoid(pairs.logits[0] / 2)
        for_rough.append(Samples.drawn(outlines, is_likely, 1, np.full(len(is_likely), 0.3), rng))
    crowd = fit_network(Samples.join(for_crowds), 12, penalty=0.1, steps=2000, members=2)
    return [link, crowd, fit_network(Samples.join(for_rough), 20, penalty=0.01, steps=4000)]


def _drawn(features: Array, answers: Array, logits: Array, rng: np.random.Generator) -> Samples:
    truth = answers == TRUE
    chances = (sigmoid(logits + 3) + 0.02) * (answers != UNKNOWN)
    return Samples.drawn(features, truth, 1 / max(truth.sum(), 1) ** 0.5, chances, rng)
