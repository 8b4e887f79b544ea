"""Tables that were designed apart: the same things, under other names and from other sources.

Each concept has its usual names (model-labelled). Its values are those of a real column with such
a name, or Faker's, or numbers from a distribution that shifts from table to table.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np
from faker import Faker

from attrudf.matching.words import name_words
from attrudf.signature import Kind, Texts
from benchmarks.fitting.corpus import Case, Original, Raw, profile
from benchmarks.fitting.disguises import disguise_values
from benchmarks.fitting.made_cases import disguised, some_rows

# Names, and the Faker methods that make such values.
_TEXTS = {
    "first_name given_name forename": "first_name",
    "last_name surname family_name": "last_name",
    "full_name contact_name person author owner": "name",
    "company company_name organization employer firm": "company",
    "city town municipality locality": "city",
    "country country_name nation": "country",
    "country_code iso_code iso": "country_code",
    "state province state_province": "administrative_unit",
    "address street_address street address_line_1": "street_address address",
    "postal_code zip postcode": "postcode",
    "phone telephone phone_number mobile contact_number": "phone_number",
    "email mail email_address": "email company_email",
    "url website homepage link": "url uri",
    "image photo picture thumbnail": "image_url file_path",
    "job_title occupation position profession role": "job",
    "description comment remarks summary notes details": "paragraph text",
    "product_name headline caption item": "catch_phrase bs sentence",
    "user_name login account handle": "user_name",
    "color colour shade": "color_name safe_color_name",
    "currency currency_code": "currency_code",
    "language tongue": "language_name",
    "birth_date born date_of_birth birthday": "date_of_birth",
    "created posted timestamp recorded_at": "date_time_this_decade",
    "start_time clock time_of_day": "time",
    "guid uuid token": "uuid4 md5",
    "barcode ean isbn article_number": "ean13 isbn13 ean8",
    "plate registration serial": "license_plate",
    "ip_address host client_ip": "ipv4",
    "iban bank_account account_number": "iban bban",
    "weekday day_name day_of_week": "day_of_week",
    "gender sex": "passport_gender",
}
# Names, and a typical value, the spread of its logarithm, and its decimals.
_NUMBERS = {
    "price unit_price list_price cost": (40, 1.2, 2),
    "quantity units pieces": (5, 0.9, 0),
    "population inhabitants residents": (200_000, 1.8, 0),
    "area surface size": (5_000, 2.0, 1),
    "age years_old": (42, 0.3, 0),
    "year release_year season": (1995, 0.006, 0),
    "rating stars score": (3.7, 0.15, 1),
    "salary wage pay income": (50_000, 0.5, 0),
    "weight mass": (70, 0.4, 1),
    "elevation altitude height": (400, 1.0, 0),
    "latitude lat": (42, 0.15, 5),
    "duration runtime minutes": (100, 0.3, 0),
    "views hits visits": (900, 2.2, 0),
    "rate ratio share": (0.2, 0.6, 3),
    "rooms bedrooms": (3, 0.4, 0),
    "children kids dependents": (2, 0.5, 0),
    "floors storeys levels": (3, 0.5, 0),
    "priority urgency": (2.5, 0.4, 0),
    "attempts retries tries": (2, 0.6, 0),
    "seats capacity places": (40, 0.8, 0),
    "revenue turnover sales": (3e7, 1.6, 0),
}
_LOCALES = ["en_US"] * 6 + ["en_GB", "de_DE", "fr_FR", "es_ES", "ru_RU", "zh_CN", "ja_JP", "it_IT"]
_POOL = 400


class Invention(NamedTuple):
    """Values that someone made up, and columns of which some hold values of that kind."""

    values: list[str]
    names: list[str]  # that such columns usually have
    columns: list[Raw]
    truth: list[bool]


def concept_cases(groups: list[list[Original]], count: int, seed: int) -> Iterator[Case]:
    rng = Random(seed)
    real = _real_columns(groups)
    concepts = [*_TEXTS, *_NUMBERS]
    for _ in range(count):
        chosen = rng.sample(concepts, rng.choice([3, 4, 6, 8, 12, 16, 24]))
        share, locale = rng.choice([0.6, 0.75, 0.9, 1]), rng.choice(_LOCALES)
        sides = [[c for i, c in enumerate(chosen) if i < 2 or rng.random() < share] for _ in "ab"]
        tables = []
        for side in sides:
            rows = rng.choice([20, 50, 100, 300])
            locale = locale if rng.random() < 0.85 else rng.choice(_LOCALES)
            tables.append([_column(concept, real[concept], locale, rows, rng) for concept in side])
        truth = np.array([[one == other for other in sides[1]] for one in sides[0]])
        target = disguised(tables[1], "", rng, renaming=0.15)
        profiles = profile("", tables[0], "a"), profile("", target, "b")
        yield Case(*profiles, truth)


def invented_examples(groups: list[list[Original]], seed: int) -> Iterator[Invention]:
    rng = Random(seed)
    real = _real_columns(groups)
    while True:
        (wanted, *others), locale = rng.sample(list(_TEXTS), 5), rng.choice(_LOCALES)
        concepts = [wanted] * rng.choice([0, 1, 1, 1, 2, 2, 3]) + others
        columns = [
            _column(c, real[c], locale, rng.choice([30, 100, 300, 1000]), rng) for c in concepts
        ]
        method = rng.choice(_TEXTS[wanted].split())
        pool = _fakes(locale if rng.random() < 0.7 else "en_GB", method, seed=1)
        if rng.random() < 0.5:  # people type short ones
            pool = sorted(pool, key=len)[: _POOL // 5]
        values = rng.sample(pool, rng.choice([1, 2, 3, 3, 4, 4, 6]))
        yield Invention(values, wanted.split(), columns, [c == wanted for c in concepts])


def _real_columns(groups: list[list[Original]]) -> dict[str, list[Raw]]:
    concepts = {
        name_words(n): concept for concept in {**_TEXTS, **_NUMBERS} for n in concept.split()
    }
    real = defaultdict(list)
    for group in groups:
        for raw in {raw.name: raw for table in group for raw in table.columns}.values():
            words = name_words(raw.name)
            concept = concepts.get(words, "")
            if concept and (concept in _NUMBERS) == (raw.texts.kind == Kind.NUMBER):
                real[concept].append(raw)
    return real


def _column(concept: str, real: list[Raw], locale: str, rows: int, rng: Random) -> Raw:
    name = rng.choice([concept.split()[0], *concept.split()])
    if real and locale.startswith("en") and rng.random() < min(0.6, len(real) / 8):
        raw = replace(some_rows([rng.choice(real)], rng, rows)[0], name=name)
    elif concept in _TEXTS:
        pool = _fakes(locale, rng.choice(_TEXTS[concept].split()))
        values = rng.choices(rng.sample(pool, rng.choice([12, 60, 200, 200])), k=rows)
        raw = Raw(name, "text", Texts.of(values))
    else:
        typical, spread, decimals = _NUMBERS[concept]
        centre, spread = rng.gauss(np.log(typical), spread * 0.6), spread * rng.uniform(0.6, 1.4)
        numbers = [f"{rng.lognormvariate(centre, spread):.{decimals}f}" for _ in range(rows)]
        raw = Raw(name, "other" if decimals else "integer", Texts.of(numbers, Kind.NUMBER))
    return disguise_values(raw, rng) if rng.random() < 0.1 else raw


@cache
def _fakes(locale: str, method: str, seed: int = 0) -> list[str]:
    faker = Faker(locale)
    if not hasattr(faker, method):
        return _fakes("en_US", method, seed)
    faker.seed_instance(seed)
    return [str(getattr(faker, method)()) for _ in range(_POOL)]
