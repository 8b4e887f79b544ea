"""The accuracy of match_tables on labelled pairs of tables, and how well it is calibrated.

The networks have seen none of these tables. The calibration is fitted anew without each suite.
"""

import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from attrudf.confidence import SUGGESTED
from attrudf.matching.network import shipped_model, to_confidences
from attrudf.signature import Array
from benchmarks.fitting.calibration import Scored, best_pairs, fit_calibration, score_suites

_BANDS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 1)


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


def report(cases: list[Scored]) -> None:
    suites = dict.fromkeys(case.suite for case in cases)
    calibrations = {s: fit_calibration([c for c in cases if c.suite != s]) for s in suites}
    for has_names in (True, False):
        by_suite, bests = defaultdict(list), []
        for case in (case for case in cases if case.has_names == has_names):
            confidences = to_confidences(calibrations[case.suite].logits(case.logits[None]))
            by_suite[case.suite].append(figures(confidences, case.truth))
            bests.append(best_pairs(confidences, case.truth))
        means = {suite: np.mean(own, axis=0) for suite, own in by_suite.items()}
        means["mean of the suites"] = np.mean(list(means.values()), axis=0)
        print(f"{'With names' if has_names else 'Names hidden':24} recall     F1  overconfidence")
        for suite, (recall, f1, excess) in means.items():
            print(f"  {suite:22} {recall:6.3f} {f1:6.3f} {excess:+7.3f}")
        offered, is_right = map(np.concatenate, zip(*bests, strict=True))
        for low, high in pairwise(_BANDS):
            if (inside := (offered >= low) & (offered < high)).any():
                print(
                    f"  confidence {low} to {high}: {inside.sum():4} pairs,"
                    f" mean {offered[inside].mean():.2f}, right {is_right[inside].mean():.2f}"
                )


def main(corpus: Path) -> None:
    model = shipped_model()
    report(list(score_suites(corpus / "matching", model.pair, model.table, model.review)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
