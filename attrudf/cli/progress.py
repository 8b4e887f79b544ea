"""A progress bar on standard error, where someone is watching."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class ProgressBar:
    """Shows the task in hand, and leaves no trace."""

    def __init__(self) -> None:
        self._bar: Progress | None = None

    def advance(self, task: str, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None or self._bar.tasks[0].description != task:
            self.hide()
            self._bar = _new_bar()
            self._bar.add_task(task, completed=done, total=total)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total)

    def hide(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


def _new_bar() -> "Progress":
    from rich import console, progress  # slow to import, and a pipe has no use for it

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


PROGRESS = ProgressBar()  # there is one terminal
