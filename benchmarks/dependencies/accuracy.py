"""How well links are found through SQL, in databases that the weights have not seen.

python -m benchmarks.dependencies.accuracy CORPUS
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

import attrudf
from attrudf.confidence import SUGGESTED
from training.dependencies.databases import Database, TrueLink, read_databases, true_link
from training.dependencies.made_schemas import made_database

UNSEEN_SEEDS = range(1000, 1030)
_BANDS = (0.3, 0.5, 0.7, 0.9)


def found_links(connection: Any, where: str = "true") -> dict[TrueLink, float]:
    rows = connection.execute(
        "SELECT child_table, child_columns, parent_table, parent_columns, confidence"
        f" FROM dependency_candidates WHERE {where} ORDER BY confidence"
    )
    return {true_link(*row[:4]): row[4] for row in rows.fetchall()}


def scores(found: dict[TrueLink, float], truth: set[TrueLink]) -> tuple[float, float, float]:
    """F1, precision and recall."""
    suggested = {link for link, confidence in found.items() if confidence >= SUGGESTED}
    right = len(suggested & truth)
    f1 = 2 * right / (len(suggested) + len(truth)) if suggested | truth else 1.0
    return f1, right / len(suggested) if suggested else 1.0, right / len(truth) if truth else 1.0


def _verified_links(database: Database) -> list[dict[TrueLink, float]]:
    """All, and those without a condition. No schema can declare the others, so none is true."""
    with attrudf.connect() as connection:
        database.load(connection)
        connection.execute("CALL verify_dependencies('main')")
        both = [found_links(connection, where) for where in ("true", "condition IS NULL")]
    return [{k: own for k, own in found.items() if k not in database.undeclared} for found in both]


def _report(title: str, databases: Iterable[Database]) -> None:
    figures, plain_figures, links = [], [], []
    for database in databases:
        found, plain = _verified_links(database)
        figures.append(scores(found, database.links))
        plain_figures.append(scores(plain, database.links))
        # Each database counts as much as another, however many links it has.
        links += [(own, link in database.links, 1 / len(plain)) for link, own in plain.items()]
        _show(f"  {database.name}", figures[-1])
    _show(title, np.mean(figures, axis=0))
    _show("  without polymorphic links", np.mean(plain_figures, axis=0))
    confidences, is_right, weights = np.transpose(links)
    bands = np.digitize(confidences, _BANDS)
    for own in (bands == band for band in np.unique(bands)):
        mean, right = (np.average(x[own], weights=weights[own]) for x in (confidences, is_right))
        print(f"    {own.sum():5} links of mean confidence {mean:.2f}: {right:.2f} right")


def _show(title: str, figures: Iterable[float]) -> None:
    print("{:36} F1 {:.3f}, precision {:.3f}, recall {:.3f}".format(title, *figures), flush=True)


def main(corpus: Path) -> None:
    suites = {name: read_databases(corpus / name) for name in ("keys", "applications")}
    for title, databases in (*suites.items(), ("generated", map(made_database, UNSEEN_SEEDS))):
        named = list(databases)
        _report(title, named)
        _report(f"{title}, names hidden", (database.with_names_hidden() for database in named))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
