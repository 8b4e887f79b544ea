"""What withholding rare values costs: matching a source that went through an export document."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from attrudf.catalog.document import read_document, read_signature, write_document
from attrudf.matching.columns import Columns
from attrudf.matching.pairs import score_pairs, to_confidences
from attrudf.matching.reranker import rerank_tables
from attrudf.models import shipped_model
from attrudf.tables import ColumnProfile, TableProfile
from benchmarks.matching_accuracy import figures
from training.corpus import folders, read_table, true_matches
from training.tables import profile


def imported(table: TableProfile, with_values: bool) -> list[ColumnProfile]:
    [exported] = read_document(write_document([table], with_values=with_values))
    pairs = zip(table.columns, exported["columns"], strict=True)
    return [replace(own, signature=read_signature(column["signature"])) for own, column in pairs]


def scores(case: Path) -> Iterator[float]:
    """F1 from the full and from the safe export, with names and then without."""
    source, target = (read_table(case / f"{s}.parquet").columns for s in ("source", "target"))
    labels = set(true_matches(case))
    truth = np.array([[(s.name, t.name) in labels for t in target] for s in source])
    far, near, model = profile("src", source), profile("dst", target), shipped_model("matching")
    exports = [imported(far, with_values) for with_values in (True, False)]
    for use_names in (True, False):
        wanted = Columns.of(near.columns, use_names=use_names)
        for own in exports:
            pairs = score_pairs(Columns.of(own, use_names=use_names), wanted, model["table_pair"])
            yield figures(to_confidences(rerank_tables(pairs)), truth)[1]


def main(corpus: Path) -> None:
    print(f"{'F1':20}      With names    Names hidden\n{'':20}" + "    full    safe" * 2)
    means = []
    for suite in folders(corpus / "matching"):
        means.append(np.mean([list(scores(case)) for case in folders(suite)], axis=0))
        print(f"{suite.name:20}" + "".join(f"{own:8.3f}" for own in means[-1]), flush=True)
    print(f"{'mean of the suites':20}" + "".join(f"{own:8.3f}" for own in np.mean(means, axis=0)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
