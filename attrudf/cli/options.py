"""Arguments and options that several commands share."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from attrudf.confidence import SUGGESTED

_INCOMPLETE = 3  # the exit code where the answer leaves out something that could not be read

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def format_option(*more: str) -> Decorator:
    choices = click.Choice(["table", "csv", "json", *more])
    return click.option(
        "--format",
        "-f",
        "format_name",
        type=choices,
        default="table",
        show_default=True,
        help="How to write the answer.",
    )


verify_option = click.option(
    "--verify/--no-verify",
    default=True,
    help="Test keys and links on all rows (the default), or judge by signatures alone.",
)
confidence_option = click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=SUGGESTED,
    show_default=True,
    help="Leave out what is less likely than this.",
)
schema_option = click.option(
    "--schema",
    "-s",
    "schemas",
    multiple=True,
    metavar="NAME",
    help="Only this schema. May be repeated.",
)
output_option = click.option(
    "--output", "-o", type=click.Path(dir_okay=False), help="Write here, not to standard output."
)
values_option = click.option(
    "--with-values",
    is_flag=True,
    help="Include values that fewer than ten rows hold. Only the file's owner can then read it.",
)
_catalog_option = click.option(
    "--catalog",
    type=click.Path(dir_okay=False),
    help="Where to keep what is learnt of data files or PostgreSQL.",
)
_file_option = click.option(
    "--file-option",
    "-O",
    "file_options",
    multiple=True,
    metavar="NAME=VALUE",
    help="How to read data files, such as header=False or date_order=dmy.",
)


def pairs_option(*names: str, text: str) -> Decorator:
    return click.option(*names, nargs=2, multiple=True, metavar="FROM TO", help=text)


def text_argument(name: str, remedy: str) -> Decorator:
    """An argument beside SOURCE. Where it is left out, a file would silently take its place."""

    def check(_context: click.Context, _parameter: click.Parameter, text: str) -> str:
        if os.path.isfile(text) and os.path.splitext(text)[1]:
            raise click.UsageError(f"{text} is a file, not a {name}: {remedy}")
        return text

    return click.argument(name, callback=check)


def source_command(
    metavar: str = "SOURCE [TABLE]...",
    *,
    place: int = 0,
    needs_only_named: bool = False,
    writes: bool = False,
    writes_with: tuple[str, ...] = (),
    watches: bool = False,
    **settings: Any,
) -> Callable[[Callable[..., int | None]], click.Command]:
    """A command with a source as its argument at `place`. The function gets it as a Database.

    The command only asks, unless it `writes` or is given one of the options in `writes_with`.
    The function may return an exit code.
    """

    def decorate(function: Callable[..., int | None]) -> click.Command:
        @click.command(**settings)
        @wraps(function)
        def command(source: Any, catalog: str | None, file_options: Any, **rest: Any) -> int:
            from attrudf.cli.database import SourceArguments, open_database

            will_write = writes or any(rest[option] for option in writes_with)
            given = SourceArguments(
                source, catalog, file_options, needs_only_named, will_write, watches
            )
            with open_database(given) as database:
                status = function(database, **rest)
            return status or (0 if database.is_complete else _INCOMPLETE)

        is_required = not metavar.startswith("[")
        source = click.Argument(["source"], is_required, nargs=-1, metavar=metavar)
        command.params.insert(place, source)
        return _file_option(_catalog_option(command))

    return decorate
