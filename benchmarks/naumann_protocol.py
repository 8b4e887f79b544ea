"""Section 4.3 of Naumann et al. on DBLP and ACM: how often Bayes names the wrong column.

Accuracy draws training and test values, without overlap, from one database; sensitivity trains on
one and tests on the other.
"""

from pathlib import Path

import duckdb
import numpy as np

from attrudf.matching.paper import classify
from attrudf.signature import Texts, compute_signatures

TRAINING_SIZES = 50, 100, 250, 500, 1000
TEST_SIZES = 1, 2, 4, 8, 16, 32, 64, 128
RUNS = 1000


def read_columns(path: Path) -> list[Texts]:
    table = duckdb.read_parquet(str(path)).project("COLUMNS(*)::VARCHAR").to_arrow_table()
    return [Texts.of(table[name].drop_null().to_pylist()) for name in sorted(table.column_names)]


def error_rates(
    training: list[Texts], testing: list[Texts], size: int, rng: np.random.Generator
) -> np.ndarray:
    """In per cent, for each of TEST_SIZES."""
    wrong = np.zeros(len(TEST_SIZES))
    for _ in range(RUNS):
        orders = [rng.permutation(len(column)) for column in training]
        learnt = compute_signatures(
            [c[order[:size]] for c, order in zip(training, orders, strict=True)]
        )
        if testing is not training:
            orders = [rng.permutation(len(column)) for column in testing]
        for truth, (column, order) in enumerate(zip(testing, orders, strict=True)):
            tests = compute_signatures([column[order[-count:]] for count in TEST_SIZES])
            wrong += [classify("bayes", test, learnt)[0][0] != truth for test in tests]
    return 100 * wrong / RUNS / len(testing)


def main(corpus: Path) -> None:
    case = corpus / "matching/magellan/dblp_acm"
    dblp, acm = read_columns(case / "source.parquet"), read_columns(case / "target.parquet")
    rng = np.random.default_rng(0)
    for name, training, testing in (
        ("DBLP", dblp, dblp),
        ("ACM", acm, acm),
        ("DBLP to ACM", dblp, acm),
    ):
        print(f"{name + ', % wrong; test values:':36}", *(f"{count:6}" for count in TEST_SIZES))
        for size in TRAINING_SIZES:
            rates = error_rates(training, testing, size, rng)
            print(f"{size:20} training values", *(f"{rate:6.1f}" for rate in rates))
