"""Floors for semantic types, on Faker's data for locales that training does not use."""

from dataclasses import replace

import pytest
from faker import Faker

from attrudf.semantic_types import OTHER
from attrudf.semantic_types.classify import classify
from attrudf.signature import Texts
from benchmarks.classifying_accuracy import scores
from training.tables import RawColumn, profile

LOCALES = "de_AT", "en_NZ", "es_CO", "fr_CA", "nl_BE", "sk_SK"
# By Faker's provider, which also names the column.
PROVIDERS = {
    "first_name": "first_name", "last_name": "last_name", "name": "person_name", "email": "email",
    "phone_number": "phone", "user_name": "username", "password": "password", "ssn": "national_id",
    "date_of_birth": "birth_date", "credit_card_number": "card_number", "iban": "bank_account",
    "ipv4": "ip_address", "street_address": "street_address", "city": "city",
    "postcode": "postal_code", "country": "country", "company": "organization", "job": "job_title",
    "currency_code": "currency", "timezone": "time_zone", "url": "url", "uuid4": "uuid",
    "file_path": "file_path", "color_name": "color", "paragraph": "free_text", "boolean": "flag",
    "random_int": OTHER, "pyfloat": OTHER, "license_plate": OTHER, "sha1": OTHER, "word": OTHER,
    "pricetag": OTHER, "vin": OTHER, "slug": OTHER, "month_name": OTHER, "swift": OTHER,
}  # fmt: skip


@pytest.fixture(scope="module")
def tables():
    made = []
    for locale in LOCALES:
        faker = Faker(locale)
        faker.seed_instance(0)
        columns = {name: [str(faker.format(name)) for _ in range(40)] for name in PROVIDERS}
        made.append([RawColumn(name, Texts.of(values)) for name, values in columns.items()])
    return made


def scored(profiles):
    found = [row.semantic_type for rows in classify(profiles) for row in rows]
    return scores([*PROVIDERS.values()] * len(LOCALES), found)


def nameless(tables):
    return [
        profile("t", [replace(own, name=f"c{i}") for i, own in enumerate(columns)])
        for columns in tables
    ]


def test_with_names(tables):
    assert min(scored([profile("people", columns) for columns in tables])) > 0.95


def test_without_names(tables):
    assert min(scored(nameless(tables))) > 0.92


def test_signatures_of_release_0_1_0_which_have_no_checks(tables):
    def old(column):
        return replace(
            column, signature=replace(column.signature, checks=0 * column.signature.checks)
        )

    profiles = [replace(own, columns=tuple(map(old, own.columns))) for own in nameless(tables)]
    assert min(scored(profiles)) > 0.9
