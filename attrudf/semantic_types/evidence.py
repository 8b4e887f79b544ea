"""What a signature shows of its column's type, in words. They never quote a value."""

import re
from math import floor

from attrudf.semantic_types.name_features import is_named_for_a_thing
from attrudf.semantic_types.value_features import ValueFeatures
from attrudf.signature import Form, Kind, Signature
from attrudf.signature.checks import CHECKS, NATIONAL_SCHEMES
from attrudf.signature.patterns import FEATURE_NAMES
from attrudf.signature.texts import MAX_SEARCHED_BYTES, MAX_VALUE_BYTES

_WORTH_TELLING = 0.4  # of the values; a tenth pass a check digit by chance
_ONE_ROW_IN = 1000  # fewer phone or card numbers than this may be other numbers, by chance
_MOST = 0.8
_MISTYPED = 0.03  # of real ids, at most; 7% of random digits are no social security number
_SIGNED = 0.2  # of the numbers; a spreadsheet turns a few phone numbers into negative ones
_PLACEHOLDERS = 3  # such as -1 and -99
_A_SERIES = 20  # distinct values
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+(\.[\w-]+)*\.[a-zA-Z]{2,}")

# By type: the check, the list of values or the list of words that speaks for it.
_CHECKS = {
    "email": {"email": "are e-mail addresses"},
    "phone": {"dialled": "are grouped as phone numbers are"},
    "card_number": {"luhn": "pass the Luhn check"},
    "bank_account": {"iban": "pass the IBAN check"},
    "national_id": {
        "social_security": "are grouped as US social security numbers are",
        "luhn": "pass the Luhn check",
        **{name: f"have the check digit of {name.title()} ids" for name in NATIONAL_SCHEMES},
    },
    "barcode": {"gtin": "pass the GTIN check", "isbn": "pass the ISBN check"},
    "date": {"compact_date": "are dates as YYYYMMDD"},
    "birth_date": {"compact_date": "are dates as YYYYMMDD"},
}
_VALUES = {
    "first_name": {"first_name": "are known first names"},
    "last_name": {"last_name": "are known last names"},
    "gender": {"gender": "are words or letters for a gender"},
    "password": {"password": "are common passwords"},
    "city": {"city": "are known cities"},
    "region": {
        "region": "are known regions",
        "county": "are US counties",
        "state_code": "are codes of states",
        "region_code": "are ISO codes of regions",
    },
    "country": {"country": "are countries", "country_code": "are ISO codes of countries"},
    "organization": {"company": "are known companies"},
    "job_title": {"job": "are known jobs"},
    "currency": {"currency": "are currencies", "currency_code": "are ISO codes of currencies"},
    "language": {"language": "are languages", "language_code": "are codes of languages"},
    "time_zone": {"time_zone": "are time zones"},
    "color": {"color": "are names of colours"},
    "flag": {"flag": "are words or letters for yes and no"},
}
_WORDS = {
    "person_name": {
        "first_name": "of the words are known first names",
        "last_name": "of the words are known last names",
    },
    "job_title": {"job": "of the words are in known jobs"},
}
_RANGES: dict[str, dict[str, tuple[float, float]]] = {
    "date": {"seconds since 1970": (1e8, 5e9), "milliseconds since 1970": (1e11, 5e12)},
    "year": {"numbers that can be years": (1000, 2200)},
    "latitude": {"numbers between -90 and 90": (-90, 90)},
    "longitude": {"numbers between -180 and 180": (-180, 180)},
    "flag": {"only 0 and 1": (0, 1)},
}
_KINDS = {
    Kind.BOOLEAN: "booleans",
    Kind.INTERVAL: "intervals",
    Kind.BINARY: "binary values",
    Kind.NESTED: "nested values",
}
_FORMS = "whole numbers", "fractions", "dates", "times", "text with numbers", "text"


def why_values_fit(
    semantic_type: str, signature: Signature, features: ValueFeatures, place: int
) -> list[str]:
    """At most one reason, the strongest."""
    if signature.kind == Kind.BOOLEAN:
        return [_KINDS[Kind.BOOLEAN]]
    for phrases, shares in (
        (_CHECKS, features.checks),
        (_VALUES, features.listed_values),
        (_WORDS, features.listed_words),
    ):
        if own := phrases.get(semantic_type):
            found = shares(place)
            best = max(own, key=found.__getitem__)
            if found[best] >= _WORTH_TELLING:
                return [f"{_percent(found[best])} {own[best]}"]
    return _number_line(semantic_type, signature)


def _number_line(semantic_type: str, signature: Signature) -> list[str]:
    """It gives no least or greatest value, which a report must withhold."""
    low, high = signature.numbers.minimum, signature.numbers.maximum
    if not signature.numbers.total:
        return []
    if semantic_type in ("date", "birth_date") and signature.shares("forms")[Form.DATE] > 0.5:
        return ["dates over several decades" if high - low > 30 else "dates"]
    ranges = _RANGES.get(semantic_type, {})
    return [phrase for phrase, (least, most) in ranges.items() if least <= low <= high <= most]


def why_no_type(signature: Signature) -> str:
    # A column of numbers has text too, if it has NaN.
    forms = signature.tally("forms")[: Form.DATE if signature.kind == Kind.NUMBER else Form.BLANK]
    values = _KINDS.get(signature.kind) or _FORMS[forms.argmax()]
    return f"{values} of no known type"


def rows_passing(signature: Signature) -> dict[str, int]:
    return dict(zip(CHECKS, signature.checks.tolist(), strict=True))


def are_cards(rows: dict[str, int]) -> bool:
    """A tenth of any numbers pass the Luhn check, and some ids all pass, however they start."""
    pass_by_design = rows["luhn"] > max(_MOST * rows["number"], 2 * rows["card"])
    return rows["card"] > rows["card_like"] / 2 and not pass_by_design


def are_unlike_ssns(signature: Signature) -> bool:
    """Whether numbers grouped as 123-45-6789 include impossible ones, or all start alike."""
    rows, numbers = rows_passing(signature), signature.numbers
    if rows["ssn_like"] - rows["ssn"] > max(_MISTYPED * rows["ssn_like"], 1):
        return True
    is_series = numbers.minimum == numbers.maximum and signature.values.distinct >= _A_SERIES
    return is_series and rows["social_security"] == numbers.total > 0


def are_signed(signature: Signature) -> bool:
    """Whether values start with a minus too, so that a plus is no call for a country's code."""
    numbers = signature.numbers
    negative = numbers.counts[numbers.bins < 0]
    is_varied = len(negative) > _PLACEHOLDERS and numbers.total >= _MOST * signature.count
    return is_varied and negative.sum() >= _SIGNED * numbers.total


def personal_details(signature: Signature, name: str, *, is_learnt: bool = False) -> list[str]:
    """The e-mail addresses and the phone, card and other numbers in a column's values.

    A whole value that merely has the shape of one does not count, if it is known to be a code.
    """
    in_name = ["its name is an e-mail address"] if _EMAIL.fullmatch(name) else []  # a JSON key's
    rows = rows_passing(signature)
    if not rows["checked"]:  # release 0.1.0 counted no more than the rows with an @
        signs = signature.shares("features")[FEATURE_NAMES.index("@")]
        return [f"{_percent(signs)} hold an @, as an e-mail address does"] if signs else in_name
    phones, ssns = rows["phone"], rows["ssn"]
    are_codes = is_learnt or is_named_for_a_thing(name)
    if are_codes:
        ssns = max(ssns - rows["social_security"], 0)
    # Among values of other kinds, as in a table of settings. A whole column of them has its type.
    are_strays = _MOST * rows["number"] < rows["dialled"] < rows["checked"] / 2
    if are_strays and not are_codes:
        phones = max(phones, rows["dialled"])
    numbers = {
        "a phone number": phones and phones * (not are_signed(signature)),
        "an IBAN": rows["iban"],
        "a card number": rows["card"] and rows["card"] * are_cards(rows),
        "a social security number": ssns and ssns * (not are_unlike_ssns(signature)),
    }
    found = {"an e-mail address": rows["email"]}
    found |= {what: n for what, n in numbers.items() if n * _ONE_ROW_IN >= rows["checked"]}
    shares = {what: n / rows["checked"] for what, n in found.items() if n}
    return [f"{_percent(share)} hold {what}" for what, share in shares.items()] + in_name


def bytes_searched(signature: Signature) -> int | None:
    """How much of each value was searched for details, if some were longer."""
    rows = rows_passing(signature)
    if rows["cut_short"]:
        return MAX_SEARCHED_BYTES
    is_searched = rows["checked"] and signature.kind in (Kind.TEXT, Kind.NESTED)
    return MAX_VALUE_BYTES if signature.longest >= MAX_VALUE_BYTES and not is_searched else None


def _percent(share: float) -> str:
    return f"{floor(share * 100 + 1e-4)}%" if share >= 0.01 else "under 1%"
