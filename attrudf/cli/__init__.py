"""The attrudf command.

So that --help is quick, a command imports what needs NumPy or an engine only when it runs.
"""

import io
import os
import signal
import sys
from typing import NoReturn

import click

from attrudf import __version__
from attrudf.cli.commands import COMMANDS
from attrudf.cli.output import complain
from attrudf.errors import Error, as_error

_FAILED = 1
_INTERRUPTED = 130
_PIPE_CLOSED = 141


@click.group(
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__)
def attrudf() -> None:
    """Tells you what your columns are, from their values.

    A SOURCE is a PostgreSQL URL, a DuckDB or SQLite file, data files, or a folder of them.

    \b
    attrudf demo
    attrudf match old.csv new.parquet
    attrudf keys exports/
    attrudf suggest postgresql://me@host/shop orders.loc
    attrudf report shop.duckdb -o shop.html
    """


def main(arguments: list[str] | None = None) -> NoReturn:
    # SIGTERM then acts like Ctrl-C: what is done is kept, and what is half done is undone.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Our matrices are small, and BLAS's idle threads spin from the moment that NumPy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        status = attrudf.main(arguments, "attrudf", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.UsageError as error:  # click would show it with any password that it quotes
        complain(_usage_error(error))
        status = error.exit_code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes on exit
        status = _PIPE_CLOSED
    except (click.Abort, KeyboardInterrupt):
        complain(Error("interrupted"))
        status = _INTERRUPTED
    except Exception as error:
        complain(_explained(error))
        status = _FAILED
    sys.exit(status or 0)


def _usage_error(error: click.UsageError) -> Error:
    if error.ctx is None:
        return Error(error.format_message(), "See attrudf --help.")
    command, message = error.ctx.command_path, error.format_message()
    # SOURCE takes what the other arguments leave, so click would blame it whichever is missing.
    if isinstance(error, click.MissingParameter) and isinstance(error.param, click.Argument):
        _, *arguments = error.ctx.command.collect_usage_pieces(error.ctx)  # after [OPTIONS]
        message = f"too few arguments for {command} {' '.join(arguments)}"
    return Error(message, f"See {command} --help.")


def _explained(error: Exception) -> Error:
    if isinstance(error, OSError) and error.strerror:
        cause = error.strerror.lower()
        return Error(f"{error.filename}: {cause}" if error.filename else cause)
    return as_error(error)
