"""How well subjects are told and names recovered, on the real files of the corpus.

A subject is learnt from its first four files, or from the first alone, and asked about the later
files of every subject. It is the only subject learnt, so no rival helps to reject a file.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attrudf.confidence import SUGGESTED
from attrudf.models import Model, shipped_model
from attrudf.subjects.detection import detect, learn_stability
from attrudf.subjects.recovery import recover_names
from attrudf.subjects.subject import Subject
from training.subjects.families import Family, corpus_families, header_key

_EXAMPLES = 4
_BINS = (0.1, 0.3, 0.5, 0.7, 0.9)
_NO_HEADER = re.compile(r"column\d+")  # what DuckDB calls a column whose header is blank


@dataclass(frozen=True)
class SubjectAnswers:
    """Of one subject, learnt from some examples."""

    examples: int
    detections: list[tuple[float, bool]]  # a confidence, and whether the file is of the subject
    names: list[tuple[float, bool]]  # the same for each header that the examples have; 0 if unnamed


def main(corpus: Path) -> None:
    families = list(corpus_families(corpus))
    report("The shipped weights", outcomes(families, shipped_model("subjects")))


def outcomes(families: Sequence[Family], model: Model) -> Iterator[SubjectAnswers]:
    for family in families:
        for count in (_EXAMPLES, 1):
            examples = tuple(file.summary for file in family.files[:count])
            subject = Subject(family.name, examples, learn_stability(examples, model), None, 0)
            learnt = {header_key(name) for example in examples for name in example.names}
            outcome = SubjectAnswers(count, [], [])
            for file in (file for asked in families for file in asked.files[_EXAMPLES:]):
                (found,) = detect(file.summary, [subject], model)
                outcome.detections.append((found.confidence, file in family.files))
                if file not in family.files:
                    continue
                recovered = recover_names(found.alignments, model)
                for header in file.summary.names:
                    if header_key(header) in learnt and not _NO_HEADER.fullmatch(header):
                        name, confidence = recovered.get(header, ("", 0))
                        outcome.names.append((confidence, header_key(name) == header_key(header)))
            yield outcome


def report(title: str, results: Iterable[SubjectAnswers]) -> None:
    by_examples = defaultdict(list)
    for outcome in results:
        by_examples[outcome.examples].append(outcome)
    print(f"\n{title}")
    for examples, own in by_examples.items():
        f1 = np.mean([_f1(outcome.detections) for outcome in own])
        names = np.mean([np.mean([right for _, right in o.names]) for o in own if o.names])
        print(f"  examples {examples}: F1 {f1:.3f}, names recovered {names:.3f}")
        print("    subjects:", _calibration([result for o in own for result in o.detections]))
    every = [outcome for own in by_examples.values() for outcome in own]
    print("  names:", _calibration([result for o in every for result in o.names if result[0]]))


def _f1(detections: Sequence[tuple[float, bool]]) -> float:
    accepted, true = np.array([(c >= SUGGESTED, is_true) for c, is_true in detections]).T
    return 2 * (accepted & true).sum() / (accepted.sum() + true.sum())


def _calibration(results: Sequence[tuple[float, bool]]) -> str:
    confidences, right = np.array(results, float).T
    bins = np.digitize(confidences, _BINS)
    return "; ".join(
        f"{confidences[own].mean():.2f} right {right[own].mean():.2f} of {own.sum()}"
        for own in (bins == number for number in np.unique(bins))
    )
