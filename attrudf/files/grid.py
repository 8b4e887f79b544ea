"""Every row of a text file or sheet as text cells, before anything is known about them."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from attrudf.files.cells import Row, filled

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Grid:
    """Rows are numbered from 0, empty ones included. Cells are trimmed, and null if empty."""

    columns: list[pa.ChunkedArray]
    # Rows with more or fewer cells than there are columns. `columns` holds what fits of them.
    uneven: dict[int, Row] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def height(self) -> int:
        return len(self.columns[0])

    def rows(self, positions: Iterable[int]) -> dict[int, Row]:
        wanted = [int(position) for position in positions]
        if not wanted:
            return {}
        # Taking from a slice spares Arrow from joining all the chunks first.
        low, high = min(wanted), max(wanted)
        offsets = pa.array(np.array(wanted) - low)
        cells = [c[low : high + 1].take(offsets).fill_null("").to_pylist() for c in self.columns]
        rows = zip(wanted, zip(*cells, strict=True), strict=True)
        return {position: self.uneven.get(position) or list(row) for position, row in rows}

    def has_content(self) -> NDArray[np.bool_]:
        found = np.zeros(self.height, dtype=bool)
        for column in self.columns:
            found |= column.is_valid().to_numpy()
        found[[position for position, row in self.uneven.items() if filled(row)]] = True
        return found


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Arrow's kernels release the interpreter lock, so columns can be worked on side by side."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))


def without(values: pa.ChunkedArray, unwanted: pa.ChunkedArray) -> pa.ChunkedArray:
    """`values` with nulls where `unwanted` is true."""
    return pc.if_else(unwanted, None, values) if pc.any(unwanted).as_py() else values


def tidy(columns: Iterable[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    return in_parallel(_tidy_column, columns)


def _tidy_column(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    trimmed = pc.utf8_trim_whitespace(cells)
    return without(trimmed, pc.equal(pc.binary_length(trimmed), 0))
