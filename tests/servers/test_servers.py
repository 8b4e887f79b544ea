"""The test servers leave nothing behind, and keep away from the machine's PostgreSQL."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psycopg
import pytest

from tests.servers import standby, throwaway_server
from tests.servers.machine import machine_postgres

CHECKOUT = Path(__file__).resolve().parents[2]
KILLED_RUN = """
import os, signal
from tests.servers import throwaway_server
with throwaway_server(extension=False) as server:
    pid = (server.log.parent / "data/postmaster.pid").read_text().split()[0]
    print(f"/proc/{pid}/cwd", server.bin, server.log, sep="\\n", flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
"""
CLEANUP_SECONDS = 30


def answer(server, query):
    with psycopg.connect(server.url) as connection:
        return connection.execute(query).fetchone()[0]


def test_cluster_has_its_own_directories_and_a_password():
    with throwaway_server(extension=False) as server:
        share = answer(server, "SELECT setting FROM pg_config WHERE name = 'SHAREDIR'")
        assert Path(share) != machine_postgres().share
        assert not answer(server, "SELECT bool_or(name = 'attrudf') FROM pg_available_extensions")
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(server.url, password="wrong")
    assert not server.bin.exists()
    assert not server.log.exists()


def test_standby_has_the_primary_s_data():
    with throwaway_server(extension=False) as primary:
        with psycopg.connect(primary.url) as connection:
            connection.execute("CREATE TABLE orders AS SELECT 'Oslo' AS loc")
        with standby(primary) as replica:
            assert answer(replica, "SELECT pg_is_in_recovery()")
            assert answer(replica, "SELECT loc FROM orders") == "Oslo"


def test_killed_run_leaves_no_server_and_no_files():
    run = subprocess.run(
        [sys.executable, "-c", KILLED_RUN], cwd=CHECKOUT, stdout=subprocess.PIPE, text=True
    )
    paths = run.stdout.splitlines()
    assert len(paths) == 3

    def leftovers():
        # A process that has ended has no working directory, even before it is reaped.
        return [path for path in paths if os.path.exists(path)]

    deadline = time.monotonic() + CLEANUP_SECONDS
    while leftovers() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not leftovers()
