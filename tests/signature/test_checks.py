"""The check digits that a signature counts, beside python-stdnum's."""

import json
import random

from stdnum import ean, iban, isbn, luhn
from stdnum.util import get_cc_module

from attrudf.names import literal
from training.semantic_types.values import national_ids


def checks(db, values):
    listed = ", ".join(map(literal, values))
    sql = f"SELECT signature_json(column_signature(v)) FROM (SELECT unnest([{listed}]) AS v)"
    return json.loads(db.value(sql))["checks"]


def test_any_digits_pass_where_stdnum_says_so(duck):
    rng = random.Random(0)
    references = {
        "luhn": (luhn, (9, 15, 16, 19)),
        "gtin": (ean, (8, 12, 13, 14)),
        "isbn": (isbn, (10,)),
        "dutch": (get_cc_module("nl", "bsn"), (9,)),
    }
    for name, (module, lengths) in references.items():
        numbers = [f"{rng.randrange(10**n):0{n}}" for n in lengths for _ in range(300)]
        valid = list(filter(module.is_valid, numbers))
        assert checks(duck, valid)[name] == 1
        assert name not in checks(duck, set(numbers) - set(valid))


def test_national_ids_pass_their_check_and_fail_it_once_changed(duck):
    modules = {
        "belgian": "be.nn", "brazilian": "br.cpf", "czech": "cz.rc", "french": "fr.nir",
        "polish": "pl.pesel", "romanian": "ro.cnp", "turkish": "tr.tckimlik",
    }  # fmt: skip
    known = {"chinese": ["360426199101010071"], "norwegian": ["151086 95088"]}
    assert get_cc_module("cn", "ric").is_valid(*known["chinese"])
    assert get_cc_module("no", "fodselsnummer").is_valid(*known["norwegian"])
    for name, numbers in (known | {n: national_ids(m) for n, m in modules.items()}).items():
        # Czech and Romanian numbers have an exception for a remainder of ten.
        assert checks(duck, numbers)[name] > 0.8, name
        changed = [own[:-1] + str((int(own[-1]) + 5) % 10) for own in numbers]
        assert checks(duck, changed).get(name, 0) < 0.2, name


def test_an_escaped_address_is_one_and_a_date_is_no_phone_number(duck):
    assert checks(duck, ["https://a.org/?e=a.b%40gmx.de&x=1", "up 5%40 so. Far"])["email"] == 0.5
    notes = [
        "vom 03.05.2021 14 Uhr",
        "am 03.05.2021 (12 Stk)",
        "au 06.12.34.56.78",
        "on 030 1234567",
    ]
    assert checks(duck, notes)["phone"] == 0.5


def test_an_iban_passes_in_any_spelling(duck):
    known = "GB82WEST12345698765432", "NO9386011117947", "MT84MALT011000012345MTLCAST001S"
    assert all(map(iban.is_valid, known))
    spelt = [change(own) for own in known for change in (str, str.lower, iban.format)]
    assert checks(duck, spelt)["iban"] == 1
    assert checks(duck, [f"Pay to {own}, please" for own in spelt])["iban"] == 1
    assert "iban" not in checks(duck, [own.replace("1", "2", 1) for own in spelt])
