"""Fits the networks of detect_subject and recover_columns, each on what those before it give.

python -m benchmarks.subjects.fit CORPUS
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from attrudf.matching.context import soft_assignment
from attrudf.matching.network import Features, stacked
from attrudf.matching.traits import Traits
from attrudf.matching.value_features import value_features
from attrudf.signature import Array
from attrudf.subjects.alignment import (
    ROUNDS,
    Alignment,
    best_assignment,
    by_signatures,
    context_features,
    rescored,
)
from attrudf.subjects.clusters import DEFAULT_CLUSTERS, groups_of
from attrudf.subjects.networks import Scorers, save_scorers
from attrudf.subjects.recovery import choose_names, name_features
from attrudf.subjects.thresholds import Verdict, judge, set_thresholds
from attrudf.subjects.weighing import steadiness_of, subject_features
from benchmarks.subjects.families import Family, File, read_families
from benchmarks.subjects.training import Constraints, Sample, fit_scorer
from benchmarks.subjects.trials import Trial, drawn_trials, same_columns, trial_weights

Pair = tuple[File, File]  # a table and an example
Alignments = dict[Pair, Alignment]

_OTHERS_TO_ONE = 6  # how often a table is taken to be of another subject than the one in question
_VERDICT_STRIDE = 23  # the published method is slow, and its confidence needs few trials
_FALSE_PAIRS_OF_A_COLUMN = 6  # drawn from the many, and weighted to make up for the rest

_DISTANCES = r"^(?!values_|words_|range_|same_)"
_CONSTRAINTS = {
    "likeness": Constraints(_DISTANCES, r"compared|has_", 5e-3),
    "kinship": Constraints(_DISTANCES, r"compared|has_", 1e-2),
    "round": Constraints(r"mismatch|excess|behind", r"support|typical|paired|width", 1e-3),
    "subject": Constraints(r"usual", r"has_|narrow", 3e-3),
    "name": Constraints(r"^$", r"uses|has_|gap", 1e-3),
    "chosen name": Constraints(r"^$", r"has_|gap|alike", 1e-3),
    "known column": Constraints(r"^$", r"has_|gap", 1e-3),
    "verdict": Constraints(r"excess", r"has_", 1e-3),
}


def fit(families: Sequence[Family]) -> Scorers:
    scorers: Scorers = {}
    trials = drawn_trials(families)
    alignments = fit_alignment(trials, scorers)
    fit_detection(trials, alignments, scorers)
    fit_recovery([trial for trial in trials if trial.is_similar], alignments, scorers)
    fit_verdict(trials[::_VERDICT_STRIDE], scorers)
    return scorers


def fit_alignment(trials: Sequence[Trial], scorers: Scorers) -> Alignments:
    weights: dict[Pair, float] = defaultdict(float)
    own: dict[Pair, Family] = {}
    for trial, weight in zip(trials, trial_weights(trials), strict=True):
        for example in trial.examples:
            weights[trial.file, example] += weight / len(trial.examples)
            if trial.is_similar:
                own[trial.file, example] = trial.family
    truths = {
        pair: _truth(family, pair[0], pair[1].summary.names, weights[pair])
        for pair, family in own.items()
    }
    among_examples = {
        (a, b): 0 for t in trials for a in t.examples for b in t.examples if a is not b
    }
    features = _pair_features([*(weights | among_examples)])
    samples = (Sample(features[pair], *truths[pair]) for pair in truths)
    scorers["likeness"] = fit_scorer(samples, _CONSTRAINTS["likeness"])
    likeness = {pair: scorers["likeness"].log_odds(own) for pair, own in features.items()}

    def paired() -> Iterator[Sample]:
        for pair, weight in weights.items():
            cells = best_assignment(soft_assignment(likeness[pair]))
            chosen = {name: feature[cells] for name, feature in features[pair].items()}
            yield Sample(chosen, np.array(pair in own), np.array(weight / len(cells[0])))

    scorers["kinship"] = fit_scorer(paired(), _CONSTRAINTS["kinship"])
    alignments = {
        (a, b): by_signatures(
            a.summary, b.summary, likeness[a, b], scorers["kinship"].log_odds(own)
        )
        for (a, b), own in features.items()
    }
    for name in ROUNDS:
        samples = (Sample(context_features(alignments[pair]), *truths[pair]) for pair in truths)
        scorers[name] = fit_scorer(samples, _CONSTRAINTS["round"])
        for pair, alignment in alignments.items():
            alignments[pair] = rescored(alignment, scorers[name])
    return alignments


def _pair_features(pairs: Sequence[Pair]) -> dict[Pair, Features]:
    examples = defaultdict(list)
    for file, example in pairs:
        examples[file].append(example)
    result = {}
    for file, own in examples.items():
        others = [signature for example in own for signature in example.summary.signatures]
        features = value_features(Traits.of(file.summary.signatures), Traits.of(others))
        ends = np.cumsum([len(example.summary.names) for example in own])
        parts = np.split(stacked(list(features.values())), ends[:-1], axis=2)
        for example, part in zip(own, parts, strict=True):
            result[file, example] = dict(zip(features, part, strict=True))
    return result


def _truth(family: Family, file: File, names: Sequence[str], weight: float) -> tuple[Array, Array]:
    """Labels and weights for the pairs of a file's columns and some names."""
    same, known = same_columns(family, file.summary.names, names)
    chances = np.where(same, 1, min(_FALSE_PAIRS_OF_A_COLUMN / np.sqrt(same.size), 1))
    is_drawn = np.random.default_rng(list(same.argmax(axis=1))).random(same.shape) < chances
    return same, (known & is_drawn) / chances * weight / min(same.shape)


def fit_detection(trials: Sequence[Trial], alignments: Alignments, scorers: Scorers) -> None:
    features = []
    for trial in trials:
        own = [alignments[trial.file, example] for example in trial.examples]
        steadiness = [
            steadiness_of(
                len(a.summary.names), [alignments[a, b] for b in trial.examples if b is not a]
            )
            for a in trial.examples
        ]
        features.append(subject_features(own, steadiness))
    scorers["subject"] = fit_scorer(_of_subjects(trials, features), _CONSTRAINTS["subject"])


def _of_subjects(trials: Sequence[Trial], features: Sequence[Features]) -> Iterator[Sample]:
    for trial, own, weight in zip(trials, features, trial_weights(trials), strict=True):
        yield Sample(
            own, np.array(trial.is_similar), weight * (1 if trial.is_similar else _OTHERS_TO_ONE)
        )


def fit_recovery(trials: Sequence[Trial], alignments: Alignments, scorers: Scorers) -> None:
    cases = [
        (trial, weight, *name_features([alignments[trial.file, e] for e in trial.examples]))
        for trial, weight in zip(trials, trial_weights(trials), strict=True)
    ]
    samples = (
        Sample(features, *_truth(trial.family, trial.file, names, weight))
        for trial, weight, names, features in cases
    )
    scorers["name"] = fit_scorer(samples, _CONSTRAINTS["name"])

    right, seen = [], []
    for trial, weight, names, features in cases:
        rows, columns, own = choose_names(features, scorers["name"].log_odds(features))
        same, known = same_columns(trial.family, trial.file.summary.names, names)
        right.append(Sample(own, same[rows, columns], known[rows, columns] * weight / len(rows)))
        is_seen = same[rows].any(axis=1)
        is_labelled = is_seen | known[rows].all(axis=1)
        seen.append(Sample(own, is_seen, is_labelled * weight / len(rows)))
    scorers["chosen name"] = fit_scorer(right, _CONSTRAINTS["chosen name"])
    scorers["known column"] = fit_scorer(seen, _CONSTRAINTS["known column"])


def fit_verdict(trials: Sequence[Trial], scorers: Scorers) -> None:
    """The confidence that goes with a verdict of the published method."""
    features = [_published_verdict(trial).features() for trial in trials]
    scorers["verdict"] = fit_scorer(_of_subjects(trials, features), _CONSTRAINTS["verdict"])


def _published_verdict(trial: Trial) -> Verdict:
    prototype, *variants = (example.attributes for example in trial.examples)
    learnt = set_thresholds(prototype, variants, DEFAULT_CLUSTERS, by_distance=False)
    return judge(learnt, groups_of(trial.file.attributes))


if __name__ == "__main__":
    save_scorers(fit(read_families(Path(sys.argv[1]))))
