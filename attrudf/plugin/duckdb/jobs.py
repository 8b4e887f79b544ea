"""Lets Ctrl-C and interrupt() stop a call.

DuckDB cannot stop a UDF, nor tell it to stop. So a call runs on a thread of its own, while the
caller's statement asks again and again whether it is done. When that statement is over, the call
is stopped. A pause in the asking does not show that: DuckDB's threads may all be busy.

The asking takes up a thread, and DuckDB chooses which. If it is a worker, the call's own queries
have one worker fewer, while the caller's thread idles. So a procedure, whose queries are long,
starts two loops at once. If either is on the caller's thread, that one goes on and the other ends.
"""

import faulthandler
import os
import signal
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from typing import Any

import duckdb

from attrudf.errors import as_error

_TICK_SECONDS = 0.025
_IDLE_TICKS = 20  # counted and not timed, so that a stalled machine stops nothing
STOPPED = "the call was interrupted"
_ONE_LISTENER = threading.Lock()

# A failure, a result, or the number of a job to ask about again. None of them ends a spare loop.
Outcome = dict[str, Any]


class Job:
    def __init__(self, cursor: duckdb.DuckDBPyConnection, statement: int) -> None:
        self.cursor = cursor
        self.statement = statement
        self.outcome: Outcome = {"failure": STOPPED, "result": None, "job": None}
        self.is_done = threading.Event()
        self.idle_ticks = 0
        self.asker: int | None = None  # the thread that goes on asking
        self._is_stopped = False
        self._closing = threading.Lock()

    def run(self, work: Callable[["Job"], str]) -> None:
        try:
            self.outcome |= {"result": work(self), "failure": None}
        except Exception as failure:
            self.outcome["failure"] = STOPPED if self._is_stopped else str(as_error(failure))
        finally:
            with self._closing, suppress(duckdb.Error):
                self.cursor.close()
            self.is_done.set()

    def check(self) -> None:
        """For the work to call between its steps."""
        if self._is_stopped:
            raise duckdb.InterruptException(STOPPED)

    def stop(self) -> None:
        self._is_stopped = True
        with self._closing, suppress(duckdb.Error):
            self.cursor.interrupt()


class Jobs:
    """The running calls of one connection."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.caller: int | None = None  # the thread that the statement comes from
        self._connection = weakref.ref(connection)
        self._jobs: dict[int, Job] = {}
        self._numbers = count()
        self._lock = threading.Lock()
        self._ticks_to_watch = 0

    def start(
        self, cursor: duckdb.DuckDBPyConnection, statement: int, work: Callable[[Job], str]
    ) -> Outcome:
        for earlier in list(self._jobs.values()):
            if earlier.statement != statement:
                earlier.idle_ticks = _IDLE_TICKS + 1
        number = next(self._numbers)
        self._jobs[number] = job = Job(cursor, statement)
        try:
            _start_thread("attrudf call", partial(job.run, work))
            if job.is_done.wait(_TICK_SECONDS):
                return self._jobs.pop(number, job).outcome
            return {"failure": None, "result": None, "job": number}
        finally:
            if number in self._jobs:
                self.watch()

    def poll(self, number: int, is_one_of_two: bool) -> Outcome:
        if (job := self._jobs.get(number)) is None:
            return {"failure": STOPPED, "result": None, "job": None}
        job.idle_ticks = 0
        thread = threading.get_ident()
        if job.asker is None or thread == self.caller:
            job.asker = thread
        if is_one_of_two and thread != job.asker:
            return {"failure": None, "result": None, "job": None}
        if job.is_done.wait(_TICK_SECONDS):
            return job.outcome
        return {"failure": None, "result": None, "job": number}

    @property
    def hears_ctrl_c(self) -> bool:
        return self.caller == threading.main_thread().ident

    def interrupt(self) -> None:
        """Stop the caller's statement and its calls."""
        if connection := self._connection():
            with suppress(duckdb.Error):
                connection.interrupt()
        for job in list(self._jobs.values()):
            job.stop()

    def _is_in_a_statement(self) -> bool:
        try:
            getattr(self._connection(), "rowcount", None)  # which a busy connection refuses
        except duckdb.Error as error:
            return isinstance(error, duckdb.ResourceInUseException)
        return False

    def watch(self) -> None:
        """Watch for a while, and for as long as a call runs."""
        with self._lock:
            if not self._ticks_to_watch:
                _start_thread("attrudf watch", self._watch)
            self._ticks_to_watch = _IDLE_TICKS

    def _watch(self) -> None:
        with _listening_for_ctrl_c(self.hears_ctrl_c) as was_pressed:
            while True:
                time.sleep(_TICK_SECONDS)
                if was_pressed() and self.hears_ctrl_c:
                    self.interrupt()
                for number, job in list(self._jobs.items()):
                    job.idle_ticks += not self._is_in_a_statement()
                    if job.idle_ticks > _IDLE_TICKS:
                        job.stop()
                        if job.is_done.is_set():
                            self._jobs.pop(number, None)
                with self._lock:
                    left = self._ticks_to_watch - 1 if threading.main_thread().is_alive() else 0
                    self._ticks_to_watch = max(left, bool(self._jobs))
                    if not self._ticks_to_watch:
                        return


def _start_thread(name: str, work: Callable[[], None]) -> None:
    """Python's exit must wait for it: a daemon that dies inside DuckDB aborts the process."""
    threading.Thread(target=work, name=name, daemon=False).start()


@contextmanager
def _listening_for_ctrl_c(is_wanted: bool) -> Iterator[Callable[[], bool]]:
    """On Ctrl-C, DuckDB waits for a task that one of its threads is running, without stopping it.

    Only the main thread may set a signal handler, but any may have faulthandler write to a pipe
    before the usual handler runs.
    """
    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not (is_wanted and is_usual and os.name == "posix" and _ONE_LISTENER.acquire(timeout=1)):
        yield lambda: False
        return
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as heard, open(writing, "wb") as told:
        for end in reading, writing:
            os.set_blocking(end, False)
        faulthandler.register(signal.SIGINT, told, all_threads=False, chain=True)
        try:
            yield lambda: bool(heard.read())
        finally:
            faulthandler.unregister(signal.SIGINT)
            _ONE_LISTENER.release()
