"""The default method: learning a subject, and telling which subject a table is of."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from attrudf.matching.network import sigmoid
from attrudf.signature import Array
from attrudf.subjects.alignment import Alignment, align
from attrudf.subjects.networks import MOST_EXAMPLES, Scorers
from attrudf.subjects.subject import Subject, Summary
from attrudf.subjects.weighing import column_features, steadiness_of, subject_features

SIMILAR = 0.5  # the confidence from which a table counts as being of a subject

_NAMES_IN_EVIDENCE = 3


@dataclass(frozen=True)
class Detection:
    subject: Subject
    confidence: float
    evidence: str
    alignments: Sequence[Alignment]  # with each of the subject's examples


def learn_steadiness(examples: Sequence[Summary], scorers: Scorers) -> tuple[Array, ...]:
    """Each example meets only the next few, so that the work grows in step with their number."""
    steadiness = []
    for i, example in enumerate(examples):
        others = [*examples[i + 1 :], *examples[:i]][: MOST_EXAMPLES - 1]
        alignments = align(example, others, scorers) if others else []
        steadiness.append(steadiness_of(len(example.names), alignments))
    return tuple(steadiness)


def detect(table: Summary, subjects: Sequence[Subject], scorers: Scorers) -> list[Detection]:
    """Best first. A subject loses confidence by as much as another explains the table better."""
    examples = [example for subject in subjects for example in subject.examples]
    aligned = iter(align(table.in_order_of_content(), examples, scorers))
    alignments = [list(islice(aligned, len(subject.examples))) for subject in subjects]
    weighed = [_weigh(*pair, scorers) for pair in zip(subjects, alignments, strict=True)]
    best = max(log_odds for log_odds, _ in weighed)
    detections = [
        Detection(subject, float(sigmoid(best) * np.exp(log_odds - best)), evidence, own)
        for subject, own, (log_odds, evidence) in zip(subjects, alignments, weighed, strict=True)
    ]
    return sorted(detections, key=lambda detection: -detection.confidence)


def _weigh(
    subject: Subject, alignments: Sequence[Alignment], scorers: Scorers
) -> tuple[Array, str]:
    columns = column_features(alignments, subject.steadiness)
    weighed = scorers["column"].log_odds(columns)
    features = subject_features(alignments, subject.steadiness, columns, weighed)
    evidence = f"{(weighed > 0).sum()} of {len(weighed)} columns with values fit"
    return scorers["subject"].log_odds(features), f"{evidence}; {_nearest(alignments)}"


def _nearest(alignments: Sequence[Alignment]) -> str:
    nearest = max(alignments, key=lambda alignment: alignment.nearness)
    example, (rows, columns) = nearest.example, nearest.pairs
    is_missing = example.filled.copy()
    is_missing[columns] = np.maximum(nearest.kinship, nearest.log_odds)[rows, columns] < 0
    missing = [example.names[i] for i in np.flatnonzero(is_missing)]
    if not missing:
        return f"has all the columns of {example.table_name}"
    listed, more = ", ".join(missing[:_NAMES_IN_EVIDENCE]), len(missing) - _NAMES_IN_EVIDENCE
    return f"of {example.table_name} it lacks {listed}" + (f" and {more} more" if more > 0 else "")
