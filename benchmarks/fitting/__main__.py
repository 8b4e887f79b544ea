"""Fits the auto ranker, and writes attrudf/matching/data/weights.npz.

    python -m benchmarks.fitting CORPUS [DATABASE ...]

The keys of the databases named are kept from the search networks, so that they can test them.
"""

import sys
from collections.abc import Collection
from pathlib import Path
from random import Random

import numpy as np

import attrudf.matching
from attrudf.matching.network import Model
from benchmarks.fitting.calibration import fit_calibration, score_suites
from benchmarks.fitting.concepts import concept_cases
from benchmarks.fitting.corpus import folders
from benchmarks.fitting.lookups import Crowd
from benchmarks.fitting.made_cases import made_cases, originals
from benchmarks.fitting.search_stages import fit_search
from benchmarks.fitting.stages import fit_stages

SPLIT_CASES, CONCEPT_CASES, LOOKUPS = 4000, 1200, 4500
WEIGHTS = Path(attrudf.matching.__file__).with_name("data") / "weights.npz"


def main(corpus: Path, held_out: Collection[str]) -> None:
    groups = originals(corpus)
    cases = [*made_cases(groups, SPLIT_CASES, 0), *concept_cases(groups, CONCEPT_CASES, 0)]
    Random(0).shuffle(cases)
    stages = fit_stages(cases)
    calibration = fit_calibration(list(score_suites(corpus / "matching", *stages)))
    databases = folders(corpus / "keys")
    others = [group[0] for group in groups[len(databases) :]]
    crowd = Crowd([database for database in databases if database.name not in held_out], others)
    search = fit_search(crowd.lookups(LOOKUPS, iter(cases), 0), stages[0])
    np.savez(WEIGHTS, **Model(*stages, calibration, *search).arrays())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
