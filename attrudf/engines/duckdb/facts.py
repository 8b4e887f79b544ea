"""Many small queries as one, whose result is a single JSON value.

They stand one below the other: as subqueries side by side, they take twice as long to plan.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

Facts = defaultdict[str, list[list[Any]]]  # rows, by the topic of their query


def fact_sql(topic: str, fields: str, source: str = "(SELECT 1)") -> str:
    return f"SELECT json_array('{topic}', {fields}) AS fact FROM {source}"


def gather_sql(queries: Iterable[str]) -> str:
    facts = "coalesce(to_json(list(fact)), '[]')::VARCHAR"
    return f"SELECT {facts} AS attrudf_handover FROM ({' UNION ALL '.join(queries)})"


def read_facts(text: str = "[]") -> Facts:
    facts: Facts = defaultdict(list)
    for topic, *row in json.loads(text):
        facts[topic].append(row)
    return facts
