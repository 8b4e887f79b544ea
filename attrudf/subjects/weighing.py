"""The features by which a table is judged to be of a subject.

Each column is weighed by its kinship to its partners, against the kinship that those have among
the examples: a column that is the same in every example must be the same in the table too.
"""

from collections.abc import Sequence

import numpy as np

from attrudf.matching.network import sigmoid
from attrudf.matching.value_features import Features
from attrudf.signature import Array
from attrudf.subjects.alignment import Alignment
from attrudf.subjects.networks import MOST_EXAMPLES

UNPAIRED = -4.0  # as log-odds: a bad partner counts no worse than none


def steadiness_of(width: int, to_other_examples: Sequence[Alignment]) -> Array:
    """Two rows: the greatest and the mean kinship of an example's columns to their partners."""
    if not to_other_examples:
        return np.zeros((2, width))
    kinships = _of_partners(to_other_examples, [a.kinship for a in to_other_examples])
    return np.round([kinships.max(axis=0), kinships.mean(axis=0)], 2)


def column_features(alignments: Sequence[Alignment], steadiness: Sequence[Array]) -> Features:
    """For each column of the table that has values."""
    filled = alignments[0].table.filled
    kinships = _of_partners(alignments, [a.kinship for a in alignments])[:, filled]
    log_odds = _of_partners(alignments, [a.log_odds for a in alignments])[:, filled]
    usual = np.zeros((len(alignments), 2, len(filled)))
    for i, alignment in enumerate(alignments):
        rows, columns = alignment.pairs
        usual[i][:, rows] = steadiness[i][:, columns]
    usual_best, usual_mean = usual[kinships.argmax(axis=0), :, np.flatnonzero(filled)].T
    return {
        "best_kinship": kinships.max(axis=0),
        "mean_kinship": kinships.mean(axis=0),
        "best_log_odds": log_odds.max(axis=0),
        "usual_best": usual_best,
        "usual_mean": usual_mean,
        "log_examples": np.log(min(len(alignments), MOST_EXAMPLES)),
        "has_variants": np.array(len(alignments) > 1),
    }


def subject_features(
    alignments: Sequence[Alignment], steadiness: Sequence[Array], columns: Features, weighed: Array
) -> Features:
    """`weighed` are the log-odds that each column alone gives."""
    width = len(weighed)
    widths = np.array([alignment.example.filled.sum() for alignment in alignments])
    kin = np.array([sigmoid(a.kinship[a.pairs]).sum() for a in alignments])
    paired = np.array([sigmoid(a.log_odds[a.pairs]).sum() for a in alignments])
    own = [
        usual[0, a.example.filled].mean() for a, usual in zip(alignments, steadiness, strict=True)
    ]
    has_variants = columns["has_variants"]
    lead = columns["best_kinship"].mean() - np.array([np.mean(own), np.min(own)])
    return {
        "mean_column": weighed.mean(),
        "kin_columns": sigmoid(weighed).mean(),
        "column_sum": np.arcsinh(weighed.sum()),
        "best_column": weighed.max(),
        "worst_column": weighed.min(),
        "mean_kin": (kin / np.sqrt(width * widths)).mean(),
        "best_kin": (kin / np.sqrt(width * widths)).max(),
        "paired_of_table": paired.max() / width,
        "paired_of_example": (paired / widths).max(),
        "width_gap": np.abs(np.log(width / widths)).min(),
        "lead_on_mean": has_variants * lead[0],
        "lead_on_worst": has_variants * min(lead[1], 0),
        "narrowness": np.array(1 / min(width, widths.max())),
        "log_examples": columns["log_examples"],
        "has_variants": has_variants,
    }


def _of_partners(alignments: Sequence[Alignment], scores: Sequence[Array]) -> Array:
    """For each example and each column of the table, the score of that column's pair."""
    result = np.full((len(alignments), len(alignments[0].table.names)), UNPAIRED)
    for row, alignment, score in zip(result, alignments, scores, strict=True):
        row[alignment.pairs[0]] = score[alignment.pairs].clip(UNPAIRED)
    return result
