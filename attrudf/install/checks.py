"""Checks of an installation: first in the server's Python, then in a server of its own."""

from pathlib import Path

from attrudf.install.library import run_python
from attrudf.install.postgres import Postgres
from attrudf.install.programs import as_server, run

# In single-user mode each line is a statement.
TRIAL = """
CREATE EXTENSION attrudf CASCADE
SELECT signature_json(column_signature(name)) FROM pg_settings
"""
LOG_ONLY_THE_ERROR = (
    "--log_checkpoints=off",
    "--log_error_verbosity=terse",
    "--log_line_prefix=",
    "--log_min_error_statement=panic",
)


def check_imports(library: Path, python: Path) -> None:
    run_python(python, library, "import attrudf.plpython.calls, scipy.optimize")


def check_in_server(postgres: Postgres, directory: Path) -> None:
    """Create and call the extension in a cluster that is made in `directory` and has no port."""
    directory.mkdir(mode=0o700)
    options = as_server(directory, postgres.bin, usual_account="postgres")
    run(
        postgres.bin / "initdb", "--pgdata=data", "--encoding=UTF8", "--no-locale", "--no-sync",
        failure="cannot make a temporary cluster to check the extension in",
        hint=f"The server's user has to be able to read {postgres.bin}, and write 50 MB to "
        f"{directory}.",
        **options,
    )  # fmt: skip
    run(
        postgres.bin / "postgres", "--single", "-D", "data", "-F", "--exit_on_error=on",
        *LOG_ONLY_THE_ERROR, "postgres",
        input=TRIAL,
        failure="the extension does not work in a temporary cluster",
        hint="Nothing was changed. Check that CREATE EXTENSION plpython3u works in this server.",
        **options,
    )  # fmt: skip
