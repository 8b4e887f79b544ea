"""Which subject a table is of, by the default method."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attrudf.signature import Array
from attrudf.subjects.subject import Subject, Summary


@dataclass(frozen=True)
class Detection:
    subject: Subject
    confidence: float
    evidence: str


def _paired(table: Summary, example: Summary) -> tuple[Array, Array, Array]:
    from scipy.optimize import linear_sum_assignment

    parts = ("forms", "lengths", "shapes")
    one, other = (
        np.sqrt([np.concatenate([s.shares(part) for part in parts]) for s in summary.signatures])
        for summary in (table, example)
    )
    likeness = one @ other.T / len(parts)
    rows, columns = linear_sum_assignment(likeness, maximize=True)
    return rows, columns, likeness[rows, columns]


def detect(table: Summary, subjects: Sequence[Subject]) -> list[Detection]:
    detections = []
    for subject in subjects:
        best = max(
            _paired(table, e)[2].sum() / max(len(table.names), len(e.names))
            for e in subject.examples
        )
        detections.append(Detection(subject, float(best) ** 3, f"columns {best:.0%} alike"))
    return sorted(detections, key=lambda detection: -detection.confidence)


def recover(table: Summary, subject: Subject) -> list[tuple[str | None, float | None]]:
    names: list[tuple[str | None, float | None]] = [(None, None)] * len(table.names)
    for row, column, likeness in zip(*_paired(table, subject.examples[0]), strict=True):
        names[row] = subject.examples[0].names[column], float(likeness)
    return names
