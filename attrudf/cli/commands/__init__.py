"""The commands. Each one's docstring is its --help."""

import click

from attrudf.cli.commands import explaining, matching, subjects, tools, transfer

COMMANDS = [
    value
    for module in (explaining, matching, subjects, tools, transfer)
    for value in vars(module).values()
    if isinstance(value, click.Command)
]
