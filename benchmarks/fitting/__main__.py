"""Fits the auto ranker, and writes attrudf/matching/data/weights.npz.

    python -m benchmarks.fitting CORPUS tables
    python -m benchmarks.fitting CORPUS search [DATABASE ...]

The keys of the databases named are kept from the search networks, so that they can test them.
"""

import sys
from collections.abc import Collection
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from random import Random

import numpy as np

import attrudf.matching
from attrudf.matching.network import shipped_model
from benchmarks.fitting.calibration import fit_calibration, score_suites
from benchmarks.fitting.concepts import concept_cases, invented_examples
from benchmarks.fitting.corpus import folders
from benchmarks.fitting.lookups import Crowd
from benchmarks.fitting.made_cases import made_cases, originals
from benchmarks.fitting.search_stages import fit_search
from benchmarks.fitting.stages import fit_stages

SPLIT_CASES, CONCEPT_CASES, LOOKUPS = 4000, 1200, 3600
WEIGHTS = Path(attrudf.matching.__file__).with_name("data") / "weights.npz"


def main(corpus: Path, part: str, held_out: Collection[str]) -> None:
    groups, model = originals(corpus), shipped_model()
    share = {"tables": 1, "search": 0.3}[part]
    cases = [
        *made_cases(groups, int(share * SPLIT_CASES), 0),
        *concept_cases(groups, int(share * CONCEPT_CASES), 0),
    ]
    Random(0).shuffle(cases)
    if part == "tables":
        pair, table, review = fit_stages(cases)
        calibration = fit_calibration(list(score_suites(corpus / "matching", pair, table, review)))
        model = replace(model, pair=pair, table=table, review=review, calibration=calibration)
    else:
        databases = folders(corpus / "keys")
        others = [group[0] for group in groups[len(databases) :]]
        columns = Crowd([path for path in databases if path.name not in held_out], others)
        lookups = columns.lookups(LOOKUPS, cycle(cases), invented_examples(groups, 0), 0)
        link, crowd, rough = fit_search(lookups, model.pair)
        model = replace(model, link=link, crowd=crowd, rough=rough)
    np.savez(WEIGHTS, **model.arrays())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
