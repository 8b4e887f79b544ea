"""Columns that are easily taken for a match, and are none. The names are model-labelled."""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from attrudf.signature import Kind, Texts
from training.schemas import Conventions, generated_column
from training.tables import RawColumn
from training.values import Maker, amount, code, flag, labels, moment

_ROWS = 80
# What a table may say about one of its columns, and the kind of column that this could replace.
_ASIDES: list[tuple[str, Maker, Kind]] = [
    ("{}_verified {}_flag has_{} {}_opt_in {}_required is_{}_valid {}_ind", flag, Kind.BOOLEAN),
    ("{}_date {}_changed_at {}_updated {}_confirmed_on", moment(2012, 2028), Kind.DATE),
    ("{}_count {}_score {}_rank {}_length", amount(5, 1), Kind.NUMBER),
    ("{}_type {}_status {}_source", labels("A|B|C", "main|other", "manual|import"), Kind.BOOLEAN),
]
# Whatever these number, their digits look the same.
_NUMBERED = {
    "phone": "phone telephone tel mobile phone_number cell_phone contact_phone",
    "national_id": "ssn national_id social_security_number passport_number national_insurance",
    "postal_code": "zip postal_code postcode zip_code",
    "card_number": "card_number credit_card cc_number",
    "bank_account": "iban bank_account bank_account_number",
    "barcode": "barcode ean upc gtin",
    "order_number": "order_number order_no",
    "employee_id": "employee_number staff_id badge_number",
    "tracking_number": "tracking_number waybill",
    "vin": "serial_number serial_no",
}
_DIGITS = [
    "#####",
    "######",
    "#########",
    "##########",
    "0##########",
    "###-###-####",
    "##-#######",
]
_WHOSE = """
    manager supplier customer spouse owner agent employer guardian beneficiary author reviewer
    sender witness doctor landlord referee emergency_contact carrier insurer
""".split()  # noqa: SIM905
_FLAGS = """
    approved urgent taxable featured locked billable refundable mandatory overdue printed remote
    recurring public sold_out is_default has_children gift_wrap married fragile audited
""".split()  # noqa: SIM905
_OF_ANYONE = {
    "person_name": "name full_name",
    "email": "email mail",
    "phone": "phone tel",
    "city": "city town",
    "street_address": "address street",
    "country": "country",
}


def aside(raw: RawColumn, rng: Random) -> list[RawColumn]:
    """Such as email_verified beside email; none if it could pass for the column itself."""
    layouts, maker, kind = rng.choice(_ASIDES)
    distinct = len(set(raw.texts.to_list()))
    if raw.texts.kind == kind or distinct < 12 or raw.semantic_type == "birth_date":
        return []
    name = rng.choice(layouts.split()).format(raw.name)
    values = maker(rng, "en_US", _ROWS)
    return [RawColumn(name, Texts.of(*values), values.kind == Kind.NUMBER, attribute=name)]


def look_alikes(rng: Random) -> list[RawColumn]:
    """Two columns that only their names tell apart: flags, people's phones, phone and ssn."""
    system = Conventions.drawn(rng)
    choice = rng.random()
    if choice < 0.2:
        values = flag(rng, system.locale, 2 * _ROWS)
        halves = values.texts[:_ROWS], values.texts[_ROWS:]
        return [
            RawColumn(name, Texts.of(half, values.kind), values.kind == Kind.NUMBER, attribute=name)
            for name, half in zip(rng.sample(_FLAGS, 2), halves, strict=True)
        ]
    if choice < 0.45:
        semantic_type, names = rng.choice(list(_OF_ANYONE.items()))
        pair = [f"{whose}_{rng.choice(names.split())}" for whose in rng.sample(_WHOSE, 2)]
        return [generated_column([name], semantic_type, _ROWS, system, rng) for name in pair]
    maker = code(*rng.sample(_DIGITS, rng.choice([1, 1, 2])))
    return [
        replace(
            generated_column(names.split(), maker, _ROWS, system, rng), attribute=own, synonyms=()
        )
        for own, names in rng.sample(list(_NUMBERED.items()), 2)
    ]


def of_the_same_words(values: Sequence[str], rng: Random) -> RawColumn:
    """As logins and host names are made of the words of e-mail addresses, and are none."""
    joint, step = rng.choice(["\\", "/", "_", ":", "-"]), rng.choice([1, -1])
    made = [joint.join(re.findall(r"[\w-]+", value)[:-1][::step]) for value in values]
    return RawColumn("", Texts.of(made))


def with_placeholder(raw: RawColumn, placeholder: str, rng: Random) -> RawColumn:
    """Many columns of a table may say 'unknown', which makes none of them alike."""
    share = rng.choice([0.05, 0.2, 0.5, 0.8, 0.95])
    values = raw.texts.canonical().to_list()
    return raw.holding_text([placeholder if rng.random() < share else v for v in values])
