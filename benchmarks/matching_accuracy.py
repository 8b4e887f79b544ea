"""The accuracy of match_tables on labelled pairs of tables, and how well it is calibrated."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from attrudf.confidence import SUGGESTED
from attrudf.matching.columns import Columns
from attrudf.matching.pairs import score_pairs, to_confidences
from attrudf.matching.reranker import rerank_tables
from attrudf.matching.tables import pool_equals
from attrudf.models import Model, shipped_model
from attrudf.signature import Array
from training.corpus import folders, read_table, true_matches
from training.tables import profile

_BANDS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 1)
_NARROW_PAIRS = 2000
_SETTINGS = {  # whether names are used, and whether the target keeps its rows
    "With names": (True, True),
    "Names hidden": (False, True),
    "Empty target": (True, False),
}


class LabelledPair(NamedTuple):
    suite: str
    source: Columns
    target: Columns
    truth: Array


def labelled_cases(root: Path, use_names: bool, has_rows: bool) -> Iterator[LabelledPair]:
    for case in (case for suite in folders(root) for case in folders(suite)):
        source, target = (read_table(case / f"{s}.parquet").columns for s in ("source", "target"))
        labels = set(true_matches(case))
        truth = np.array([[(s.name, t.name) in labels for t in target] for s in source])
        target = target if has_rows else [column.rows(slice(0)) for column in target]
        sides = (Columns.of(profile("", s).columns, use_names=use_names) for s in (source, target))
        yield LabelledPair(case.parent.name, *sides, truth)


def best_pairs(confidences: Array, truth: Array) -> tuple[Array, Array]:
    """For each target column, its best confidence and whether that pair is true."""
    best = confidences.argmax(axis=0), np.arange(confidences.shape[1])
    return confidences[best], truth[best]


def figures(confidences: Array, truth: Array) -> tuple[float, float, float]:
    """Recall at truth, in which ties earn nothing; F1 and overconfidence of the default call."""
    ranked = truth.ravel()[np.lexsort((truth.ravel(), -confidences.ravel()))]
    offered, is_right = best_pairs(confidences, truth)
    offered, is_right = offered[offered >= SUGGESTED], is_right[offered >= SUGGESTED]
    return (
        ranked[: truth.sum()].mean(),
        2 * is_right.sum() / (len(offered) + truth.sum()),
        (offered - is_right).mean() if len(offered) else 0,
    )


def report(title: str, cases: Sequence[LabelledPair], model: Model) -> None:
    by_suite, bests = defaultdict(list), []
    for case in cases:
        pairs = score_pairs(case.source, case.target, model["table_pair"])
        confidences, _ = pool_equals(pairs, to_confidences(rerank_tables(pairs)))
        by_suite[case.suite].append(figures(confidences, case.truth))
        bests.append(best_pairs(confidences, case.truth))
    means = {suite: np.mean(own, axis=0) for suite, own in by_suite.items()}
    means["mean of the suites"] = np.mean(list(means.values()), axis=0)
    print(f"{title:24} recall     F1  overconfidence")
    for suite, (recall, f1, excess) in means.items():
        print(f"  {suite:22} {recall:6.3f} {f1:6.3f} {excess:+7.3f}")
    offered, is_right = map(np.concatenate, zip(*bests, strict=True))
    for low, high in pairwise(_BANDS):
        if (inside := (offered >= low) & (offered < high)).any():
            print(
                f"  confidence {low} to {high}: {inside.sum():4} pairs,"
                f" mean {offered[inside].mean():.2f}, right {is_right[inside].mean():.2f}"
            )


def report_unrelated(cases: Sequence[LabelledPair], model: Model) -> None:
    """Sources against other suites' targets. Some such pairs do hold the same kind of thing."""
    narrow = [case for case in cases if case.truth.size <= _NARROW_PAIRS]
    rng, shares = Random(0), []
    for case in narrow:
        other = rng.choice([own for own in narrow if own.suite != case.suite])
        pairs = score_pairs(case.source, other.target, model["table_pair"])
        confidences = to_confidences(rerank_tables(pairs))
        shares.append((confidences.max(axis=0) >= SUGGESTED).sum() / min(confidences.shape))
    print(f"  unrelated tables: {np.mean(shares):.2f} suggestions a column of the narrower")


def main(corpus: Path) -> None:
    for title, setting in _SETTINGS.items():
        cases = list(labelled_cases(corpus / "matching", *setting))
        report(title, cases, shipped_model("matching"))
        report_unrelated(cases, shipped_model("matching"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
