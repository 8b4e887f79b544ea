"""Values of each semantic type, in many spellings.

A maker is called once for a column. It settles that column's habits, and returns the function that
draws each value. `MAKERS` has them by type, with how often each is used.
"""

import base64
import json
import mimetypes
import random
import re
import string
import uuid
import zoneinfo
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cache

import phonenumbers
import pycountry
from stdnum import ean, iban, isbn, luhn
from stdnum.exceptions import ValidationError
from stdnum.util import get_cc_module

from attrudf.semantic_types.built_in import OTHER
from training.semantic_types import sources, words
from training.semantic_types.real import real_values
from training.semantic_types.sources import faked, listed, without_accents

Draw = Callable[[], str]
HEX = "0123456789abcdef"
_PART = re.compile(r"{(\w+)(?::(\.\d+))?}")  # each is drawn anew, even under the same name


class Dice(random.Random):
    """Random choices for one table, which has a locale."""

    locale = "en_US"

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def one(self, *options):
        return self.choice(options)

    def digits(self, count: int) -> str:
        return f"{self.randrange(10**count):0{count}}"

    def letters(self, count: int, alphabet: str = string.ascii_uppercase) -> str:
        return "".join(self.choices(alphabet, k=count))

    def filled(self, pattern: str) -> str:
        """With a digit for each #, one other than 0 for each %, and a capital for each ?."""
        alphabets = {"#": string.digits, "%": "123456789", "?": string.ascii_uppercase}
        return "".join(self.choice(alphabets[c]) if c in alphabets else c for c in pattern)

    def among(self, values: Sequence[str]) -> Draw:
        return lambda: self.choice(values)

    def mostly_first(self, values: Sequence[str]) -> Draw:
        power = self.one(1, 2, 4)
        return lambda: values[int(len(values) * self.random() ** power)]

    def mixed(self, draws: Sequence[Draw]) -> Draw:
        return lambda: self.choice(draws)()

    def local(self, of_locale: Callable[[str], Sequence[str]]) -> Draw:
        """From the table's locale or, as in an international business, from many."""
        if self.chance(0.75):
            return self.among(of_locale(self.locale))
        latin = [own for own in sources.LOCALES if faked(own, "last_name")[0] < "\u0250"]
        return self.mixed([self.among(of_locale(own)) for own in self.choices(latin, k=12)])

    def faked(self, provider: str) -> Draw:
        return self.local(lambda locale: faked(locale, provider))

    def listed(self, path: str) -> Draw:
        return self.among(listed(self.locale, path))

    def unlisted(self, draw: Draw, most: float = 0.4) -> Draw:
        """Real columns have values that no list has, so some are spliced from two."""
        share = most * self.random() ** 2

        def spliced() -> str:
            value = draw()
            if not self.chance(share):
                return value
            other = draw()
            return value[: len(value) // 2 + 1] + other[len(other) // 2 :]

        return spliced

    def form(self, *patterns: str, **parts: Draw) -> Draw:
        """One of the patterns for the whole column. Within it, | parts those of single values."""
        chosen = self.choice(patterns).split("|")

        def draw() -> str:
            pattern = self.filled(self.choice(chosen))
            return _PART.sub(lambda part: format(parts[part[1]](), part[2] or ""), pattern)

        return draw

    def word(self) -> Draw:
        if self.locale[:2] == "en" or self.chance(0.3):
            return self.mostly_first(_english())
        return self.listed("text.word")


Maker = Callable[[Dice], Draw]
MAKERS: dict[str, dict[Maker, float]] = defaultdict(dict)


def makes(semantic_type: str, weight: float = 1) -> Callable[[Maker], Maker]:
    def register(maker: Maker) -> Maker:
        MAKERS[semantic_type][maker] = weight
        return maker

    return register


def draw_of(semantic_type: str, dice: Dice) -> Draw:
    makers = MAKERS[semantic_type]
    return dice.choices(list(makers), list(makers.values()))[0](dice)


@cache
def _english() -> list[str]:
    return sources.english_words(20_000)


def _changed(draw: Draw, change: Callable[[str], str]) -> Draw:
    return lambda: change(draw())


def _slug(draw: Draw) -> Draw:
    return lambda: re.sub("[^a-z]", "", without_accents(draw()).lower()) or "user"


def _only_digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _in_fours(text: str, separator: str) -> str:
    return separator.join(text[i : i + 4] for i in range(0, len(text), 4))


# People


@makes("first_name")
def first_name(d: Dice) -> Draw:
    if d.locale == "en_US" and d.chance(0.6):
        lists = sources.census_names("first:male"), sources.census_names("first:female")[:2000]
        name = d.mixed(list(map(d.mostly_first, lists)))
    else:
        name = d.local(sources.first_names)
    return d.form(*["{a}"] * 12, "{a}|{a}|{a}|{a} ?.|{a} {b}", a=d.unlisted(name, 0.3), b=name)


@makes("first_name", 0.04)
def middle_initial(d: Dice) -> Draw:
    return d.form("?|?|?.|{name}", name=first_name(d))


@makes("last_name")
def last_name(d: Dice) -> Draw:
    return d.unlisted(d.local(sources.last_names), 0.6)


@makes("person_name")
def person_name(d: Dice) -> Draw:
    if d.chance(0.25) or d.locale[:2] in ("zh", "ja", "ko"):
        return d.unlisted(d.faked("name"))
    patterns = (
        *["{f} {l}"] * 10, "{l}, {f}", "{l}, {f}|{l}, {f} ?.", "{f} {l}|{f} ?. {l}|{f} {f} {l}",
        "{f} {f} {l}|{f} {l}", "?. {l}|?.?. {l}", "{l} {f}", "{l} ?", "{f} {l}|{f} {l}|{f}",
    )  # fmt: skip
    return d.form(*patterns, f=first_name(d), l=last_name(d))


def _handle(d: Dice, *more: str) -> Draw:
    latin = d if faked(d.locale, "last_name")[0] < "\u0250" else Dice(d.random())
    patterns = (
        "{f}.{l}", "{f:.1}{l}", "{f}{l}", "{f}_{l}", "{f}#", "{f}{l}##", "{l}{f:.1}", "{f}",
        "{f:.1}{l}#|{f:.1}{l}##", "{f}.{l}|{f}##|{f:.1}{l}|{w}19##|{f}_{l}|{l}{f}",
        "{w}{f}|{w}####",
    )  # fmt: skip
    parts = {"f": first_name(latin), "l": last_name(latin), "w": d.among(_english())}
    parts["d"] = d.among([d.choice(_english())])  # a Windows domain
    return d.form(*patterns, *more, **{name: _slug(own) for name, own in parts.items()})


def _host(d: Dice) -> Draw:
    endings = d.among(["com", "com", "com", "org", "net", "edu", "co.uk", d.locale[3:].lower()])
    word = _slug(d.among(_english()))
    return d.form("{a}.{end}", "{a}{a}.{end}|{a}-{a}.{end}|{a}.{end}", a=word, end=endings)


@makes("email")
def email(d: Dice) -> Draw:
    host = d.one(d.among(words.MAIL_HOSTS), _host(d), d.among([_host(d)()]))
    mailbox = _handle(d, "info|sales|{f}", "user%##")
    mailbox = _changed(mailbox, str.title) if d.chance(0.1) else mailbox
    return d.form("{mailbox}@{host}", mailbox=mailbox, host=host)


@makes("username")
def username(d: Dice) -> Draw:
    handle = _handle(d, "admin|{f}|{f:.1}{l}|root|guest|system", "@{f}{l}|@{w}_{f}", "{d}\\{f}#")
    if d.chance(0.25):
        parts = {"f": first_name(d), "l": last_name(d), "w": _changed(d.word(), str.title)}
        return d.form("{f}{l}|{f}_{l}##|{f}##|{f}.{l}", "{w}|{w}19##|{f}{w}", "{f}{l}|{w}", **parts)
    return handle


@makes("phone", 2)
def phone(d: Dice) -> Draw:
    regions = [d.locale[3:]] if d.chance(0.6) else [own[3:] for own in sources.LOCALES]
    formats = phonenumbers.PhoneNumberFormat
    style = d.one(formats.E164, formats.INTERNATIONAL, formats.NATIONAL, formats.NATIONAL)
    models = [own for region in regions for own in _example_phones(region, style)]
    change = d.one(*[str] * 5, _only_digits, *(lambda p, s=s: p.replace(" ", s) for s in "-."))

    def draw() -> str:
        model = d.choice(models)
        kept = len(model) // 3
        return change(model[:kept] + d.filled(re.sub(r"\d", "#", model[kept:])))

    return draw


@cache
def _example_phones(region: str, style: int) -> list[str]:
    kinds = phonenumbers.PhoneNumberType.FIXED_LINE, phonenumbers.PhoneNumberType.MOBILE
    numbers = (phonenumbers.example_number_for_type(region, kind) for kind in kinds)
    return [phonenumbers.format_number(number, style) for number in numbers]


@makes("phone", 2)
def untidy_phone(d: Dice) -> Draw:
    patterns = (
        "%##-%##-####", "%##-555-01##", "(%##) %##-####", "%##.%##.####", "1-%##-%##-####",
        "+1 (%##) %##-####", "%##-####", "%#########", "%#-%##-%##-####", "1.%##.%##.####",
        "(%#) %##-####|0%#-#######|%#.##.##.##|(%##) ###-####|0%## ######|+%# # ### ####",
    )  # fmt: skip
    return d.faked("phone_number") if d.chance(0.4) else d.form(*patterns)


@makes("gender")
def gender(d: Dice) -> Draw:
    spelt = d.choice(words.GENDERS[:8] if d.chance(0.6) else words.GENDERS)
    return d.among(spelt[:2] * 8 + spelt[2:])


@makes("gender", 0.06)
def gender_code(d: Dice) -> Draw:
    return d.among(d.one("12", "01", "0129"))


# By country and module of python-stdnum: the spelling, in which @ is the date of birth.
_NATIONAL_IDS = {
    "us.ssn": "%##-##-####", "ca.sin": "%## ### ###", "br.cpf": "###.###.###-##",
    "nl.bsn": "%########", "pl.pesel": "@#####", "se.personnummer": "@-####", "es.dni": "########?",
    "fr.nir": "1##0#%#########", "be.nn": "@#####", "cz.rc": "@/####", "ro.cnp": "1@0%####",
    "tr.tckimlik": "%##########", "in_.aadhaar": "%### #### ####", "za.idnr": "@####08#",
    "gb.nhs": "%## ### ####", "ch.ssn": "756.####.####.##", "cl.rut": "%#.###.###-#",
}  # fmt: skip


@cache
def national_ids(name: str) -> list[str]:
    """Numbers that python-stdnum accepts, found by trying."""
    dice, module, found = Dice(name), get_cc_module(*name.split(".")), []
    while len(found) < 150:
        born = f"{dice.randrange(55, 100)}{dice.randint(1, 12):02}{dice.randint(1, 28):02}"
        number = dice.filled(_NATIONAL_IDS[name].replace("@", born))
        try:
            module.validate(number)
        except ValidationError:
            continue
        found.append(number)
    return found


@makes("national_id")
def national_id(d: Dice) -> Draw:
    draw = d.one(
        d.among(national_ids(d.choice(list(_NATIONAL_IDS)))),
        d.among(national_ids(d.choice(list(_NATIONAL_IDS)))),
        d.faked("ssn"),
        d.faked("ssn"),
        d.form("%##-##-####", "###-##-####", "%##-##-####", "%## ## ####"),
        d.form("?? ## ## ## ?", "??######?", "%########", "?########", "?#######?", "?%########"),
    )
    return _changed(draw, lambda own: re.sub(r"\W", "", own)) if d.chance(0.2) else draw


@makes("password")
def password(d: Dice) -> Draw:
    plain = string.ascii_letters + string.digits
    size, length = d.one(16, 20, 32, 32, 64), d.randint(8, 16)
    salted = d.one(
        "$2a$10${:.53}", "$2b$12${:.53}", "$2y$10${:.53}", "pbkdf2_sha256$260000${0:.22}${0:.43}=",
        "$argon2id$v=19$m=65536,t=3,p=4${0:.22}${0:.43}", "$6${0:.16}${0}", "{{SHA}}{:.27}=",
        "$P$B{:.30}", "$1${0:.8}${0:.22}", "{{SSHA}}{:.32}",
    )  # fmt: skip
    return d.one(
        *[lambda: salted.format(d.letters(86, plain + "./"))] * 3,
        *[d.mostly_first(sources.passwords())] * 2,
        d.one(*[lambda: d.randbytes(size).hex()] * 4, lambda: "\\x" + d.randbytes(size).hex()),
        lambda: base64.b64encode(d.randbytes(size)).decode(),
        lambda: d.letters(length, plain + "!@#$%^&*_"),
        lambda: d.letters(d.randint(8, 12), plain),
        d.form("{w}##!|{w}####|{w}@###|{w}123", w=_changed(d.word(), str.title)),
    )


@makes("card_number")
def card_number(d: Dice) -> Draw:
    issuers = ["4" + "#" * 14, "51" + "#" * 13, "55" + "#" * 13, "37" + "#" * 12, "6011" + "#" * 11]
    issuers = d.one(issuers[:1], issuers[:3], issuers)
    separator, is_valid = d.one("", "", "", " ", "-"), d.chance(0.95)

    def draw() -> str:
        start = d.filled(d.choice(issuers))
        return _in_fours(start + (luhn.calc_check_digit(start) if is_valid else "0"), separator)

    masked = d.form("************####", "XXXX-XXXX-XXXX-####", "4#####******####")
    if d.chance(0.06):  # made up, as in a copy for testing
        return d.form("%" + "#" * d.randint(12, 15))
    return d.one(*[draw] * 7, *[d.among(faked("en_US", "credit_card_number"))] * 2, masked)


@makes("bank_account")
def bank_account(d: Dice) -> Draw:
    countries = "de_DE", "fr_FR", "en_GB", "nl_NL", "es_ES", "it_IT", "pl_PL", "de_CH", "no_NO"
    chosen = d.sample(countries, d.one(1, 1, len(countries)))
    ibans = d.mixed([d.among(faked(locale, "iban")) for locale in chosen])
    domestic = d.form(
        "########",
        "##########",
        "%#######|%#########|%###########",
        "##-####-#######",
        "%" + "#" * d.randint(8, 19),
    )
    return d.one(
        *[ibans] * 4, _changed(ibans, iban.format), lambda: ibans()[4:], domestic, domestic
    )


@makes("ip_address")
def ip_address(d: Dice) -> Draw:
    patterns = (
        *["{n}.{n}.{n}.{n}"] * 5, "192.168.#.{n}", "10.{n}.{n}.{n}", "{v6}", "10.{n}.{n}.0/24",
        "172.16.#.{n}/2#", "{n}.{n}.{n}.{n}|{v6}", "2001:db8::%#|fe80::{x}:{x}|::1",
        "127.0.0.1|10.0.#.{n}",
    )  # fmt: skip
    byte = d.among([str(number) for number in range(256)])
    return d.form(
        *patterns, n=byte, x=lambda: d.letters(4, HEX), v6=d.among(faked("en_US", "ipv6"))
    )


@makes("street_address")
def street_address(d: Dice) -> Draw:
    street = d.unlisted(d.listed("address.street_name"))
    ending = d.among(words.STREET_WORDS[:16] if d.locale[:2] == "en" else [""])
    composed = d.form(
        "%## {s} {e}|%### {s} {e}|%# {s} {e}.", "{s} {e} %#|{s} {e} %", "{s} {e}",
        "%## N. {s} {e}|%### {s} {e}, Suite %##|PO Box %###|%# %th {e}", "%## {s} {e}, {c}",
        s=street, e=_changed(ending, str.title), c=city(d),
    )  # fmt: skip
    whole = _changed(d.faked("address"), lambda own: own.replace("\n", ", "))
    streets = d.faked("street_address")
    if d.locale[:2] in ("zh", "ja"):
        parts = {
            "c": d.among(faked(d.locale, "city")),
            "s": d.among(faked(d.locale, "street_name")),
        }
        composed = d.form("{c}{s}", "{c}{c}{s}", "{c}{c}{s}%#號", **parts)
    return d.one(streets, streets, composed, composed, d.listed("address.address"), whole)


# Places


def _places(d: Dice) -> list[dict]:
    found = sources.places() if d.chance(0.35) else sources.places_by_country()[d.locale[3:]]
    return found[: d.one(50, 300, 2000, 20_000, 100_000)]


@makes("city")
def city(d: Dice) -> Draw:
    if d.chance(0.25):
        return d.unlisted(d.one(d.faked("city"), d.listed("address.city")))
    places = _places(d)
    name = d.unlisted(lambda: d.choice(places)["name"], 0.25)
    return d.form("{a}, {b}|{a}", "{a}, {b}", a=name, b=region(d)) if d.chance(0.08) else name


@makes("region")
def region(d: Dice) -> Draw:
    countries = d.one(*[[d.locale[3:]]] * 4, ["US", "CA", "AU", "BR", "DE", "FR"])
    if d.chance(0.1):
        countries = [own.alpha_2 for own in pycountry.countries]
    found = [own for country in countries for own in sources.subdivisions(country)]
    translate = sources.translator("iso3166-2", d.locale)
    names = d.unlisted(d.among([translate(own.name) for own in found]), 0.4)
    codes = [own.code[3:] for own in found if own.code[3:].isalpha()]
    short = d.unlisted(d.among(codes)) if codes else names
    counties = _changed(d.among(_counties()), d.one(str, lambda own: own.rpartition(" ")[0] or own))
    full_codes = d.among([own.code for own in found])
    return d.one(*[names] * 6, *[short] * 5, d.mixed([names, short]), counties, full_codes)


_counties = cache(sources.counties)


@makes("country")
def country(d: Dice) -> Draw:
    field = d.one("name", "name", "name", "alpha_2", "alpha_2", "alpha_3")
    usual = [pycountry.countries.get(alpha_2=sources.some_locale(d)[3:]) for _ in range(30)]
    spelt = [getattr(own, field) for own in (usual if d.chance(0.5) else pycountry.countries)]
    if field == "name":
        common = sources.cldr(d.locale).territories
        often = [
            common[own.alpha_2].replace("United States", d.one("USA", "United States"))
            for own in usual
        ]
        spelt = d.one(spelt, sources.country_names(d.locale), often)
    if field != "name" and d.chance(0.2):  # as on cars, or in sport
        letters = d.form("?|??|???|???", "???")
        return d.mixed([d.among(spelt)] * d.randint(1, 4) + [letters])
    return d.unlisted(d.among(spelt), 0.2)


@makes("postal_code")
def postal_code(d: Dice) -> Draw:
    nearby = d.form(*(d.digits(known) + "#" * (5 - known) for known in (1, 2, 3)))
    return d.one(*[d.faked("postcode")] * 4, nearby, d.form("#####|#####|#####-####", "%####"))


def _coordinate(d: Dice, field: str) -> Draw:
    places, decimals = _places(d), d.one(2, 3, 4, 5, 6, 6, 7, 8, 13)
    places = [d.choice(places)] if d.chance(0.3) else places
    spread, limit = d.one(0.02, 0.1, 0.5), 90 if field == "latitude" else 180
    if d.chance(0.1):
        return lambda: f"{d.uniform(-limit, limit):.6f}"
    return lambda: f"{d.choice(places)[field] + d.gauss(0, spread):.{decimals}f}"


makes("latitude")(lambda d: _coordinate(d, "latitude"))
makes("longitude")(lambda d: _coordinate(d, "longitude"))


@makes("time_zone")
def time_zone(d: Dice) -> Draw:
    places = _places(d)
    short = d.among(["UTC", "EST", "PST", "CST", "MST", "CET", "GMT", "EDT", "JST"])
    return d.one(*[lambda: d.choice(places)["timezone"]] * 4, *[d.among(_zones())] * 2, short)


@cache
def _zones() -> list[str]:
    return sorted(zoneinfo.available_timezones())


# Work


@makes("organization")
def organization(d: Dice) -> Draw:
    composed = d.form(
        "{w} {end}|{l} {end}|{c} {end}|{w} {w} {end}|{w}{w}", "{l} & {l}|{l}'s {w}|{w} {w} {end}",
        "{w} {w}|{l} {end}|{w}|{c} {w} {end}", "International {w} {end}|{c} {w} {end}",
        "{w} {w} {end}|{w} and {w} {end}|{w} {end}", "{w} {end} of {c}|{end} for {w} {w}",
        w=_changed(d.word(), str.title), l=last_name(d),
        c=city(d), end=_changed(d.among(words.COMPANY_WORDS), str.title),
    )  # fmt: skip
    real = d.among(real_values(*d.one(("company", "inst_name"), ("publisher", "mfr", "pollster"))))
    others = d.listed("finance.bank"), d.listed("person.university"), d.listed("finance.stock_name")
    companies = d.unlisted(d.listed("finance.company"), 1)
    return d.one(*[d.faked("company")] * 2, *[composed] * 3, companies, companies, real, *others)


@makes("job_title")
def job_title(d: Dice) -> Draw:
    composed = d.form(
        "{field} {job}", "{field} {job}|{level} {field} {job}|{job}|{job} of {field}|{job} II",
        field=d.among(words.JOB_FIELDS), level=d.among(words.JOB_LEVELS),
        job=_changed(d.among(words.JOB_WORDS), str.title),
    )  # fmt: skip
    lists = d.among(faked(d.locale, "job")), d.listed("person.occupation")
    return d.one(composed, composed, *map(d.unlisted, lists), d.among(real_values("emp_title")))


@makes("currency")
def currency(d: Dice) -> Draw:
    usual = ["USD", "EUR", "GBP", "JPY", "CAD", "AUD", "CHF", "CNY", "SEK", "INR", "BRL", "PLN"]
    codes = d.mostly_first(usual) if d.chance(0.6) else d.among(_currency_codes())
    named = sources.cldr(d.locale).currencies
    return d.one(*[codes] * 3, d.unlisted(lambda: named.get(codes(), "Euro"), 0.8))


@cache
def _currency_codes() -> list[str]:
    return [own.alpha_3 for own in pycountry.currencies]


@makes("language")
def language(d: Dice) -> Draw:
    def locale() -> str:
        return sources.some_locale(d)

    named = sources.cldr(d.locale).languages
    code = d.one(lambda: locale()[:2], lambda: d.choice(sources.languages()).alpha_2)
    names = d.unlisted(lambda: named.get(code(), "English"))
    longer = _changed(code, lambda own: pycountry.languages.get(alpha_2=own).alpha_3)
    return d.one(
        names, names, names, code, code, longer, locale, lambda: locale().replace("_", "-")
    )


# Computers


@makes("url")
def url(d: Dice) -> Draw:
    host = _host(d) if d.chance(0.5) else d.among([_host(d)()])
    start = d.one("http://", "https://", "https://www.", "http://www.", "http://www.", "www.")
    patterns = (
        "{h}", "{h}/", "{h}/{p}/{w}", "{h}/{p}/%#####", "{h}/{p}/{w}-{w}.html", "{h}|{h}/{w}/",
        "{h}/{p}/{x}.{e}", "{h}/{p}.php{q}id=%###&{p}={w}", "{h}/wiki/{w}_{w}", "{h}/{p}/?%####",
        "{h}/{p}{q}utm_source={w}&utm_medium={w}&key={x}",
    )  # fmt: skip
    word = d.among(_english())
    return d.form(
        *(start + own.replace("|", "|" + start) for own in patterns),
        h=host, p=d.among([word()]), w=word, q=lambda: "?", x=lambda: d.letters(20, HEX),
        e=d.among(words.EXTENSIONS[:4]),
    )  # fmt: skip


@makes("file_path")
def file_path(d: Dice) -> Draw:
    word = d.among(_english())
    stem = d.form(
        "{w}", "{w}_{w}", "{w}_####", "IMG_####", "{w}-{w}-##", "{t}{t}|{t}{t}{t}", "{t} {t}|{t} %",
        w=word, t=_changed(word, str.title),
    )  # fmt: skip
    patterns = (
        "/{f}/{g}/{s}.{e}", "{s}.{e}", "{s}.{e}", "{f}/{s}.{e}", "C:\\{f}\\{g}\\{s}.{e}",
        "/{f}/{g}/{s}", "./{f}/20##/0%/{s}.{e}", "\\\\{g}\\{f}\\{s}.{e}",
    )  # fmt: skip
    endings = d.among(d.sample(words.EXTENSIONS, d.one(1, 1, 3, 12)))
    stem = _changed(stem, d.one(str, str, str.title))
    return d.form(*patterns, f=d.among(d.sample(words.FOLDERS, 2)), g=word, s=stem, e=endings)


@makes("uuid")
def unique_id(d: Dice) -> Draw:
    version, pattern = d.one(4, 4, 4, 1, None), d.one(*["{}"] * 12, "{{{}}}")
    if d.chance(0.05):
        return lambda: uuid.UUID(int=d.getrandbits(128), version=4).hex
    return lambda: pattern.format(uuid.UUID(int=d.getrandbits(128), version=version))


@makes("color")
def color(d: Dice) -> Draw:
    sign = d.one("#", "#", "")
    names = d.one(d.among(faked(d.locale, "color_name")), d.listed("text.color"))
    shades = d.form(
        "{c}|{w} {c}|{w} {c}|{w}", "{w}_{c}|{c}|{w}_{w}_{c}|{w}", "{c}/{c}|{c}",
        "{w} {c}|{w} {w} {c}|{w} {c} ({w})|{w}|{c} {c}",
        c=d.one(names, d.listed("text.color")), w=_changed(d.word(), str.title),
    )  # fmt: skip
    usual = ["ffffff", "000000", "ff0000", "00ff00", "0000ff", "cccccc", "ff9900", "336699"]
    codes = d.one(lambda: sign + d.letters(6, HEX), lambda: sign + d.one(*usual, d.letters(6, HEX)))
    return d.one(
        *[d.unlisted(names, 0.3)] * 4, *[shades] * 2, *[codes] * 4, d.faked("rgb_css_color")
    )


@makes("markup")
def markup(d: Dice) -> Draw:
    word = d.among(_english())
    fields = {
        word(): draw_of(d.one(OTHER, OTHER, "date", "city"), d) for _ in range(d.randint(1, 6))
    }
    if d.chance(0.3):
        kind = d.one("email", "phone", "card_number", "person_name", "street_address", "url")
        fields[kind] = draw_of(kind, d)
    tag = d.choice(words.TAGS)

    def record() -> dict:
        return {key: draw() for key, draw in fields.items()}

    def elements() -> str:
        return "".join(f"<{key}>{value}</{key}>" for key, value in record().items())

    text = free_text(d)
    return d.one(
        lambda: json.dumps(record()),
        lambda: json.dumps(d.one({}, {}, record()), separators=(",", ":")),
        lambda: json.dumps({tag: [record(), {"id": d.randrange(999), "on": True}]}),
        lambda: json.dumps([record()]),
        lambda: json.dumps([word() for _ in range(d.randrange(4))]),
        lambda: f'<{tag} xmlns="http://example.com/{tag}">{elements()}</{tag}>',
        lambda: f"<p>{text()}</p>",
        lambda: f'<div class="{word()}"><b>{word()}</b><br/>{text()}</div>',
    )


@makes("free_text")
def free_text(d: Dice) -> Draw:
    real = real_values(d.one("summary", "text", "notes", "remarks", "this_item_includes", "minic"))
    word, small = d.word(), d.among(words.FUNCTION_WORDS[:40])

    def salad() -> str:
        return " ".join(d.one(word, word, small)() for _ in range(d.randint(4, 18))).capitalize()

    sentence = d.one(
        d.listed("text.sentence"), d.listed("text.sentence"), d.listed("text.quote"), salad,
        d.faked("sentence"), d.faked("text"), d.among(real), d.among(words.REMARKS),
    )  # fmt: skip
    patterns = (
        *["{s}"] * 5, "{s}|{s} {s}", "{s:.80}", "{s}|{s} Write to {e}|{s} Call {p}",
        "{s:.30} %##### {s:.30} {day}", "{s:.25} {e} {s:.20}", "{s:.25} {p} {s:.20}",
        "{s:.20} {card} {s:.20}|{s}",
    )  # fmt: skip
    details = {"e": email(d), "p": phone(d), "card": card_number(d), "day": date(d)}
    return d.form(*patterns, s=sentence, **details)


@makes("flag")
def flag(d: Dice) -> Draw:
    spelt = d.one(words.FLAGS[0], ["1", "0"], d.choice(words.FLAGS[:9]), d.choice(words.FLAGS))
    share = d.one(0, 1, 0.05, 0.5, d.random(), d.random())
    return lambda: spelt[d.chance(share)]


@makes("barcode")
def barcode(d: Dice) -> Draw:
    pattern = d.one("9780########", "978#########", "4###########", "0##########", "%###########")

    def draw() -> str:
        start = d.filled(pattern)
        return start + ean.calc_check_digit(start)

    if pattern.startswith("978"):
        return d.one(draw, _changed(draw, isbn.format), _changed(draw, isbn.to_isbn10))
    return draw


@makes("mac_address")
def mac_address(d: Dice) -> Draw:
    separator = d.one(":", ":", "-")
    return lambda: d.randbytes(6).hex(separator)


@makes("media_type")
def media_type(d: Dice) -> Draw:
    known = mimetypes.MimeTypes().types_map[True]
    usual = [known[f".{own}"] for own in words.EXTENSIONS if f".{own}" in known]
    return d.among(d.one(usual, usual[:6], sorted(known.values())))


# Time

_DAYS = (
    *["%Y-%m-%d"] * 14, *["%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%Y%m%d", "%Y%m%d", "%-m/%-d/%Y"] * 2,
    "%d-%b-%y", "%d-%b-%Y", "%B %-d, %Y", "%-d %B %Y", "%Y/%m/%d", "%-m/%-d/%y", "%d-%m-%Y",
    *["%Y-%m-%d 00:00:00"] * 3, "%Y-%m-%dT00:00:00Z", "%Y年%m月%d日", "%d%m%Y",
)  # fmt: skip
_MOMENTS = (
    *["%Y-%m-%d %H:%M:%S"] * 6, *["%Y-%m-%d %H:%M:%S.%f"] * 3, "%Y-%m-%dT%H:%M:%SZ", "%Y%m%d%H%M%S",
    "%Y-%m-%dT%H:%M:%S+02:00", "%-m/%-d/%Y %-I:%M %p", "%d.%m.%Y %H:%M",
    "%a, %d %b %Y %H:%M:%S GMT", *["seconds"] * 3, *["milliseconds"] * 2, "%Y-%m",
)  # fmt: skip
_EPOCH = datetime(1970, 1, 1)


def _dates(d: Dice, first_year: float, last_year: float, pattern: str) -> Draw:
    def draw() -> str:
        seconds = (d.uniform(first_year, last_year) - 1970) * 31_556_952
        if pattern.endswith("seconds"):
            return str(int(seconds * (1 if pattern == "seconds" else 1000)))
        return (_EPOCH + timedelta(seconds=seconds)).strftime(pattern)

    return draw


@makes("date")
def date(d: Dice) -> Draw:
    last = 2031 - 36 * d.random() ** 1.3
    span, pattern = d.one(0, 0.01, 0.1, 1, 1, 3, 3, 8, 15), d.choice(d.one(_DAYS, _MOMENTS))
    if pattern in _DAYS and d.chance(0.08):
        span = d.one(30, 60, 120, 250)  # of history
    elif pattern in _DAYS and d.chance(0.06):
        last = d.uniform(1850, 2000)
    draw = _dates(d, last - span, last, pattern)
    return d.mixed([draw, draw, lambda: "9999-12-31"]) if d.chance(0.02) else draw


@makes("birth_date")
def birth_date(d: Dice) -> Draw:
    last = d.one(d.uniform(1965, 2008), d.uniform(1985, 2008), d.uniform(1990, 2025))
    return _dates(d, last - d.uniform(15 if last < 2008 else 60, 85), last, d.choice(_DAYS))


@makes("year")
def year(d: Dice) -> Draw:
    last, span = d.one(d.randint(1990, 2030), d.randint(2005, 2026)), d.one(0, 3, 10, 30, 70, 150)
    return lambda: str(last - int(span * d.random() ** 1.3))


@makes("time_of_day")
def time_of_day(d: Dice) -> Draw:
    return _dates(d, 2000, 2001, d.one("%H:%M:%S", "%H:%M:00", "%H:%M", "%-I:%M %p", "%H:00:00"))


# Everything else. These look like the types above as often as real columns do, or more.


@makes(OTHER, 5)
def serial(d: Dice) -> Draw:
    start = d.one(
        0, 0, 0, 0, 100, 1000, 10_000, int(10 ** d.uniform(2, 15)), 10 ** d.randint(4, 12)
    )
    numbers, step = [start], d.one(1, 1, 1, 10, 3, 200)

    def draw() -> str:
        numbers[0] += d.one(step, d.randint(1, step))
        return str(numbers[0])

    return draw


@makes(OTHER, 5)
def reference(d: Dice) -> Draw:
    low = d.one(0, 1, 1, 1, 1, int(10 ** d.uniform(1, 12)))
    high = low + int(10 ** d.one(d.uniform(0.3, 2), d.uniform(0.3, 4), d.uniform(2, 10)))
    return lambda: str(d.randint(low, high))


@makes(OTHER, 0.7)
def random_key(d: Dice) -> Draw:
    start = d.one("", "", d.letters(10, HEX), _slug(d.word())()[:3] + "_")
    length, case = d.one(32, 32, 32, 24, 40, 64, 16), d.one(str, str.upper)
    alphabet = d.one(HEX, HEX, HEX, string.ascii_letters + string.digits)
    return lambda: case(start + d.letters(length - len(start), alphabet))


@makes(OTHER, 6)
def long_id(d: Dice) -> Draw:
    """Far more of them than of cards or accounts, so that digits alone make nothing personal."""
    if d.chance(0.6):
        return d.form(
            d.one("%", "%", "%", "4", "#") + "#" * d.one(7, 8, 8, 9, 9, 10, 11, 13, 15, 15)
        )
    known = d.filled("%" + "#" * d.randrange(4))
    return d.form(d.one("%", known, known, "0", "000") + "#" * d.randint(4, 17))


@makes(OTHER, 3.5)
def grouped_digits(d: Dice) -> Draw:
    count = d.one(2, 3, 3, 4)
    if d.chance(0.25):  # versions
        parts = "%", "#", "0", "1", "%#", "%##", "%###"
        return d.form(".".join(d.choices(parts, k=max(count, 3))))
    if d.chance(0.3):  # as long as a social security number, or led by a year
        near = "%##-####-##", "%###-##-###", "%#-####-###", "%##-###-###", "%###-###-##"
        return d.form(*near, "20##-#####", "202#-######", "2019/####", "202#-00###")
    groups = [d.one("%", "#", d.digits(2)) + "#" * d.randint(0, 5) for _ in range(count)]
    return d.form(d.one("-", "-", "-", ".", " ", "/").join(groups))


@makes(OTHER, 0.5)
def unusual_type(d: Dice) -> Draw:
    size = d.one(4, 8, 16, 20, 300)
    return d.one(
        lambda: "\\x" + d.randbytes(d.randint(size // 2, size)).hex(),
        lambda: "\\x" + d.randbytes(size).hex(),
        d.form("%# days|% days 0#:00:00", "0#:%#:00|1 day"),
        d.form("%.###e-0%|0.####|%e+2#", "#.##|NaN|Infinity|%e+30#"),
    )


@makes(OTHER, 5)
def amount(d: Dice) -> Draw:
    scale, spread = 10 ** d.uniform(-1, 6), d.one(0.1, 0.5, 1, 2)
    decimals, zeros = d.one(0, 0, 1, 2, 2, 2, 4, 6, 12, -2), d.one(0, 0, 0, 0.3, 0.8)
    spelt = f"{{:.{max(decimals, 0)}f}}"
    spelt = d.one(*[spelt] * 20, "${:,.2f}", "{:,.0f}", "{:.1f}%", "{:.0f} kg", "{:.2f} EUR")
    centre = d.one(0, 0, 0, 0, 0, scale)
    return lambda: spelt.format(
        0 if d.chance(zeros) else round(scale * d.lognormvariate(0, spread) - centre, decimals)
    )


@makes(OTHER, 1)
def measurement(d: Dice) -> Draw:
    low, high = d.one((0, 1), (0, 100), (-10, 35), (0, 360), (-1, 1), (1, 5), (20, 90))
    decimals = d.one(1, 1, 2, 2, 3, 6, 14)
    return lambda: f"{d.triangular(low, high):.{decimals}f}"


@makes(OTHER, 1.5)
def small_count(d: Dice) -> Draw:
    mean, least = d.one(0.01, 0.5, 1, 3, 10), d.one(0, 0, 1)
    return lambda: str(least + int(d.expovariate(1 / mean)))


def code_pattern(d: Dice) -> str:
    parts = [
        d.one(
            d.letters(d.randint(1, 4)), "?" * d.randint(1, 4), "#" * d.randint(1, 8),
            "0" * d.randint(1, 4) + "###", "20##", "#" * d.randint(2, 5),
        )
        for _ in range(d.one(1, 2, 2, 2, 3, 3, 4))
    ]  # fmt: skip
    return d.one("", "", "-", "-", "-", "_", "/", ".", " ").join(parts)


@makes(OTHER, 4)
def code(d: Dice) -> Draw:
    return d.form(code_pattern(d))


@makes(OTHER, 1.5)
def technical(d: Dice) -> Draw:
    size, word = d.one(4, 6, 8, 12, 16, 20, 32), d.among(_english())
    capital = _changed(word, str.title)
    return d.one(
        lambda: d.randbytes(size).hex(),
        lambda: d.letters(size + 6, string.ascii_uppercase + string.digits),
        lambda: d.letters(size + 6, string.ascii_letters + string.digits),
        d.form("#.#.#", "v#.%#", "%.#.####.%#", "%##x%##", "%#-%#", "%#:##", "??", "???", "??|?#"),
        d.form("{w}_{w}", "{w}-{w}", "{w}-##", "{w}.{w}", "{w}%", "{w}#/#/%", w=word),
        d.form("{w}_{w}|{w}|{w}_{w}_{w}", "{w}, {w}|{w}", "{w}=%#;{w}=#", w=word),
        d.form("{t}{t}|{t}{t}{t}", "{w}.{w}.{t}{t}", "{t}_{t}|{t}_{t}_{t}", w=word, t=capital),
        d.among(faked("en_US", d.one("user_agent", "license_plate", "swift", "vin", "aba"))),
        d.listed(d.one("finance.stock_ticker", "code.imei", "code.issn", "hardware.phone_model")),
    )


@makes(OTHER, 3)
def anything(d: Dice) -> Draw:
    """Words, numbers and signs in any pattern, so that what is unfamiliar counts as `other`."""
    if d.chance(0.25):
        d = Dice(d.random())
        d.locale = d.choice(list(sources.LOCALES)[-12:])  # mostly in other scripts
    word = d.word()
    letters = "".join(word() for _ in range(20))
    fixed = word, word, lambda: word().title(), lambda: d.letters(d.randint(1, 2), letters)
    varied = "{w}", "{t}", "{t}", "%#", "%", "%#.#", "%###", "###", "%#####", "??", "?##", "{day}"
    joints = d.one([" "], [""], [" ", "", "-"], ["."], ["_"], [" ", ": ", ", ", " / ", " - ", "="])

    def pattern() -> str:
        parts = [d.one(d.choice(fixed)(), d.choice(varied)) for _ in range(d.randint(2, 7))]
        return parts[0] + "".join(d.choice(joints) + own for own in parts[1:])

    patterns = "|".join(pattern() for _ in range(d.one(1, 1, 2, 4)))
    return d.form(patterns, w=word, t=_changed(word, str.title), day=date(d))


@makes(OTHER, 1)
def name_in_another_script(d: Dice) -> Draw:
    locale = d.one("zh_CN", "zh_CN", "zh_TW", "ja_JP", "ko_KR", "ru_RU", "el_GR", "fa_IR")
    word = d.among(listed(locale, d.one("text.word", "food.dish", "food.spices", "food.fruit")))
    if locale[:2] in ("zh", "ja") and d.chance(0.6):
        letters = "".join(faked(locale, "job") + faked(locale, "word"))
        return lambda: d.letters(d.randint(1, 9), letters)
    return d.form("{w}", "{w}|{w} {w}", w=word)


@makes(OTHER, 4)
def category(d: Dice) -> Draw:
    word = d.word()
    calendar = d.listed(d.one("datetime.month", "datetime.day_of_week"))
    own = d.among([word() for _ in range(d.randint(1, 12))])
    known = d.mostly_first(d.choice(words.CATEGORIES))
    letters = d.among([d.letters(size) for size in [d.randint(1, 4)] * d.randint(1, 9)])
    return d.one(
        *[known] * 5, own, own, *[_changed(own, str.title)] * 2, calendar, letters, letters
    )


@makes(OTHER, 4)
def name_of_a_thing(d: Dice) -> Draw:
    word = _changed(d.word(), str.title)
    titles = d.form(
        "{w}", "{w} {w}", "{w}|{w} {w}|The {w} of {w}|{w} {w} {w}", "{w} %#", "{w} & {w}|{w}",
        "{t} {p}|{t} {w} {p}", "{t} {p}, %#|{w} {p} - {t}|{p} ?-%##", "{c} {w}|{l} {w}", "{p}",
        "{w} ?##|{t} {w} %###", "{c} - {c}|{c} {w} %", "{w} {p}|{p}",
        "{c} Airport|{c} Station|{l} Park|Lake {l}", "{w}{w}",
        w=word, t=d.among(words.PRODUCT_TRAITS), p=d.among(words.PRODUCTS),
        c=city(d), l=last_name(d),
    )  # fmt: skip
    foods = d.listed(d.one("food.dish", "food.fruit", "food.drink", "food.spices", "transport.car"))
    real = real_values(d.one("title", "track", "item", "course", "model", "species", "movie"))
    return d.one(titles, titles, titles, foods, d.among(real))
