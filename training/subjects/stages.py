"""Fits each network on what those before it give, in the order in which a call runs them."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from attrudf.matching.reranker import soft_assignment
from attrudf.models import Features, Model, Network
from attrudf.signature import Array
from attrudf.subjects.alignment import (
    ROUNDS,
    Alignment,
    best_assignment,
    context_features,
    predict,
    rescored,
)
from attrudf.subjects.clusters import DEFAULT_CLUSTERS, check_thresholds, groups_of, set_thresholds
from attrudf.subjects.detection import column_stability, subject_features
from attrudf.subjects.recovery import choose_names, name_features, reconciled
from training.fitting import Examples, fit_linear, fit_network
from training.subjects.families import File, header_key
from training.subjects.trials import Case, Pair

Alignments = dict[Case, dict[Pair, Alignment]]

_FALSE_PAIRS_OF_A_COLUMN = 3  # drawn from the many, and weighted to make up for the rest
_CLUSTERS_STRIDE = 7  # the method 'clusters' is slow, and its confidence needs few cases
_OTHERS_TO_ONE = 6  # for that method, how often a table is of another subject
# A prototype alone does not show what may vary, so a wrong yes is made to cost more.
_COST_WITHOUT_VARIANTS = 2

_fit = partial(fit_network, steps=2000, members=2)


def fit_stages(cases: Sequence[Case]) -> Model:
    model, alignments = fit_alignment(cases)
    model["subject"] = _fit(Examples.join(list(_subject_examples(alignments))), 8, penalty=0.2)
    return model | fit_recovery(alignments, model) | {"clusters": _fit_clusters(cases)}


def fit_alignment(cases: Sequence[Case]) -> tuple[dict[str, Network], Alignments]:
    rng = np.random.default_rng(0)
    same_column = _fit(Examples.join([_column_examples(c, rng) for c in cases]), 16, penalty=1)
    examples = Examples.join([_paired_examples(case, same_column) for case in cases])
    model = {"same_column": same_column, "same_subject": _fit(examples, 16, penalty=1)}
    alignments = {case: _by_signatures(case, model) for case in cases}
    for name in ROUNDS:
        parts = [
            _drawn(context_features(alignment), *_truth(case, table, example.summary.names), rng)
            for case, own in alignments.items()
            for (table, example), alignment in list(own.items())[::2]
            if table in case.own
        ]
        model[name] = _fit(Examples.join(parts), 16, penalty=0.3)
        for own in alignments.values():
            own.update({pair: rescored(alignment, model[name]) for pair, alignment in own.items()})
    return model, alignments


def _column_examples(case: Case, rng: np.random.Generator) -> Examples:
    """Each pair of columns from two files of one subject: are they the same column?"""
    features = case.signature_features()
    truth = np.zeros((3, *features["withheld"].shape))
    for (table, example), (rows, columns) in case.cells.items():
        if table in case.own:
            truth[:, rows, columns] = _truth(case, table, example.summary.names)
    labels, weights, chances = truth
    return _drawn(features, labels > 0, weights, chances / 2, rng)


def _paired_examples(case: Case, same_column: Network) -> Examples:
    """Each pair of the best assignment of two files: are the files of one subject?"""
    features = case.signature_features()
    logits = predict(same_column, features)
    labels, weights = np.zeros(logits.shape, bool), np.zeros(logits.shape)
    for (table, example), cells in case.cells.items():
        rows, columns = best_assignment(soft_assignment(logits[cells]))
        filled = table.summary.filled[rows] & example.summary.filled[columns]
        labels[cells] = table in case.own
        weights[cells][rows, columns] = filled * case.weights[table] / len(rows)
    return _weighted(features, labels, weights)


def _by_signatures(case: Case, model: Model) -> dict[Pair, Alignment]:
    features = case.signature_features()
    column, subject = (predict(model[name], features) for name in ("same_column", "same_subject"))
    return {
        (a, b): Alignment(a.summary, b.summary, column[cells], subject[cells], column[cells])
        for (a, b), cells in case.cells.items()
    }


def _subject_examples(alignments: Alignments) -> Iterator[Examples]:
    for case, own in alignments.items():
        for trial in case.trials:
            stability = [
                column_stability(a.summary, [own[a, b] for b in trial.examples if b is not a])
                for a in trial.examples
            ]
            features = subject_features([own[trial.table, e] for e in trial.examples], stability)
            is_costly = len(trial.examples) == 1 and not trial.is_similar
            weight = trial.weight * (_COST_WITHOUT_VARIANTS if is_costly else 1)
            yield Examples.of(features, np.array(trial.is_similar), weight)


def fit_recovery(alignments: Alignments, model: Model) -> dict[str, Network]:
    questions = [
        (case, trial.table, [own[trial.table, e] for e in trial.examples])
        for case, own in alignments.items()
        for trial in case.trials
        if trial.is_similar
    ]
    rng, parts = np.random.default_rng(0), []
    for case, table, aligned in questions:
        names, features = name_features(aligned)
        same, weights, chances = _truth(case, table, names)
        # Of the several names that a column has had, the table's own header is the one wanted.
        exact = np.equal.outer(
            *([header_key(n) for n in own] for own in (table.summary.names, names))
        )
        labels = np.where(exact.any(axis=1, keepdims=True), exact, same)
        parts.append(_drawn(features, labels, weights, chances, rng))
    name = _fit(Examples.join(parts), 16, penalty=0.2)

    right, seen = [], []
    for case, table, aligned in questions:
        names, features = name_features(reconciled(aligned, {**model, "name": name}))
        rows, columns, chosen = choose_names(features, predict(name, features))
        same, known = (own[rows] for own in case.family.same_columns(table.summary.names, names))
        cells, weight = (np.arange(len(rows)), columns), case.weight / len(rows)
        right.append(Examples.of(chosen, same[cells], known[cells] * weight))
        is_seen = same.any(axis=1)
        seen.append(Examples.of(chosen, is_seen, (is_seen | known.all(axis=1)) * weight))
    return {
        "name": name,
        "chosen_name": _fit(Examples.join(right), 8, penalty=0.3),
        "known_column": _fit(Examples.join(seen), 8, penalty=0.3),
    }


def _fit_clusters(cases: Sequence[Case]) -> Network:
    """The confidence that goes with the answer of the method 'clusters'."""
    parts = []
    for case in cases[::_CLUSTERS_STRIDE]:
        prototype, *variants = (example.attributes() for example in case.examples)
        learnt = set_thresholds(prototype, variants, DEFAULT_CLUSTERS, by_distance=False)
        unseen, others = case.own[len(case.examples) :], list(case.others)[-2:]
        for files, weight in ((unseen, 1), (others, _OTHERS_TO_ONE)):
            for file in files:
                features = check_thresholds(learnt, groups_of(file.attributes())).features()
                parts.append(Examples.of(features, np.array(files is unseen), weight / len(files)))
    return fit_linear(Examples.join(parts), penalty=1)


def _truth(case: Case, table: File, names: Sequence[str]) -> tuple[Array, Array, Array]:
    """For each column of a table with each name: its label, its weight, its chance to be drawn."""
    same, known = case.family.same_columns(table.summary.names, names)
    chances = np.where(same, 1, min(_FALSE_PAIRS_OF_A_COLUMN / np.sqrt(same.size), 1))
    return same, known * case.weight / min(same.shape), chances


def _drawn(
    features: Features, labels: Array, weights: Array, chances: Array, rng: np.random.Generator
) -> Examples:
    is_drawn = rng.random(labels.shape) < chances
    return _weighted(features, labels, np.where(is_drawn, weights / chances.clip(1e-9), 0))


def _weighted(features: Features, labels: Array, weights: Array) -> Examples:
    """Without the examples that have no weight."""
    kept = weights > 0
    chosen = {name: np.broadcast_to(own, kept.shape)[kept] for name, own in features.items()}
    return Examples.of(chosen, labels[kept], weights[kept])
