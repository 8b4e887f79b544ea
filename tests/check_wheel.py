"""Installs the last commit as a user would, from a wheel and from a git URL, and tries it."""

import os
import subprocess
import sys
import venv
from pathlib import Path
from zipfile import ZipFile

import psycopg

from attrudf.install.library import MOVED_PACKAGES
from tests.servers import cluster, private_postgres
from tests.servers.scratch import scratch_directory

CHECKOUT = Path(__file__).resolve().parents[1]


def output_of(*command, directory):
    """Runs `command` where it cannot import from the checkout."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.check_output(command, cwd=directory, env=environment, text=True)


def build_wheel(clone):
    output_of(sys.executable, "-m", "pip", "wheel", "--no-deps", ".", directory=clone)
    (wheel,) = clone.glob("attrudf-*.whl")
    return wheel


def check_contents(wheel, clone):
    tracked = output_of("git", "ls-files", "-z", "attrudf", *MOVED_PACKAGES, directory=clone)
    expected = {f"attrudf/{name.removeprefix('attrudf/')}" for name in tracked.split("\0") if name}
    with ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert shipped == expected, f"missing {expected - shipped}, stray {shipped - expected}"


def check_use(requirement):
    with scratch_directory() as directory, private_postgres(extension=False) as postgres:
        venv.create(directory / "environment", with_pip=True)
        programs = directory / "environment/bin"
        output_of(programs / "pip", "install", requirement, directory=directory)

        attrudf = programs / "attrudf"
        assert "orders.loc" in output_of(attrudf, "demo", directory=directory)

        output_of(
            attrudf, "install", "--pg-config", postgres.bin / "pg_config", directory=directory
        )
        with cluster(postgres.bin) as server, psycopg.connect(server.url) as connection:
            connection.execute("CREATE EXTENSION attrudf CASCADE")
            connection.execute("CREATE TABLE orders AS SELECT 'Oslo' AS loc")
            profile = connection.execute("SELECT column_name FROM profile_table('orders')")
            assert profile.fetchall() == [("loc",)]


def main():
    with scratch_directory() as clone:
        output_of("git", "clone", "--quiet", CHECKOUT, clone, directory=clone)
        wheel = build_wheel(clone)
        check_contents(wheel, clone)
        for requirement in (wheel, f"git+{clone.as_uri()}"):
            check_use(requirement)
            print(f"{requirement}: the demo runs, and the extension installs and answers")


if __name__ == "__main__":
    main()
