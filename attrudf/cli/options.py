"""Arguments and options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

INCOMPLETE = 3  # the exit code where the answer leaves out something that could not be read
PROBABILITY = click.FloatRange(0, 1)

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def format_option(*more: str) -> Decorator:
    choices = click.Choice(["table", "csv", "json", *more])
    return click.option("--format", "-f", "format_name", type=choices, default="table")


confidence_option = click.option(
    "--min-confidence",
    type=PROBABILITY,
    default=0.5,
    show_default=True,
    help="Leave out what is less likely than this.",
)
schema_option = click.option(
    "--schema", "-s", "schemas", multiple=True, help="Only this schema. May be repeated."
)
output_option = click.option(
    "--output", "-o", type=click.Path(dir_okay=False), help="Write here, not to standard output."
)


def source_argument(metavar: str = "SOURCE [TABLE]...", *, required: bool = True) -> Decorator:
    return click.argument("source", nargs=-1, required=required, metavar=metavar)


def with_database(*, needs_only_named: bool = False) -> Decorator:
    """Open the command's `source`, and pass it on as a Database, the first argument."""

    def decorate(command: Callable[..., None]) -> Callable[..., int]:
        @click.option(
            "--catalog",
            type=click.Path(dir_okay=False),
            help="Where to keep what is learnt of data files or PostgreSQL.",
        )
        @click.option(
            "--file-option",
            "-O",
            "file_options",
            multiple=True,
            metavar="NAME=VALUE",
            help="How to read data files, such as header=False or date_order=dmy.",
        )
        @wraps(command)
        def opened(
            source: tuple[str, ...], catalog: str | None, file_options: tuple[str, ...], **rest: Any
        ) -> int:
            from attrudf.cli.database import Request
            from attrudf.cli.sources import open_database

            request = Request(source, catalog, file_options, needs_only_named)
            with open_database(request) as database:
                command(database, **rest)
            return 0 if database.is_complete else INCOMPLETE

        return opened

    return decorate
