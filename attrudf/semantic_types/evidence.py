"""What a signature shows of its column's type, in words. They never quote a value."""

from math import floor

from attrudf.semantic_types.value_features import ValueFeatures
from attrudf.signature import Form, Kind, Signature
from attrudf.signature.checks import CHECKS, NATIONAL_SCHEMES
from attrudf.signature.patterns import FEATURE_NAMES

_WORTH_TELLING = 0.4  # of the values; a tenth pass a check digit by chance
_ONE_ROW_IN = 1000  # fewer phone or card numbers than this may be other numbers, by chance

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


def personal_details(signature: Signature) -> list[str]:
    """The e-mail addresses and the phone, card and account numbers in a column's values."""
    rows = dict(zip(CHECKS, signature.checks.tolist(), strict=True))
    if not rows["checked"]:  # release 0.1.0 counted no more than the rows with an @
        signs = signature.shares("features")[FEATURE_NAMES.index("@")]
        return [f"{_percent(signs)} hold an @, as an e-mail address does"] if signs else []
    least = max(rows["checked"] / _ONE_ROW_IN, 1)
    found = {
        "an e-mail address": rows["email"],
        "a phone number": rows["phone"] * (rows["phone"] >= least),
        "an IBAN": rows["iban"] * (rows["iban"] >= least),
        # A tenth of any numbers pass the Luhn check.
        "a card number": rows["card"] * (least <= rows["card"] > rows["card_like"] / 2),
    }
    return [f"{_percent(n / rows['checked'])} hold {what}" for what, n in found.items() if n]


def _percent(share: float) -> str:
    return f"{floor(share * 100 + 1e-4)}%" if share >= 0.01 else "under 1%"
