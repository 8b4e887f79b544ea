"""Times work, and prints each figure beside its baseline."""

import time
from collections.abc import Callable
from typing import Any

_ENOUGH_SECONDS = 3  # once this much has been spent, further runs tell little


def best_seconds(work: Callable[[], object], runs: int = 5) -> float:
    """The shortest of up to `runs` runs, by the clock on the wall."""
    times: list[float] = []
    while len(times) < runs and (len(times) < 2 or sum(times) < _ENOUGH_SECONDS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_sql(connection: Any, sql: str) -> None:
    """Run a statement on either engine, and fetch all that it gives."""
    result = connection.execute(sql)
    if result.description:
        result.fetchall()


def sql_seconds(connection: Any, sql: str, runs: int = 5) -> float:
    return best_seconds(lambda: run_sql(connection, sql), runs)


def report(work: str, seconds: float, baseline: str, baseline_seconds: float) -> None:
    ratio = baseline_seconds / seconds
    print(f"{work:52} {seconds:8.3f} s   {baseline:34} {baseline_seconds:8.3f} s {ratio:7.2f}x")
