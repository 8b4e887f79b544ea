"""What is kept of a subject. It holds signatures and statistics, and no text value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attrudf.signature import Array, Signature, encode
from attrudf.subjects.relations import views_of
from attrudf.subjects.thresholds import LearntGroup


@dataclass(frozen=True, eq=False)
class Summary:
    """All that the default method knows of a table."""

    table_name: str
    names: tuple[str, ...]
    signatures: tuple[Signature, ...]
    relations: Array | None  # see `relate`; None for a table that has no rows here

    @cached_property
    def filled(self) -> Array:
        """For each column, whether it has any value."""
        return np.array([signature.count > 0 for signature in self.signatures])

    @cached_property
    def views(self) -> tuple[Array, Array]:
        return views_of(self.relations, len(self.names))

    def in_order_of_content(self) -> "Summary":
        """So that neither a tie nor a rounding error goes by the order of the columns."""
        keys = [encode(signature) for signature in self.signatures]
        if self.relations is not None:
            keys = [key + np.sort(self.relations[:, i]).tobytes() for i, key in enumerate(keys)]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        return Summary(
            self.table_name,
            tuple(self.names[i] for i in order),
            tuple(self.signatures[i] for i in order),
            None if self.relations is None else self.relations[:, order][:, :, order],
        )


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    examples: tuple[Summary, ...]  # the prototype, then the variants
    steadiness: tuple[Array, ...]  # for each example; see `steadiness_of`
    groups: list[LearntGroup] | None  # for the published method; None if the prototype had no rows
    learnt_at: float  # seconds since 1970
