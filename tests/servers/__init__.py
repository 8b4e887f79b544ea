"""PostgreSQL servers for the tests and the benchmarks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from tests.servers.cluster import Server, cluster, standby, throwaway_server
from tests.servers.container import container_server, docker_answers
from tests.servers.machine import client_postgres
from tests.servers.tree import private_postgres

__all__ = [
    "Server",
    "cluster",
    "postgres_server",
    "private_postgres",
    "standby",
    "throwaway_server",
]


@contextmanager
def postgres_server() -> Iterator[Server]:
    """A server that offers the extension: the one named by ATTRUDF_TEST_URL, or a new one."""
    if url := os.environ.get("ATTRUDF_TEST_URL"):
        yield Server(url, client_postgres().bin)
    elif docker_answers():
        with container_server(client_postgres()) as server:
            yield server
    else:
        with throwaway_server() as server:
            yield server
