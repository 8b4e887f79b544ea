"""Checks on the arguments that the matching calls share."""

from attrudf.errors import InvalidArgument, did_you_mean
from attrudf.matching.paper import METHODS

AUTO = "auto"


def check_count(name: str, value: int) -> None:
    if value < 1:
        raise InvalidArgument(f"{name} must be at least 1, not {value}")


def check_share(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise InvalidArgument(
            f"{name} must be from 0 to 1, not {value:g}", "Write 80% as 0.8." if value > 1 else None
        )


def known_method(method: str) -> str:
    methods = (AUTO, *METHODS)
    if method.lower() not in methods:
        choices = f"The methods are {', '.join(methods)}."
        raise InvalidArgument(
            f"there is no method {method!r}", did_you_mean(method, methods, choices)
        )
    return method.lower()
