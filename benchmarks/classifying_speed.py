"""What classifying adds to profiling, and classify_columns against Presidio."""

import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import duckdb
import numpy as np
import spacy
import tldextract
from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
from presidio_analyzer.nlp_engine import SpacyNlpEngine

import attrudf
from attrudf.names import identifier, literal
from attrudf.signature.checks import CHECKS
from benchmarks.timing import best_seconds, report, run_sql
from training.corpus import folders

VALUES = 50
SPACY_MODEL = "en_core_web_lg"  # Presidio's default
# All that profiling does only for the sake of semantic types.
CLASSIFYING = (
    "attrudf.signature.compute.count_checks",
    "attrudf.signature.compute._checks_of_originals",
    "attrudf.catalog.profiling.save_types",
    "attrudf.catalog.profiling.tidy_types",
)


def load(connection: duckdb.DuckDBPyConnection, files: list[Path], limit: str = "") -> list[str]:
    connection.execute("SET enable_progress_bar = false")
    names = [f"{file.parent.name}_{file.stem}" for file in files]
    for name, file in zip(names, files, strict=True):
        connection.execute(f"CREATE TABLE {identifier(name)} AS FROM {literal(str(file))} {limit}")
    return names


def share_of_profiling(label: str, files: list[Path]) -> None:
    """Profiles new copies of the tables with classifying and, in turn, without."""
    stand_ins = {CLASSIFYING[0]: lambda *arguments: np.zeros((arguments[-1], len(CHECKS)), int)}
    seconds: dict[bool, list[float]] = {True: [], False: []}
    for classifies in (True, False) * 3:
        with attrudf.connect() as connection, ExitStack() as patches:
            load(connection, files)
            for name in () if classifies else CLASSIFYING:
                patches.enter_context(patch(name, stand_ins.get(name, lambda *arguments: ())))
            start = time.perf_counter()
            connection.execute("CALL profile_schema('main')")
            seconds[classifies].append(time.perf_counter() - start)
    report(f"profile_schema, {label}", min(seconds[True]), "without types", min(seconds[False]))


def presidio() -> BatchAnalyzerEngine:
    """With all its English recognisers, in batches, and without the parser that it ignores."""
    engine = SpacyNlpEngine([{"lang_code": "en", "model_name": SPACY_MODEL}])
    engine.nlp = {"en": spacy.load(SPACY_MODEL, exclude=["parser"])}
    # By default its check of e-mail addresses would fetch the list of domains.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    return BatchAnalyzerEngine(AnalyzerEngine(nlp_engine=engine))


def against_presidio(files: list[Path]) -> None:
    analyzer = presidio()
    with attrudf.connect() as connection:
        tables = load(connection, files, f"LIMIT {VALUES}")

        def ours() -> None:
            for table in tables:
                run_sql(connection, f"FROM classify_columns({literal(identifier(table))})")

        columns = []
        for table in tables:
            rows = connection.sql(f"SELECT COLUMNS(*)::VARCHAR FROM {identifier(table)}")
            columns += zip(rows.columns, zip(*rows.fetchall(), strict=True), strict=True)

        def theirs() -> None:
            for name, values in columns:
                texts = list(set(filter(None, values)))  # a repeated value is analysed once
                analyzer.analyze_iterator(texts, "en", batch_size=VALUES, context=[name])

        work = f"classify_columns, {len(columns)} columns of {VALUES} rows"
        report(work, best_seconds(ours), "Presidio", best_seconds(theirs))


def main(corpus: Path) -> None:
    sources = [sorted(own.glob("*.parquet")) for own in folders(corpus / "semantic_types")]
    share_of_profiling("tables of up to 300 rows", [file for own in sources for file in own])
    share_of_profiling("AdventureWorks", sorted((corpus / "keys/adventureworks").glob("*.parquet")))
    against_presidio([own[0] for own in sources])
