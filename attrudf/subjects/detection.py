"""The default method: how sure it is that a table is of a subject.

The examples set the standard. The more alike they are to each other, the more alike the table must
be, and it should have the columns that they all have.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from attrudf.models import Features, Model, sigmoid
from attrudf.signature import Array, encode
from attrudf.subjects.alignment import Alignment, align, logit, predict
from attrudf.subjects.associations import MATRIX_NAMES
from attrudf.subjects.subject import Subject, TableSummary

TRAINING_EXAMPLES = 4  # the most that a subject has in training

_UNPAIRED = -4.0  # the logit of a column with no partner; a bad partner counts no worse
_CORRELATION = MATRIX_NAMES.index("correlation")
_CHANCE_AGREEMENT = 0.3  # so that a few weak correlations that agree count for little
_NAMES_IN_EVIDENCE = 3
# On real files, a subject with variants is right less often than the network says in the middle,
# and more often at the top. docs/subjects.md says how these were chosen.
_SLOPE, _OFFSET = 1.4, -0.5
_OF_A_COPY = 2.0  # the least logit of a table with an example's very values, however few columns


@dataclass(frozen=True)
class Detection:
    subject: Subject
    confidence: float
    evidence: str
    alignments: Sequence[Alignment]  # with each of the subject's examples


def learn_stability(examples: Sequence[TableSummary], model: Model) -> tuple[Array, ...]:
    """Each example is aligned with only the next few, to keep the work linear in their number."""
    stability = []
    for i, example in enumerate(examples):
        others = [*examples[i + 1 :], *examples[:i]][: TRAINING_EXAMPLES - 1]
        stability.append(column_stability(example, align(example, others, model) if others else []))
    return tuple(stability)


def column_stability(example: TableSummary, with_others: Sequence[Alignment]) -> Array:
    """Two rows of logits: how alike each column's best partner is, and how often it has one."""
    if not with_others:
        return np.zeros((2, len(example.names)))
    alike = np.array([_of_partners(a, a.same_column) for a in with_others])
    paired = sigmoid(np.array([_of_partners(a, a.logits) for a in with_others]))
    return np.round([alike.max(axis=0), logit(paired.mean(axis=0))], 2)


def detect(table: TableSummary, subjects: Sequence[Subject], model: Model) -> list[Detection]:
    """Best first. A subject loses confidence by as much as another explains the table better."""
    examples = [example for subject in subjects for example in subject.examples]
    aligned = iter(align(table.in_order_of_content(), examples, model))
    alignments = [list(islice(aligned, len(subject.examples))) for subject in subjects]
    logits = [
        _calibrated(predict(model["subject"], subject_features(own, subject.stability)), subject)
        for subject, own in zip(subjects, alignments, strict=True)
    ]
    logits = [
        np.maximum(logit, _OF_A_COPY) if any(_is_copy(table, e) for e in own.examples) else logit
        for own, logit in zip(subjects, logits, strict=True)
    ]
    best = max(logits)
    detections = [
        Detection(subject, float(sigmoid(best) * np.exp(score - best)), _evidence(own), own)
        for subject, own, score in zip(subjects, alignments, logits, strict=True)
    ]
    return sorted(detections, key=lambda detection: -detection.confidence)


def _is_copy(table: TableSummary, example: TableSummary) -> bool:
    sides = table.signatures, example.signatures
    own, theirs = (sorted(signature.count for signature in side) for side in sides)
    return own == theirs and set(map(encode, sides[0])) == set(map(encode, sides[1]))


def _calibrated(score: Array, subject: Subject) -> Array:
    return _SLOPE * score + _OFFSET if len(subject.examples) > 1 else score


def subject_features(alignments: Sequence[Alignment], stability: Sequence[Array]) -> Features:
    filled = alignments[0].table.filled
    # Each has a row for each example, and a column for each of the table's columns with values.
    same_subject = np.array([_of_partners(a, a.same_subject)[filled] for a in alignments])
    same_column = np.array([_of_partners(a, a.same_column)[filled] for a in alignments])
    logits = np.array([_of_partners(a, a.logits)[filled] for a in alignments])
    usual, core_same_subject, core_paired = [], [], []
    for a, (alike, common) in zip(alignments, stability, strict=True):
        usual.append(sigmoid(alike[a.example.filled]).mean())
        core = (
            sigmoid(common) ** 2 * a.example.filled
        )  # columns that few examples have weigh little
        core /= core.sum()
        core_same_subject.append(_of_partners(a, a.same_subject, side=1) @ core)
        core_paired.append(sigmoid(_of_partners(a, a.logits, side=1)) @ core)
    has_variants = len(alignments) > 1
    width = min(filled.sum(), max(a.example.filled.sum() for a in alignments))
    features = {
        "same_subject": same_subject.max(axis=0).mean(),
        "other_subject": (-same_subject.max(axis=0)).clip(0).mean(),
        "core_same_subject": np.max(core_same_subject),
        "same_column": sigmoid(same_column.max(axis=0)).mean(),
        "usual_same_column": has_variants * np.mean(usual),
        "table_paired": sigmoid(logits).mean(axis=1).max(),
        "core_paired": np.mean(core_paired),
        "correlations_agree": np.max([_agreement(a) for a in alignments]),
        "narrowness": 1 / width,
        "has_variants": has_variants,
    }
    return {name: np.asarray(feature) for name, feature in features.items()}


def _of_partners(alignment: Alignment, logits: Array, side: int = 0) -> Array:
    """For each column of the table (side 0) or of the example (side 1), the logit of its pair."""
    result = np.full(logits.shape[side], _UNPAIRED)
    result[alignment.pairs[side]] = logits[alignment.pairs].clip(_UNPAIRED)
    return result


def _agreement(alignment: Alignment) -> Array:
    """From -1 to 1: whether the paired columns correlate in the table as they do in the example."""
    (own, own_weights), (other, other_weights) = (
        [part[_CORRELATION][columns][:, columns] for part in side.matrices]
        for side, columns in zip((alignment.table, alignment.example), alignment.pairs, strict=True)
    )
    weights = own_weights * other_weights
    squares = (weights * (own**2 + other**2)).sum()
    return 2 * (weights * own * other).sum() / (squares + _CHANCE_AGREEMENT)


def _evidence(alignments: Sequence[Alignment]) -> str:
    fitting = {row for alignment in alignments for row in _fitting_pairs(alignment)[0]}
    counted = f"{len(fitting)} of {alignments[0].table.filled.sum()} columns with values fit"
    nearest = max(alignments, key=lambda alignment: alignment.layout_score)
    example = nearest.example
    is_missing = example.filled.copy()
    is_missing[_fitting_pairs(nearest)[1]] = False
    missing = [example.names[i] for i in np.flatnonzero(is_missing)]
    if not missing:
        return f"{counted}; has all the columns of {example.table_name}"
    listed, more = ", ".join(missing[:_NAMES_IN_EVIDENCE]), len(missing) - _NAMES_IN_EVIDENCE
    listed += f" and {more} more" if more > 0 else ""
    return f"{counted}; of {example.table_name} it lacks {listed}"


def _fitting_pairs(alignment: Alignment) -> tuple[Array, Array]:
    rows, columns = alignment.pairs
    fits = np.maximum(alignment.same_subject[rows, columns], alignment.logits[rows, columns]) >= 0
    return rows[fits], columns[fits]
