"""What the command says on standard error: never a password, never a control character."""

import re
import sys

from attrudf.names import visible

_PASSWORD_IN_URL = r"(?<=:/)(/?[^:/]*:).*(?=@)"  # also where pathlib has made :// into :/
_PASSWORD_SETTING = r"(?i)((?:password|pwd)\s*=).*"


def visible_lines(text: str) -> str:
    return "\n".join(map(visible, text.split("\n")))


def tell(text: str) -> None:
    for pattern in (_PASSWORD_IN_URL, _PASSWORD_SETTING):
        text = re.sub(pattern, r"\1***", text)
    print(visible_lines(text), file=sys.stderr)


def complain(reason: object) -> None:
    tell(f"ERROR: {reason}")


def some(names: list[str], most: int = 5) -> str:
    """As in "a, b and 3 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
