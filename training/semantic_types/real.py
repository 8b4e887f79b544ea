"""The real tables of Rdatasets, with model-labelled types for the columns that can be told."""

import re
from dataclasses import replace
from functools import cache

from attrudf.semantic_types.built_in import OTHER
from attrudf.semantic_types.name_features import asked_for, name_features
from attrudf.signature import Kind
from training.real_tables import study_tables
from training.semantic_types import words
from training.tables import RawColumn, RawTable

# By the names of columns of text.
_LABELS = {
    "person_name": "senator member batter baker_full",
    "first_name": "first_name firstname baker baker_first sb_name name1",
    "last_name": "last_name baker_last incname name2",
    "gender": "sex gender",
    "birth_date": "dob birth_date birth.dt",
    "street_address": "streetname",
    "city": "city municipality municipa hometown",
    "region": "state county bpl state_abbr addr_state state.abb state.name stateabb statename usps "
    "abr province",
    "country": "country nation countries_and_areas iso2c iso3c iso2 iso3 isocode objname",
    "postal_code": "zip_code",
    "organization": "publisher pub manufacturer mfr company inst_name pollster polltaker operator "
    "name_of_covered_entity business_associate_involved",
    "job_title": "emp_title current_title",
    "url": "url website",
    "color": "eye_color skin_color hair_color",
    "free_text": "web.description summary text notes remarks other_info minic this_item_includes "
    "this_item_also_includes this_item_excludes",
    "time_of_day": "capturetime releasetime",
    OTHER: """
        title field gp caseid type.of.breach type_of_breach category family id model birdid dist
        grade major species common subject participant bandnumber outcome abevent herd signature
        showstopper idnum season nickname runwaytheme lipsyncsong genres quarter genus order units
        trim usubjid lines diagnosis birthq sub_grade ms_subclass exterior_2nd package sample
        bookpageid faa carrier tailnum dest item subject_abbr course course_num opid atype substance
        codename socket movie team_abbr license_number primary_breed heating parking problem
        primary_offense force_type_action industry species_id model2 tires chapter track code parent
        posit86 status type race ethnicity education
    """,
}
_TYPE_OF_NAME = {name: own for own, names in _LABELS.items() for name in names.split()}
_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d.*|\d\d?/\d\d?/\d{2,4}( .*)?")
_FEW = 12
_TRUTHS = {word.lower() for own in words.FLAGS[:9] for word in own}


@cache
def labelled_tables() -> list[RawTable]:
    """A column whose type cannot be told has none."""
    return [
        RawTable(table.name, [replace(own, semantic_type=_label(own)) for own in table.columns])
        for group in study_tables()
        for table in group
    ]


@cache
def real_values(*names: str) -> list[str]:
    """The distinct values of the columns of text that have these names."""
    columns = [own for table in labelled_tables() for own in table.columns]
    chosen = [own for own in columns if own.name.lower() in names and own.texts.kind == Kind.TEXT]
    return sorted({value for own in chosen for value in own.texts.to_list() if value})


def _label(column: RawColumn) -> str:
    name, values = column.name.lower(), set(column.texts[:1000].to_list()) - {None}
    if not values:
        return ""
    if column.texts.kind == Kind.BOOLEAN or {value.lower() for value in values} <= _TRUTHS:
        return "flag"
    cues = name_features([column.name], [""])
    asks_for_none = not (asked_for(cues) | asked_for(cues, "weak head")).any()
    if column.texts.kind == Kind.NUMBER:
        return _label_of_numbers(name, [float(value) for value in values], asks_for_none)
    if name in _TYPE_OF_NAME:
        return _TYPE_OF_NAME[name]
    if all(map(_DATE.fullmatch, values)):
        return "date"
    return OTHER if len(values) <= _FEW and asks_for_none else ""


def _label_of_numbers(name: str, numbers: list[float], asks_for_none: bool) -> str:
    if name in ("sex", "gender"):
        return "gender"
    if set(numbers) <= {0, 1}:
        return "flag" if len(numbers) == 2 else ""
    if 1700 < min(numbers) <= max(numbers) < 2030:
        return "year" if "year" in name or "yr" in name else ""
    if name in ("lat", "latitude"):
        return "latitude"
    if name in ("lon", "long", "longitude"):
        return "longitude"
    return OTHER if asks_for_none or name in ("time", "day", "x", "y", "area", "rank") else ""
