"""How well subjects are told and names recovered, by networks that never saw the subject.

python -m benchmarks.subjects.accuracy CORPUS

A subject is learnt from its first four files, or from the first alone, and asked about its other
files and those of its rivals. It is the only subject learnt, so no rival helps to reject a file.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attrudf.subjects.detection import SIMILAR, detect, learn_steadiness
from attrudf.subjects.networks import MOST_EXAMPLES, Scorers
from attrudf.subjects.recovery import recover_names
from attrudf.subjects.subject import Subject
from benchmarks.subjects.families import Family, File, folded, read_families
from benchmarks.subjects.fit import fit
from benchmarks.subjects.trials import Trial, rivals, same_columns

_FOLDS = 4
_BINS = 5


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    confidence: float
    restored: list[bool]  # for each header that the subject knows
    strangers_named: list[bool]  # for each column that it has not seen
    names: list[tuple[float, bool]]  # the confidence of each name given, and whether it is right


def main(corpus: Path) -> None:
    report(cross_validate(read_families(corpus)))


def cross_validate(families: Sequence[Family]) -> list[Outcome]:
    origins = list(dict.fromkeys(family.origin for family in families))
    outcomes = []
    for fold in range(_FOLDS):
        left_out = origins[fold::_FOLDS]
        scorers = fit([family for family in families if family.origin not in left_out])
        for family in families:
            if family.origin in left_out:
                outcomes += _outcomes(family, rivals(family, families), scorers)
    return outcomes


def _unseen(family: Family) -> list[File]:
    return family.files[MOST_EXAMPLES:] or family.files[-1:]


def _outcomes(family: Family, others: Sequence[Family], scorers: Scorers) -> Iterator[Outcome]:
    for count in {1, len(family.files) - len(_unseen(family))}:
        files = tuple(family.files[:count])
        examples = tuple(file.summary for file in files)
        subject = Subject(family.name, examples, learn_steadiness(examples, scorers), None, 0)
        for asked in (family, *others):
            for file in _unseen(asked):
                yield _outcome(Trial(asked, file, family, files), subject, scorers)


def _outcome(trial: Trial, subject: Subject, scorers: Scorers) -> Outcome:
    (found,) = detect(trial.file.summary, [subject], scorers)
    outcome = Outcome(trial, found.confidence, [], [], [])
    if not trial.is_similar:
        return outcome
    recovered = recover_names(found.alignments, scorers)
    learnt = [name for example in subject.examples for name in example.names]
    headers = trial.file.summary.names
    for header, same, known in zip(
        headers, *same_columns(trial.family, headers, learnt), strict=True
    ):
        name, confidence = recovered.get(header, ("", 0))
        if same.any() and folded(header):
            outcome.restored.append(folded(name) == folded(header))
        elif known.all() and not same.any():
            outcome.strangers_named.append(bool(name))
        if name and known[learnt.index(name)]:
            outcome.names.append((confidence, same[learnt.index(name)]))
    return outcome


def report(outcomes: Sequence[Outcome]) -> None:
    groups: dict[tuple[str, int], dict[Family, list[Outcome]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for outcome in outcomes:
        trial = outcome.trial
        groups[trial.subject.folder, len(trial.examples)][trial.subject].append(outcome)
    print("| Families | Subjects | Examples | F1 | Names recovered | New columns given a name |")
    print("|---|--:|--:|--:|--:|--:|")
    for (folder, examples), subjects in sorted(groups.items()):
        f1 = np.mean([_f1(own) for own in subjects.values()])
        restored = [[r for outcome in own for r in outcome.restored] for own in subjects.values()]
        named = [n for own in subjects.values() for outcome in own for n in outcome.strangers_named]
        recovery = np.mean([np.mean(own) for own in restored if own])
        print(
            f"| {folder} | {len(subjects)} | {examples} | {f1:.3f} | {recovery:.3f}"
            f" | {sum(named)} of {len(named)} |"
        )
    _calibration("subjects", [(o.confidence, o.trial.is_similar) for o in outcomes])
    _calibration("names", [name for outcome in outcomes for name in outcome.names])


def _f1(outcomes: Sequence[Outcome]) -> float:
    accepted, true = np.array([(o.confidence >= SIMILAR, o.trial.is_similar) for o in outcomes]).T
    return 2 * (accepted & true).sum() / (accepted.sum() + true.sum())


def _calibration(what: str, results: Sequence[tuple[float, bool]]) -> None:
    print(f"\n| Confidence in {what} | Right | Results |\n|--:|--:|--:|")
    confidences, right = np.array(results, float).T
    bins = (confidences * _BINS).astype(int).clip(max=_BINS - 1)
    for own in (bins == number for number in np.unique(bins)):
        print(f"| {confidences[own].mean():.2f} | {right[own].mean():.2f} | {own.sum()} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
