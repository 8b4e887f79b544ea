"""Runs a call on a thread of its own, so that interrupt() and Ctrl-C can stop it.

DuckDB cannot stop a UDF, but it can stop a statement between two. So the caller's statement calls
`wait` in a loop until the result is there. When `wait` is no longer called, the statement is over
and the work is stopped. If that was only a pause, the next `wait` starts the work again.

A loop holds the thread that runs it, and if that is one of DuckDB's workers, the work's own queries
have a core less. So the statement has two loops. The one on the caller's thread, which has nothing
else to do, takes over and the other ends. If neither runs there, the first to come stays.
"""

import faulthandler
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property

import duckdb
from threadpoolctl import ThreadpoolController

_WAIT_SECONDS = 0.05
_PIPE_BYTES = 1 << 16
# The work stops after this many periods without a call of `wait`. They are counted and not timed,
# so that a pause of the whole machine stops nothing.
_FIRST_PATIENCE = 10

# Takes a cursor, and a function to call between its steps, which raises once it is to stop.
Work = Callable[[duckdb.DuckDBPyConnection, Callable[[], None]], str]


class BackgroundCall:
    def __init__(self, work: Work, connection: duckdb.DuckDBPyConnection, statement: int) -> None:
        self.statement = statement
        self._work = work
        self._connection = connection
        self._patience = _FIRST_PATIENCE
        self._closing = threading.Lock()
        self._waiting = threading.Lock()
        self._loop: int | None = None
        self._start()

    def _start(self) -> None:
        self._outcome: str | Exception = ""
        self._missed_waits, self._is_stopped = 0, False
        self._is_done = threading.Event()
        # A connection will not close while a cursor of its own is busy, as that of a stopped call
        # may be for a moment. So this is a cursor of another cursor, which is dropped at once.
        self._cursor = self._connection.cursor().cursor()
        for target in (self._run, self._watch):
            # Python's exit must wait for them: a daemon that dies inside DuckDB aborts the process.
            thread = threading.Thread(target=target, args=[self._is_done], daemon=False)
            thread.name = "attrudf call"
            thread.start()

    def is_left_to(self, loop: int, *, is_callers: bool) -> bool:
        """Whether this is the loop that goes on waiting."""
        with self._waiting:
            if self._loop is None or is_callers:
                self._loop = loop
            return self._loop == loop

    def wait(self) -> str | Exception | None:
        """The result or the failure, or None if neither has come within a moment."""
        self._missed_waits = 0
        self._is_done.wait(_WAIT_SECONDS)
        with self._waiting:
            if not self._is_done.is_set():
                return None
            if isinstance(self._outcome, str) or not self._is_stopped:
                return self._outcome
            self._patience *= 2
            self._start()
            return None

    def stop(self) -> None:
        self._is_stopped = True
        with self._closing, suppress(duckdb.Error):
            self._cursor.interrupt()

    def _check(self) -> None:
        if self._is_stopped:
            raise duckdb.InterruptException

    def _run(self, is_done: threading.Event) -> None:
        try:
            with _one_blas_thread():
                self._outcome = self._work(self._cursor, self._check)
        except Exception as failure:
            self._outcome = failure
        finally:
            with self._closing, suppress(duckdb.Error):
                self._cursor.close()
            is_done.set()

    def _watch(self, is_done: threading.Event) -> None:
        while not is_done.wait(_WAIT_SECONDS):
            self._missed_waits += 1
            if self._is_stopped or self._missed_waits > self._patience:
                self.stop()  # again and again, since an interrupt between two queries is lost


class CtrlCListener:
    """Tells a UDF on one of DuckDB's threads of Ctrl-C, after which DuckDB would let it run on.

    Only the main thread may set a signal handler, but any may have faulthandler write to a pipe
    before the usual handler runs. Nothing is done while the host has a handler of its own.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._statement: int | None = None

    @cached_property
    def _pipe(self) -> tuple[int, int]:
        ends = os.pipe()
        for end in ends:
            os.set_blocking(end, False)
        return ends

    def has_heard(self, statement: int) -> bool:
        """Whether Ctrl-C was pressed since this statement first asked."""
        with self._lock:
            if not self._may_listen():
                return False
            heard = False
            with suppress(BlockingIOError):
                heard = bool(os.read(self._pipe[0], _PIPE_BYTES))
            if statement == self._statement:
                return heard
            self._statement = statement
            faulthandler.unregister(signal.SIGINT)
            faulthandler.register(signal.SIGINT, self._pipe[1], all_threads=False, chain=True)
            return False

    def stop(self) -> None:
        with self._lock:
            if self._statement is not None and self._may_listen():
                faulthandler.unregister(signal.SIGINT)
                self._statement = None

    @staticmethod
    def _may_listen() -> bool:
        return os.name == "posix" and signal.getsignal(signal.SIGINT) is signal.default_int_handler


CTRL_C = CtrlCListener()  # one, since a process has one handler

_blas = cache(ThreadpoolController)
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_running_calls = 0


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Our matrices are small, and BLAS's idle threads spin on the cores that DuckDB needs.

    The setting is the process's, so the last of the calls that overlap puts it back.
    """
    global _running_calls
    with _blas_lock:
        if not _running_calls:
            _blas_limit.enter_context(_blas().limit(limits=1, user_api="blas"))
        _running_calls += 1
    try:
        yield
    finally:
        with _blas_lock:
            _running_calls -= 1
            if not _running_calls:
                _blas_limit.close()
