"""The loader's options, written on the command line as -O NAME=VALUE."""

from collections.abc import Sequence
from typing import Any, get_args, get_type_hints

from attrudf.errors import Error, InvalidArgument
from attrudf.files.options import Options, checked_options

_TYPES = get_type_hints(Options)
_FLAGS = {"true": True, "false": False}


def parse_file_options(pairs: Sequence[str]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise InvalidArgument(f"-O {pair} has no value", f"Write -O {pair}=VALUE.")
        accepted = _TYPES.get(name), *get_args(_TYPES.get(name))
        if Sequence[str] in accepted:
            options.setdefault(name, []).append(text)
        elif bool in accepted:
            options[name] = _FLAGS.get(text.lower(), text)
        elif int in accepted:
            options[name] = int(text) if text.isdecimal() else text
        else:
            options[name] = "\t" if text == r"\t" else text
    checked_options(options)  # so that a mistake is reported once, not for every file
    return options


def with_option_syntax(error: Error) -> Error:
    """The loader's hints name its options as Python arguments, so add how to write them here."""
    if any(name in (error.hint or "") for name in _TYPES):
        return type(error)(error.message, f"{error.hint} Here that is written -O NAME=VALUE.")
    return error
