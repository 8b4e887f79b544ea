"""Fits the models: python -m training [--corpus PATH] [--into FOLDER] [MODEL ...]

Each model has a package here, whose `fit(corpus)` gives its networks.
"""

import argparse
import time
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

import attrudf.models
from training.fitting import save_model

# Matching builds on semantic types, and migrations on matching.
MODELS = "semantic_types", "matching", "dependencies", "subjects", "migrations"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=", ".join(MODELS))
    parser.add_argument("--corpus", type=Path, help="also learn from this real data")
    parser.add_argument("--into", type=Path, default=Path(attrudf.models.__file__).parent)
    arguments = parser.parse_args()
    if unknown := set(arguments.models) - set(MODELS):
        parser.error(f"no model is called {unknown.pop()}")
    arguments.into.mkdir(parents=True, exist_ok=True)
    for name in arguments.models or MODELS:
        start = time.monotonic()
        fit = import_module(f"training.{name}").fit
        with threadpool_limits(1):  # sums in another order would give other weights
            save_model(fit(arguments.corpus), arguments.into / f"{name}.npz")
        print(f"{name}: {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
