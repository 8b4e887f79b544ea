"""The keys and links of all profiled tables, from what is stored. No user table is read."""

from collections.abc import Sequence
from itertools import permutations

from attrudf.catalog.catalog import Catalog
from attrudf.catalog.decisions import Decisions
from attrudf.catalog.verdicts import VerdictFile
from attrudf.dependencies.choice import Choice
from attrudf.dependencies.copies import without_repeating_views
from attrudf.dependencies.findings import Key, Link, Status, Verdicts
from attrudf.dependencies.model import shipped_model
from attrudf.dependencies.survey import Survey
from attrudf.matching.tables import SUGGESTED
from attrudf.tables import Relation, Table, TableProfile

__all__ = ["Link", "find_keys", "find_links", "trusted_links"]


def original_profiles(catalog: Catalog) -> list[TableProfile]:
    """The profiles of the tables that can have keys of their own."""
    own = [profile for profile in catalog.stored() if profile.table.relation != Relation.IMPORTED]
    return without_repeating_views(own)


def survey(catalog: Catalog, profiles: Sequence[TableProfile], verdicts: Verdicts) -> Survey:
    rejected = {
        ((one[0], (one[1],)), (other[0], (other[1],)))
        for decision in Decisions(catalog.store).all()
        if not decision.is_accepted
        for one, other in permutations((decision.source, decision.target))
    }
    return Survey(profiles, verdicts, rejected, shipped_model())


def _stored_survey(catalog: Catalog) -> Survey:
    profiles = original_profiles(catalog)
    return survey(catalog, profiles, VerdictFile(catalog.store, profiles).verdicts)


def find_keys(catalog: Catalog) -> list[Key]:
    return _stored_survey(catalog).keys


def find_links(catalog: Catalog) -> list[Link]:
    found = _stored_survey(catalog)
    tables = [outline.profile.table for outline in found.outlines.values()]
    return _declared_links(catalog, tables) + Choice(found).links()


def trusted_links(catalog: Catalog, tables: Sequence[Table] = ()) -> list[Link]:
    """The declared links, then the verified ones that are suggested, the most confident first.

    The declared links of `tables` count even if these have not been profiled.
    """
    found = _stored_survey(catalog)
    known = {table_id: outline.profile.table for table_id, outline in found.outlines.items()}
    declared = _declared_links(catalog, list((known | {t.id: t for t in tables}).values()))
    links = Choice(found).links() if found.verdicts.inclusions else []
    verified = [k for k in links if k.status == Status.VERIFIED and k.confidence >= SUGGESTED]
    return declared + sorted(verified, key=lambda link: -link.confidence)


def _declared_links(catalog: Catalog, tables: Sequence[Table]) -> list[Link]:
    known = {table.id: table for table in tables}
    others = {key.parent for table in tables for key in table.foreign_keys} - known.keys()
    known |= {table.id: table for table in catalog.tables(others)}
    columns = {(table.id, c.id): c for table in known.values() for c in table.columns}
    return [
        Link(
            *(table, tuple(columns[table.id, i] for i in key.columns)),
            *(known[key.parent], tuple(columns[key.parent, i] for i in key.parent_columns)),
            Status.DECLARED,
            evidence="declared as a constraint",
        )
        for table in tables
        for key in dict.fromkeys(table.foreign_keys)
        if all((key.parent, i) in columns for i in key.parent_columns)
    ]
