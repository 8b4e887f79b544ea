"""Finds the machine's PostgreSQL, and installs Debian's where there is none."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from attrudf.errors import Error
from attrudf.install.postgres import OLDEST_POSTGRES, Postgres, find_postgres

DEBIAN_VERSIONS = Path("/usr/lib/postgresql")
HINT = "Install PostgreSQL with PL/Python, and name its pg_config in PG_CONFIG."


def machine_postgres() -> Postgres:
    """A server with PL/Python: the one named by PG_CONFIG, or one that is found or installed."""
    if pg_config := os.environ.get("PG_CONFIG"):
        return find_postgres(pg_config)
    if not _installations("postgres"):
        _install_from_debian("postgresql")
    servers = _installations("postgres")
    if not servers:
        raise Error(f"the tests need PostgreSQL {OLDEST_POSTGRES} or later", HINT)
    for postgres in servers:
        if postgres.plpython.exists():
            return postgres
    _install_from_debian(f"postgresql-plpython3-{servers[-1].major_version}")
    return servers[-1]


def client_postgres() -> Postgres:
    """Gives psql and pg_dump for a server that runs elsewhere."""
    if not os.environ.get("PG_CONFIG") and (clients := _installations("psql")):
        return clients[0]
    return machine_postgres()


def _installations(program: str) -> list[Postgres]:
    """Those that have `program` and are new enough: the one on PATH, then Debian's."""
    found = []
    debian = sorted(DEBIAN_VERSIONS.glob("*/bin/pg_config"))
    for pg_config in filter(None, [shutil.which("pg_config"), *debian]):
        # Debian's pg_config on PATH is a wrapper, which may have nothing to hand over to.
        with suppress(Error):
            found.append(find_postgres(pg_config))
    return [
        postgres
        for postgres in found
        if postgres.major_version >= OLDEST_POSTGRES and (postgres.bin / program).exists()
    ]


def _install_from_debian(package: str) -> None:
    if subprocess.call([Path(__file__).with_name("debian-install.sh"), package]) != 0:
        raise Error(f"cannot install {package}", HINT)
