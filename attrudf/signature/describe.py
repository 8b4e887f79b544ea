"""A signature's contents by name."""

from typing import Any

from attrudf.signature.characters import FEATURE_NAMES, SCRIPT_NAMES
from attrudf.signature.dates import to_datetime
from attrudf.signature.encoding import FORMAT_VERSION
from attrudf.signature.model import LENGTH_BUCKETS, Form, Signature

_FIRST_YEAR, _LAST_YEAR = 1.01, 9999.99  # within what Python's datetime holds


def describe(signature: Signature) -> dict[str, Any]:
    def named(names: Any, tally: str) -> dict[str, float]:
        return dict(zip(map(str, names), signature.shares(tally).tolist(), strict=True))

    def present(names: Any, tally: str) -> dict[str, float]:
        return {name: share for name, share in named(names, tally).items() if share}

    numbers = signature.numbers
    description = {
        "version": FORMAT_VERSION,
        "kind": signature.kind.name.lower(),
        "count": signature.count,
        "null_count": signature.nulls,
        "distinct_count": round(signature.distinct_count()),
        "max_length": signature.longest,
        "features": named(FEATURE_NAMES, "features"),
        "quantiles": signature.quantiles().tolist() if numbers.total else None,
        "minimum": numbers.minimum if numbers.total else None,
        "maximum": numbers.maximum if numbers.total else None,
        "forms": present((form.name.lower() for form in Form), "forms"),
        "scripts": present(SCRIPT_NAMES, "scripts"),
        "lengths": present(LENGTH_BUCKETS, "lengths"),
    }
    if signature.tally("forms")[Form.DATE] == numbers.total > 0:
        for name, years in (("earliest", numbers.minimum), ("latest", numbers.maximum)):
            description[name] = to_datetime(min(max(years, _FIRST_YEAR), _LAST_YEAR)).isoformat(" ")
    return description
