"""Results on standard output, and progress on standard error."""

import csv
import io
import json
import math
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich import box, progress
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from attrudf.catalog import Progress
from attrudf.cli.messages import tell, visible
from attrudf.errors import InvalidArgument

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")  # a spreadsheet would run such a cell
_UNLIMITED_WIDTH = 100_000
_SHARES = "confidence", "containment", "null_fraction", "relevance"


@dataclass
class Result:
    columns: list[str]
    rows: Sequence[Any]

    def only(self, *columns: str) -> "Result":
        places = list(map(self.columns.index, columns))
        return Result(list(columns), [[row[place] for place in places] for row in self.rows])


def show(result: Result, format_name: str, if_empty: str = "No rows.") -> None:
    if format_name == "json":
        objects = [dict(zip(result.columns, map(_json, row), strict=True)) for row in result.rows]
        write(json.dumps(objects, indent=2, default=str) + "\n")
    elif format_name == "csv":
        write(to_csv(result))
    elif result.rows:
        _show_table(result)
    else:
        tell(if_empty)


def write(text: str) -> None:
    """A file or a pipe gets the text as it is, since escapes would change the names in it."""
    if sys.stdout.isatty():
        text = "\n".join(map(visible, text.split("\n")))
    sys.stdout.write(text)


def write_document(text: str, output: str | None, sources: Sequence[Path]) -> None:
    if output is None:
        write(text)
        return
    if Path(output).exists() and any(Path(output).samefile(p) for p in sources if p.exists()):
        raise InvalidArgument(f"{output} is one of the sources", "Write to another file.")
    Path(output).write_text(text, encoding="utf-8")
    tell(f"Wrote {output}.")


def to_csv(result: Result) -> str:
    text = io.StringIO()
    rows = [list(map(_csv_cell, row)) for row in (result.columns, *result.rows)]
    has_return = any("\r" in cell for row in rows for cell in row)  # the writer would leave it bare
    quoting = csv.QUOTE_ALL if has_return else csv.QUOTE_MINIMAL
    csv.writer(text, lineterminator="\n", quoting=quoting).writerows(rows)
    return text.getvalue()


def _csv_cell(value: Any) -> str:
    text = _text(value)
    return f"'{text}" if isinstance(value, str | list) and _FORMULA.match(text) else text


def _json(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_json, value))
    if isinstance(value, bytes) or (isinstance(value, float) and not math.isfinite(value)):
        return _text(value)
    return value.item() if hasattr(value, "item") else value  # a NumPy scalar


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _show_table(result: Result) -> None:
    columns = []
    for place, name in enumerate(result.columns):
        is_numeric = any(type(row[place]) in (int, float) for row in result.rows)
        columns.append(
            Column(Text(visible(name)), justify="right" if is_numeric else "left", overflow="fold")
        )
    table = Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for row in result.rows:
        table.add_row(*map(_table_cell, result.columns, row))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    with console.capture() as captured:
        console.print(table)
    sys.stdout.write(re.sub(r" +$", "", captured.get(), flags=re.MULTILINE))


def _table_cell(column: str, value: Any) -> Text:
    is_share = column in _SHARES and isinstance(value, float)
    return Text(f"{value:.2f}" if is_share else visible(_text(value)))


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each task while it runs, where someone is watching."""
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    running: dict[str, progress.TaskID] = {}

    def advance(task: str, done: int, total: int) -> None:
        if task not in running:
            running[task] = bars.add_task(visible(task))
            bars.start()
        bars.update(running[task], completed=done, total=total)
        if done >= total:
            stop()

    def stop() -> None:
        if running and not bars.disable:
            bars.stop()
        while running:
            bars.remove_task(running.popitem()[1])

    try:
        yield advance
    finally:
        stop()
