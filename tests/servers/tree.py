"""Private copies of the machine's PostgreSQL, to install into without touching it."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attrudf.errors import Error
from attrudf.install.library import REQUIREMENTS, add_package, add_requirements, make_readable
from attrudf.install.postgres import OLDEST_POSTGRES, Postgres, find_postgres, find_server_python
from tests.servers.scratch import scratch_directory

# These look for the installation's directories, and a link would lead them to the original's.
RELOCATED_PROGRAMS = ("initdb", "pg_config", "pg_ctl", "postgres")


def machine_postgres() -> Postgres:
    """The PostgreSQL named by PG_CONFIG, or one on this machine, installed if there is none."""
    if pg_config := os.environ.get("PG_CONFIG"):
        return find_postgres(pg_config)
    for postgres in _installations():
        if postgres.major_version >= OLDEST_POSTGRES and postgres.plpython.exists():
            return postgres
    return _install_from_debian()


def client_programs() -> Path:
    """Where psql and pg_dump lie, for a server that runs elsewhere."""
    if "PG_CONFIG" not in os.environ and (psql := shutil.which("psql")):
        return Path(psql).parent
    return machine_postgres().bin


@contextmanager
def private_postgres(extension: bool = True) -> Iterator[Postgres]:
    """A copy of the machine's PostgreSQL, with this checkout's extension or with none."""
    original = machine_postgres()
    with scratch_directory() as root:
        copy = _mirror(original, root)
        if extension:
            _add_extension(copy, find_server_python(original))
        yield copy


def _installations() -> Iterator[Postgres]:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_config"), reverse=True)
    for pg_config in filter(None, [shutil.which("pg_config"), *debian]):
        yield find_postgres(pg_config)


def _install_from_debian() -> Postgres:
    packages = [f"postgresql-{OLDEST_POSTGRES}", f"postgresql-plpython3-{OLDEST_POSTGRES}"]
    if not shutil.which("apt-get"):
        raise Error(
            "the tests need PostgreSQL with PL/Python",
            "Install both and set PG_CONFIG, or start Docker, or set ATTRUDF_TEST_URL.",
        )
    print(f"The tests need PostgreSQL: installing {' and '.join(packages)}.", file=sys.stderr)
    apt_get = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
    subprocess.run([*apt_get, "update"], check=True)
    subprocess.run([*apt_get, "install", "--yes", *packages], check=True)
    return find_postgres(f"/usr/lib/postgresql/{OLDEST_POSTGRES}/bin/pg_config")


def _mirror(original: Postgres, root: Path) -> Postgres:
    """Lay the installation's directories out below `root`, filled with links to its files."""
    directories = (original.bin, original.modules, original.share, original.extensions)
    for directory in directories:
        mirrored = root / directory.relative_to("/")
        mirrored.mkdir(parents=True, exist_ok=True)
        for entry in directory.iterdir():
            if entry not in directories and not entry.name.startswith("attrudf"):
                (mirrored / entry.name).symlink_to(entry)
    make_readable(root)
    programs = root / original.bin.relative_to("/")
    for name in RELOCATED_PROGRAMS:
        (programs / name).unlink()
        (programs / name).write_bytes(_relocated(original, name, root))
        (programs / name).chmod(0o755)
    copy = find_postgres(programs / "pg_config")
    if not (copy.share.is_relative_to(root) and copy.modules.is_relative_to(root)):
        raise Error(
            f"a copy of {original.bin} still uses the original's directories",
            "Set PG_CONFIG to another PostgreSQL, or ATTRUDF_TEST_URL to a running server.",
        )
    return copy


def _relocated(original: Postgres, name: str, root: Path) -> bytes:
    """The bytes of a program, for use below `root`.

    Conda's builds do not find their directories from where they lie. They hold the paths in
    padded fields, which conda rewrites when it installs them, and so do we.
    """
    program = (original.bin / name).read_bytes()
    if (original.bin.parent / "conda-meta").exists():
        for directory in (original.modules, original.share):
            moved = bytes(root) + bytes(directory) + b"\0"
            program = program.replace(bytes(directory).ljust(len(moved), b"\0"), moved)
    return program


def _add_extension(postgres: Postgres, python: Path) -> None:
    """What the installer does, less its download and its trial run."""
    postgres.library.mkdir()
    for entry in _cached_requirements(python).iterdir():
        (postgres.library / entry.name).symlink_to(entry)
    for name, text in add_package(postgres.library, python, postgres.library).items():
        (postgres.extensions / name).write_text(text, encoding="utf-8")
    make_readable(postgres.extensions)


def _cached_requirements(python: Path) -> Path:
    """NumPy and SciPy for `python`, kept between runs where the server's user can read them."""
    cache = Path(tempfile.gettempdir(), f"attrudf-test-cache-{os.geteuid()}")
    cache.mkdir(mode=0o755, exist_ok=True)
    if cache.lstat().st_uid != os.geteuid():
        raise Error(f"{cache} belongs to another user", "Remove it, or set TMPDIR.")
    cache.chmod(0o755)
    cached = cache / hashlib.sha256(repr((python, REQUIREMENTS)).encode()).hexdigest()[:16]
    with open(cache / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not cached.exists():
            partial = cache / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            add_requirements(partial, python)
            make_readable(partial)
            partial.rename(cached)
    return cached
