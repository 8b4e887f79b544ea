"""Runs the benchmarks: all of them, or those named."""

import argparse
import subprocess
import sys
from pathlib import Path

BENCHMARKS = (
    "profiling_speed",
    "figures",
    "refresh",
    "matching_speed",
    "matching_search",
    "views",
    "dependencies.tpch",
    "dependencies.random_keys",
    "dependencies.growth",
    "growth",
    "start_up",
    "every_call",
    "classifying_speed",
    "naumann_protocol",
    "matching_accuracy",
    "matching_lookups",
    "safe_export",
    "nightly_changes",
    "live_ddl",
    "migrations",
    "dependencies.accuracy",
    "subjects_accuracy",
    "classifying_accuracy",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("corpus", type=Path, help="a folder that holds matching, keys and subjects")
parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(BENCHMARKS):
    parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")

failed = []
for name in arguments.names or BENCHMARKS:
    print(f"\n== {name}", flush=True)
    # A process each, so that none finds another's caches warm.
    code = f"import pathlib, sys, benchmarks.{name} as b; b.main(pathlib.Path(sys.argv[1]))"
    if subprocess.run([sys.executable, "-c", code, arguments.corpus]).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
