"""Calls that say what columns hold."""

from typing import NamedTuple

from attrudf.catalog import Catalog
from attrudf.catalog.semantic_types import (
    forget_learnt_type,
    learnt_types,
    save_learnt_type,
    stored_types,
)
from attrudf.errors import InvalidArgument, LimitExceeded
from attrudf.operations.declaration import (
    ColumnsToRead,
    TableToRead,
    sql_function,
    sql_narrowed_view,
    sql_recording_function,
    sql_view,
)
from attrudf.operations.profiling import profiled_and_imported_tables
from attrudf.semantic_types import PERSONAL
from attrudf.semantic_types.learnt import classify_with
from attrudf.signature import Form

MOST_EXAMPLES = 20


class ColumnType(NamedTuple):
    column_name: str
    semantic_type: str
    confidence: float
    is_personal: bool
    evidence: str


@sql_function
def classify_columns(catalog: Catalog, table_name: TableToRead) -> list[ColumnType]:
    """What each column holds, such as email, city or flag, and whether that is personal data.
    The type is 'other' where none fits."""
    profile = catalog.profile(catalog.table(table_name))
    (found,) = classify_with([profile], learnt_types(catalog.store))
    pairs = zip(profile.columns, found, strict=True)
    return [ColumnType(own.column.name, *row) for own, row in pairs]


class ClassifiedColumn(NamedTuple):
    table_schema: str
    table_name: str
    column_name: str
    semantic_type: str
    confidence: float
    is_personal: bool
    evidence: str


@sql_narrowed_view(profiled_and_imported_tables, "table_schema", "table_name")
def classified_columns(catalog: Catalog, table_ids: list[str]) -> list[list[ClassifiedColumn]]:
    """What each column holds, by the stored signatures that you may see."""
    tables = catalog.tables(table_ids)
    found = stored_types(catalog, tables)
    rows = {
        table.id: [
            ClassifiedColumn(table.schema, table.name, column.name, *row)
            for column, row in found.get(table.id, ())
        ]
        for table in tables
    }
    return [rows.get(table_id, []) for table_id in table_ids]


class LearntSemanticType(NamedTuple):
    semantic_type: str
    is_personal: bool
    examples: list[str]


@sql_recording_function
def learn_semantic_type(
    catalog: Catalog, semantic_type: str, examples: ColumnsToRead, is_personal: bool = False
) -> list[LearntSemanticType]:
    """Learns a type of your own from some columns, which may be dropped afterwards.
    It replaces any that you learnt under the same name, but examples of a built-in type add up."""
    if not semantic_type.strip():
        raise InvalidArgument("semantic_type must not be empty", "Give it a name, such as 'sku'.")
    if not examples:
        raise InvalidArgument("examples must not be empty", "Name a column, as in 'products.sku'.")
    if len(examples) > MOST_EXAMPLES:
        raise LimitExceeded(
            f"there are {len(examples)} examples, and the limit is {MOST_EXAMPLES}",
            "One column for each way of writing the type is enough.",
        )
    named = {
        (table.id, column.id): (table, column) for table, column in map(catalog.column, examples)
    }
    columns = [catalog.profile(table, [column]).columns[0] for table, column in named.values()]
    for own in columns:
        if not own.signature.tally("forms")[: Form.BLANK].any():
            raise InvalidArgument(
                f"{own.reference} has no values to learn from", "Choose a column that is filled."
            )
    is_personal = is_personal or semantic_type in PERSONAL
    names = save_learnt_type(catalog.store, semantic_type, columns, is_personal=is_personal)
    return [LearntSemanticType(semantic_type, is_personal, names)]


@sql_view
def learnt_semantic_types(catalog: Catalog) -> list[LearntSemanticType]:
    """The semantic types that you have learnt."""
    return [
        LearntSemanticType(own.name, own.is_personal, [example.name for example in own.examples])
        for own in learnt_types(catalog.store)
    ]


class ForgottenSemanticType(NamedTuple):
    semantic_type: str


@sql_recording_function
def forget_semantic_type(catalog: Catalog, semantic_type: str) -> list[ForgottenSemanticType]:
    """Forgets a type that you learnt. Gives no row if there was none of that name."""
    was_known = forget_learnt_type(catalog.store, semantic_type)
    return [ForgottenSemanticType(semantic_type)] if was_known else []
