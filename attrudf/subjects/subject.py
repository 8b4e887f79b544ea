"""What is kept of a subject. It holds signatures and statistics, and no text value."""

from dataclasses import dataclass

from attrudf.signature import Array, Signature
from attrudf.subjects.thresholds import LearntGroup


@dataclass(frozen=True, eq=False)
class Summary:
    """All that the default method knows of a table."""

    table_name: str
    names: tuple[str, ...]
    signatures: tuple[Signature, ...]
    relations: Array | None  # see `relate`; None for a table that has no rows here


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    examples: tuple[Summary, ...]  # the prototype, then the variants
    groups: list[LearntGroup] | None  # for the published method; None if the prototype had no rows
    learnt_at: float  # seconds since 1970
