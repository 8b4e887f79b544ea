"""The export document: profiles as JSON that any engine and any later release can read."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from attrudf.data_types import without_labels
from attrudf.errors import DamagedData, LimitExceeded
from attrudf.figures import Figures
from attrudf.names import NOT_TEXT
from attrudf.semantic_types.built_in import identifies_people
from attrudf.semantic_types.classify import rounded
from attrudf.semantic_types.learnt import LearntType, classify_with
from attrudf.signature import Signature, decode, encode, withhold
from attrudf.tables import Classification, ColumnProfile, TableProfile

FORMAT = "attrudf signatures"
FORMAT_VERSION = 1
LONGEST_DOCUMENT = 400_000_000  # some 80,000 columns
_MOST_ROWS = 10**15

T = TypeVar("T")


def write_document(
    profiles: Sequence[TableProfile],
    learnt: Sequence[LearntType] = (),
    *,
    with_values: bool = False,
) -> str:
    """Unless `with_values`, it neither shows nor confirms a rare value, or one person's."""

    def column(own: ColumnProfile, found: Classification) -> dict[str, Any]:
        signature, data_type = own.signature, own.column.data_type
        if not with_values:
            identifies = identifies_people(found.semantic_type, found.is_personal)
            signature = withhold(signature, identifies_people=identifies)
        return {
            "name": own.column.name,
            "data_type": data_type if with_values else without_labels(data_type),
            "comment": own.column.comment,
            "signature": base64.b64encode(encode(signature)).decode(),
            # Figures that come from the sketch would give away what `withhold` has rounded.
            "figures": own.counted and own.counted._asdict(),
            "semantic_type": found if with_values else _without_figures(found),
        }

    tables = [
        {
            "schema": profile.table.schema,
            "name": profile.table.name,
            "comment": profile.table.comment,
            "row_count": profile.row_count,
            "columns": list(map(column, profile.columns, found)),
        }
        for profile, found in zip(profiles, classify_with(profiles, learnt), strict=True)
    ]
    return json.dumps({"format": FORMAT, "version": FORMAT_VERSION, "tables": tables})


def _without_figures(found: Classification) -> Classification:
    """Shares, ranges and an exact confidence would help to confirm a guessed value."""
    confidence = rounded(round(found.confidence, 1))
    return found._replace(confidence=confidence, evidence="found before it was exported")


def restrict_to_owner(path: Path) -> None:
    """Call this before writing values to a file, whether or not it exists."""
    if not path.exists():
        path.touch(0o600)
    if path.is_file():  # and not a terminal or a pipe
        path.chmod(0o600)


def read_document(text: str) -> list[dict[str, Any]]:
    """The document's tables, checked throughout."""
    if len(text) > LONGEST_DOCUMENT:
        raise LimitExceeded(
            f"this document has {len(text)} characters, and the limit is {LONGEST_DOCUMENT}",
            "Export a schema at a time, with export_signatures(within => ARRAY['name']).",
        )
    try:
        document = json.loads(text.removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}"))
    except (ValueError, RecursionError) as error:
        raise _not_a_document(f"it is not JSON ({error})") from None
    if _field(document, "format", str) != FORMAT:
        raise _not_a_document(f"its format is not {FORMAT!r}")
    if (version := _field(document, "version", int)) != FORMAT_VERSION:
        raise DamagedData(
            f"this document has format {version}, and this release reads {FORMAT_VERSION}",
            "Upgrade attrudf.",
        )
    tables = [_checked_table(table) for table in _field(document, "tables", list)]
    _check_names([f"{table['schema']}.{table['name']}" for table in tables], "table")
    return tables


def read_signature(text: str) -> Signature:
    return decode(base64.b64decode(text, validate=True))


def read_classification(row: Any) -> Classification:
    match row:
        case [str(name), int() | float() as confidence, bool(is_personal), str(evidence)]:
            if 0 <= confidence <= 1 and not NOT_TEXT.search(name + evidence):
                return Classification(name, float(confidence), is_personal, evidence)
    raise _not_a_document("a column's 'semantic_type' is damaged")


def _checked_table(table: Any) -> dict[str, Any]:
    checked: dict[str, Any] = {
        key: _field(table, key, str) for key in ("schema", "name", "comment")
    }
    checked["row_count"] = _field(table, "row_count", int)
    checked["columns"] = [
        {key: _field(column, key, str) for key in ("name", "data_type", "comment", "signature")}
        | {"figures": _checked_figures(column, checked["row_count"])}
        | {"semantic_type": (own := column.get("semantic_type")) and read_classification(own)}
        for column in _field(table, "columns", list)
    ]
    _check_names([checked["name"]], "table")
    _check_names([column["name"] for column in checked["columns"]], "column")
    if not 0 <= checked["row_count"] <= _MOST_ROWS:
        raise _not_a_document(f"{checked['name']} has {checked['row_count']} rows")
    for column in checked["columns"]:
        try:
            column["kind"] = read_signature(column["signature"]).kind
        except ValueError:
            raise _not_a_document(f"the signature of {column['name']} is not base64") from None
        except DamagedData as error:
            raise DamagedData(
                f"{checked['name']}.{column['name']}: {error.message}", error.hint
            ) from None
    return checked


def _checked_figures(column: dict[str, Any], row_count: int) -> Figures | None:
    if (figures := column.get("figures")) is None:
        return None
    null_fraction = figures.get("null_fraction") if isinstance(figures, dict) else None
    if not (isinstance(null_fraction, int | float) and 0 <= null_fraction <= 1):
        raise _not_a_document("'null_fraction' is missing or is not between 0 and 1")
    distinct, estimated = _field(figures, "distinct_count", int), _field(figures, "estimated", list)
    return Figures.checked(row_count, float(null_fraction), int(distinct), estimated)


def _field(parent: Any, key: str, expected: type[T]) -> T:
    value = parent.get(key) if isinstance(parent, dict) else None
    if not isinstance(value, expected):
        raise _not_a_document(f"{key!r} is missing or is not of type {expected.__name__}")
    if NOT_TEXT.search(str(value) if expected is str else ""):
        raise _not_a_document(f"{key!r} holds a character that is not text")
    return value


def _check_names(names: list[str], what: str) -> None:
    if "" in names or len(set(names)) < len(names):
        raise _not_a_document(f"a {what}'s name is empty or repeated")


def _not_a_document(reason: str) -> DamagedData:
    return DamagedData(
        f"this is not a document of signatures: {reason}", "Pass what export_signatures returned."
    )
