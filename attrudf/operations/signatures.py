"""Calls on signatures themselves. The two aggregates are each engine's own: see `plugin`."""

import json

from attrudf.operations.declaration import Json, sql_scalar
from attrudf.signature import decode, describe


@sql_scalar
def signature_json(signature: bytes) -> Json:
    """The contents of a signature by name, its 103 features and 18 quantiles among them."""
    return Json(json.dumps(describe(decode(signature))))
