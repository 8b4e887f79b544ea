"""Default values of parameters, as SQL that both engines read."""

from attrudf.names import literal


def default_sql(value: object) -> str:
    if value is None:
        return "NULL"
    return literal(value) if isinstance(value, str) else str(value).lower()
