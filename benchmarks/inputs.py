"""Generated databases of different shapes. Each has the tables t0 and t1, with a column c1."""

from dataclasses import dataclass

import duckdb

# {n} is a pseudo-random number that depends on the row and the column.
_MIXED = (
    "'K-' || {n} % 900",
    "({n} % 100000 / 100)::DECIMAL(9, 2)",
    "DATE '2015-01-01' + ({n} % 3000)::INTEGER",
    "'user' || {n} % 1000000 || '@example.org'",
    "({n} % (20 + {seed} % 500))::INTEGER",
    "['open', 'paid', 'sent', 'void'][1 + ({n} % 4)::INTEGER]",
)
_LONG_TEXTS = ("repeat(md5({n}::VARCHAR) || ' and some words, ', 40)",)
_OTHER_SCRIPTS = (
    "chr(19968 + ({n} % 2000)::INTEGER) || chr(19968 + ({n} // 7 % 2000)::INTEGER) || '市'",
    "'Улица ' || chr(1040 + ({n} % 32)::INTEGER) || 'овая, д. ' || {n} % 90",
    "'Zoë Ångström-' || chr(224 + ({n} % 22)::INTEGER) || {n} % 500",
)


@dataclass(frozen=True)
class Shape:
    tables: int
    columns: int
    rows: int
    values: tuple[str, ...] = _MIXED

    def create(self, connection: duckdb.DuckDBPyConnection) -> list[str]:
        for table in range(self.tables):
            columns = [
                self.values[(column - 1) % len(self.values)].format(
                    n=f"hash(range, {table}, {column})", seed=table * 31 + column
                )
                + f" AS c{column}"
                for column in range(1, self.columns)
            ]
            connection.execute(
                f"CREATE TABLE t{table} AS SELECT range + 1 AS id, {', '.join(columns)}"
                f" FROM range({self.rows})"
            )
        return [f"t{table}" for table in range(self.tables)]


SHAPES = {
    "small": Shape(tables=3, columns=8, rows=200),
    "wide": Shape(tables=2, columns=500, rows=2000),
    "long": Shape(tables=2, columns=8, rows=2_000_000),
    "long texts": Shape(tables=2, columns=4, rows=20_000, values=_LONG_TEXTS),
    "non-ASCII": Shape(tables=2, columns=10, rows=50_000, values=_OTHER_SCRIPTS),
    "many tables": Shape(tables=300, columns=12, rows=300),
}
