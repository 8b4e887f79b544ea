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
from attrudf.cli import exploring, matching, subjects, tools, transfer
from attrudf.cli.messages import complain
from attrudf.errors import Error, as_error

_FAILED = 1
_INTERRUPTED = 130
_PIPE_CLOSED = 141


@click.group(
    commands=[
        command
        for module in (exploring, matching, subjects, tools, transfer)
        for command in vars(module).values()
        if isinstance(command, click.Command)
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__)
def attrudf() -> None:
    """Tells you what your columns are, from their values.

    A SOURCE is a PostgreSQL URL, a DuckDB file, data files, or a folder of them.

    \b
    attrudf demo
    attrudf match old.csv new.parquet
    attrudf keys exports/
    attrudf suggest postgresql://me@host/shop orders.loc
    attrudf report shop.duckdb -o shop.html
    """


def main(arguments: list[str] | None = None) -> NoReturn:
    # Like Ctrl-C, this then keeps what is done and undoes what is half done.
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
        command = error.ctx.command_path if error.ctx else "attrudf"
        complain(Error(error.format_message(), f"See {command} --help."))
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


def _explained(error: Exception) -> Error:
    if isinstance(error, OSError) and error.strerror:
        return Error(f"{error.filename}: " * bool(error.filename) + error.strerror.lower())
    return as_error(error)
