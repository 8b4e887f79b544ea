"""Keeps NumPy's BLAS to one thread while calls run.

Our matrices are small, and BLAS's idle threads spin on the cores that DuckDB needs.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_lock = threading.Lock()
_limit = ExitStack()
_calls = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting is the process's, so the last of the calls that overlap puts it back."""
    global _calls
    with _lock:
        if not _calls:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _calls += 1
    try:
        yield
    finally:
        with _lock:
            _calls -= 1
            if not _calls:
                _limit.close()
