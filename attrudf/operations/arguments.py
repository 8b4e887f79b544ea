"""Checks on the arguments that several calls share."""

from attrudf.errors import InvalidArgument, did_you_mean
from attrudf.names import literal

AUTO = "auto"


def check_count(name: str, value: int) -> None:
    if value < 1:
        raise InvalidArgument(f"{name} must be at least 1, not {value}")


def check_share(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise InvalidArgument(
            f"{name} must be from 0 to 1, not {value:g}", "Write 80% as 0.8." if value > 1 else None
        )


def chosen(name: str, value: str, choices: tuple[str, ...]) -> str:
    """The one of `choices` that `value` spells, in whatever case."""
    if value.lower() not in choices:
        *others, last = map(literal, choices)
        hint = did_you_mean(value, choices, f"Use {', '.join(others)} or {last}.")
        raise InvalidArgument(f"unknown {name} {literal(value)}", hint)
    return value.lower()
