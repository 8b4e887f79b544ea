"""Errors as the JSON that attrudf.fail raises."""

import json

from attrudf.engines.postgres.connection import CANCELLED, Cancelled
from attrudf.errors import Error


def describe_failure(error: BaseException) -> str:
    if isinstance(error, Error):
        fields = error.sqlstate, error.message, error.hint
    elif isinstance(error, Cancelled):
        fields = CANCELLED, str(error), None
    elif isinstance(error, MemoryError):
        fields = "53200", "out of memory", None
    else:
        fields = (
            "XX000",
            f"attrudf failed: {error!r}",
            "This is a fault in attrudf. Please report it.",
        )
    return json.dumps(
        dict(zip(("sqlstate", "message", "hint"), fields, strict=True)), ensure_ascii=False
    )
