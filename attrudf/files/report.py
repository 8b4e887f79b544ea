"""The account of a load: what became of every row that is not in the table."""

from dataclasses import dataclass, field

SHOWN_ROWS = 3
SHOWN_CHARACTERS = 80


@dataclass
class LoadedFile:
    """What `load_file` made of a file. `str()` gives it as lines for people to read."""

    path: str
    table_name: str
    row_count: int = 0
    columns: list[str] = field(default_factory=list)
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    title: list[str] = field(default_factory=list)
    header: list[str] | None = None
    footnotes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        shape = f"{counted(self.row_count, 'row')}, {counted(len(self.columns), 'column')}"
        details = [f"sheet: {self.sheet}"] if self.sheet else []
        if self.encoding not in (None, "utf-8"):
            details.append(f"encoding: {self.encoding}")
        details += _first_rows("title", self.title)
        details.append(f"header: {excerpt(', '.join(self.header)) if self.header else 'none'}")
        details += _first_rows("footnote", self.footnotes)
        details += [f"note: {note}" for note in self.notes]
        return "\n  ".join([f"{self.path} -> {self.table_name}: {shape}", *details])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def excerpt(text: str) -> str:
    """The start of a text on one line, without characters that a terminal would act on."""
    start = "".join(c if c.isprintable() else " " for c in text[: SHOWN_CHARACTERS + 1])
    return start if len(start) <= SHOWN_CHARACTERS else start[: SHOWN_CHARACTERS - 3] + "..."


def _first_rows(label: str, rows: list[str]) -> list[str]:
    lines = [f"{label}: {excerpt(row)}" for row in rows[:SHOWN_ROWS]]
    if len(rows) > SHOWN_ROWS:
        lines.append(f"{label}: and {counted(len(rows) - SHOWN_ROWS, 'more row')}")
    return lines
