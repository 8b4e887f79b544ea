"""Lets a cancel or a statement_timeout stop Python code.

The server notices them only in a query. So while a call computes, a timer of processor time, which
the server does not use, has it run an empty one.
"""

import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from .connection import ServerConnection

_SECONDS_BETWEEN_CHECKS = 0.1

_watched: list[ServerConnection] = []  # a call may read a view that makes another


def _check(_signal: int, frame: FrameType | None) -> None:
    # An import that is stopped halfway may spoil its module for the rest of the session.
    is_importing = any("importlib" in f.f_code.co_filename for f, _ in traceback.walk_stack(frame))
    if _watched and _watched[-1].is_idle and not is_importing:
        _watched[-1].query("SELECT")


@contextmanager
def cancellable(connection: ServerConnection) -> Iterator[None]:
    if signal.getsignal(signal.SIGVTALRM) is not _check:
        signal.signal(signal.SIGVTALRM, _check)
        signal.siginterrupt(signal.SIGVTALRM, False)
    former = signal.setitimer(signal.ITIMER_VIRTUAL, *[_SECONDS_BETWEEN_CHECKS] * 2)
    _watched.append(connection)
    try:
        yield
    finally:
        _watched.pop()
        signal.setitimer(signal.ITIMER_VIRTUAL, *former)
