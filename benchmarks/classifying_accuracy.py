"""classify_columns on the labelled columns of a corpus, with their names and without."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

import attrudf
from attrudf.names import identifier, literal
from attrudf.semantic_types import OTHER, PERSONAL
from training.corpus import folders, records

BANDS = 0, 0.5, 0.7, 0.9, 0.98, 1  # of confidence


def answers(source: Path, has_names: bool) -> Iterator[tuple[str, str, float]]:
    """For each labelled column: its label, the answer, and the confidence."""
    labels = {(row["table"], row["column"]): row["kind"] for row in records(source / "labels.csv")}
    with attrudf.connect() as connection:
        for file in sorted(source.glob("*.parquet")):
            names = connection.read_parquet(str(file)).columns
            shown = [name if has_names else f"c{i}" for i, name in enumerate(names)]
            table = identifier(file.stem if has_names else "t0")
            connection.execute(
                f"CREATE OR REPLACE TABLE {table} ({', '.join(map(identifier, shown))})"
                f" AS FROM {literal(str(file))}"
            )
            sql = f"SELECT semantic_type, confidence FROM classify_columns({literal(table)})"
            for name, row in zip(names, connection.execute(sql).fetchall(), strict=True):
                if (file.stem, name) in labels:
                    yield labels[file.stem, name], *row


def scores(labels: list[str], found: list[str]) -> tuple[float, float]:
    """The mean F1 of the labels' types, and the F1 of being personal."""
    types = sorted(set(labels) - {OTHER})
    personal = ([own in PERSONAL for own in side] for side in (labels, found))
    return f1_score(labels, found, labels=types, average="macro"), f1_score(*personal)


def main(corpus: Path) -> None:
    for has_names in True, False:
        rows = [
            row for own in folders(corpus / "semantic_types") for row in answers(own, has_names)
        ]
        labels, found, confidences = map(np.array, zip(*rows, strict=True))
        found = np.where(np.isin(found, labels), found, OTHER)  # the corpus has fewer types
        macro, personal = scores(labels.tolist(), found.tolist())
        print(
            f"names {'shown' if has_names else 'hidden'}: F1 {macro:.3f}, personal {personal:.3f}"
        )
        bands = np.digitize(confidences, BANDS)
        for own in (bands == band for band in np.unique(bands)):
            right = (labels == found)[own].mean()
            print(f"  {own.sum():5} at {confidences[own].mean():.2f} were right {right:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
