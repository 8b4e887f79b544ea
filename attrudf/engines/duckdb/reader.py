"""Takes what the queries of `feeding` give of one table."""

import pyarrow as pa

from attrudf.engines.arrow import ArrowReader
from attrudf.engines.duckdb.feeding import FILLER, REPEATS
from attrudf.names import fold
from attrudf.signature import Signature, Texts


class TableReader:
    def __init__(self, *, holds_all: bool = False) -> None:
        self._holds_all = holds_all
        self._readers: dict[pa.DataType, tuple[ArrowReader, list[str]]] = {}  # one for each query

    def add(self, rows: pa.StructArray) -> None:
        """From any thread."""
        if rows.type not in self._readers:
            names = [name for name in rows.type.names if name != FILLER]
            reader = ArrowReader(holds_all=self._holds_all, is_counted=REPEATS in names)
            self._readers.setdefault(rows.type, (reader, names))
        reader, names = self._readers[rows.type]
        if names and names != [REPEATS]:
            # Not Table.from_struct_array, which aborts the process on a column of type UNION.
            reader.add(pa.Table.from_arrays(list(map(rows.field, names)), names))

    def signatures(self) -> dict[str, Signature]:
        """By the id of the column; none if no row came."""
        return {
            fold(name): signature
            for reader, names in self._readers.values()
            for name, signature in zip(names, reader.signatures(), strict=False)
        }

    def texts(self) -> list[Texts]:
        """The rows of a reader that holds all; no column if no row came."""
        return [texts for reader, _ in self._readers.values() for texts in reader.texts()]
