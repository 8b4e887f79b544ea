"""One face for both engines, so that one test states the behaviour of both."""

import re
from collections import namedtuple
from contextlib import contextmanager

import duckdb
import psycopg
import pytest

from attrudf.names import literal


class Database:
    def __init__(self, connection):
        self.connection = connection
        self.is_postgres = isinstance(connection, psycopg.Connection)
        self.schema = "public" if self.is_postgres else "main"

    def execute(self, *statements):
        for statement in statements:
            self.connection.execute(statement)

    def rows(self, sql):
        cursor = self.connection.execute(sql)
        Row = namedtuple("Row", [column[0] for column in cursor.description], rename=True)
        return [Row(*row) for row in cursor.fetchall()]

    def column(self, sql):
        return [row[0] for row in self.rows(sql)]

    def value(self, sql):
        (value,) = self.column(sql)
        return value

    def create(self, table, columns, rows):
        """CREATE TABLE `table` (`columns`), holding `rows` of Python values."""
        self.execute(f"CREATE TABLE {table} ({columns})")
        values = ", ".join(f"({', '.join(map(constant, row))})" for row in rows)
        if values:
            self.execute(f"INSERT INTO {table} VALUES {values}")

    def profile(self, schema=None, exact=False):
        self.execute(f"CALL profile_schema({literal(schema or self.schema)}, exact => {exact})")

    @contextmanager
    def raises(self, pattern, sqlstate=None):
        """An error whose message or hint matches, with no traceback, and this SQLSTATE."""
        with pytest.raises((psycopg.Error, duckdb.Error)) as caught:
            yield
        text = str(caught.value)
        assert re.search(pattern, text, re.DOTALL), text
        assert "Traceback" not in text and ".py" not in text, text
        if self.is_postgres and sqlstate:
            assert caught.value.sqlstate == sqlstate


def constant(value):
    return "NULL" if value is None else literal(str(value))
