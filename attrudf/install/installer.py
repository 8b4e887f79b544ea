"""Puts the extension's files in place, all or none."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attrudf import __version__
from attrudf.errors import Error, PermissionDenied
from attrudf.install.checks import check_imports, check_in_server
from attrudf.install.library import add_package, add_requirements
from attrudf.install.postgres import Postgres, find_postgres, find_server_python


def install(pg_config: str | Path | None = None) -> str:
    """Install or replace the extension for the server that `pg_config` describes.

    Returns what to tell the user. After an error, the earlier installation is as it was.
    """
    postgres = find_postgres(pg_config)
    python = find_server_python(postgres)
    with _workspace(postgres) as workspace:
        library = workspace / "new"
        add_requirements(library, python)
        files = add_package(library, python, home=postgres.library)
        check_imports(library, python)
        with _restored_on_error(postgres, backup=workspace / "old"):
            library.rename(postgres.library)
            write_extension_files(postgres, files)
            check_in_server(postgres, workspace / "trial")
    return (
        f"Installed attrudf {__version__} for PostgreSQL {postgres.major_version} "
        f"in {postgres.library}.\n"
        "In each database, as a superuser: CREATE EXTENSION attrudf CASCADE;\n"
        "Where it exists already, reconnect and: ALTER EXTENSION attrudf UPDATE;"
    )


def uninstall(pg_config: str | Path | None = None) -> str:
    """Remove all that `install` wrote, and return what to tell the user."""
    postgres = find_postgres(pg_config)
    if not (postgres.library.exists() or _extension_paths(postgres)):
        return f"attrudf is not installed for PostgreSQL {postgres.major_version}."
    with _workspace(postgres):
        write_extension_files(postgres, {})
        _remove_tree(postgres.library)
    return (
        f"Removed attrudf from PostgreSQL {postgres.major_version}.\n"
        "In each database that still has it: DROP EXTENSION attrudf;"
    )


def write_extension_files(postgres: Postgres, files: dict[str, str]) -> None:
    """Make `files` the extension's only files. The server never sees one half written."""
    for name, text in files.items():
        partial = postgres.extensions / f"{name}.partial"
        partial.write_text(text, encoding="utf-8")
        partial.chmod(0o644)
        partial.replace(postgres.extensions / name)
    for path in _extension_paths(postgres):
        if path.name not in files:
            path.unlink()


def _extension_paths(postgres: Postgres) -> list[Path]:
    return [*postgres.extensions.glob("attrudf.control*"), *postgres.extensions.glob("attrudf--*")]


@contextmanager
def _workspace(postgres: Postgres) -> Iterator[Path]:
    """An empty directory beside the library, held by one installer at a time."""
    for directory in (postgres.modules, postgres.extensions):
        if not directory.is_dir():
            raise Error(f"{directory} does not exist", "Install the PostgreSQL server first.")
        if not os.access(directory, os.W_OK):
            raise PermissionDenied(
                f"no permission to write to {directory}",
                "Run the command again with sudo, or as the owner of that directory.",
            )
    workspace = postgres.modules / "attrudf.partial"
    lock = os.open(postgres.modules, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _remove_tree(workspace)
        workspace.mkdir()
        workspace.chmod(0o755)
        yield workspace
    except OSError as error:
        raise Error(
            f"cannot change the files of PostgreSQL: {error}",
            f"Check the free space and the permissions of {postgres.modules} "
            f"and {postgres.extensions}.",
        ) from None
    finally:
        shutil.rmtree(workspace, ignore_errors=True)
        os.close(lock)


@contextmanager
def _restored_on_error(postgres: Postgres, backup: Path) -> Iterator[None]:
    """Move the installed library to `backup`; bring it and its files back if the block fails."""
    files = {path.name: path.read_text(encoding="utf-8") for path in _extension_paths(postgres)}
    if postgres.library.exists():
        postgres.library.rename(backup)
    try:
        yield
    except BaseException:
        _remove_tree(postgres.library)
        if backup.exists():
            backup.rename(postgres.library)
        write_extension_files(postgres, files)
        raise


def _remove_tree(directory: Path) -> None:
    if directory.exists():
        shutil.rmtree(directory)
