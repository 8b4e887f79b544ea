"""A signature as a few words and a small chart.

A chart is `Parts`, for a column of a few values, or a `Histogram` of numbers, dates or lengths.
"""

import math
import string
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from attrudf.signature import Array, Form, Kind, Signature, Texts, compute_signatures, withhold
from attrudf.signature.histogram import Histogram as Numbers
from attrudf.signature.meanings import date_text
from attrudf.signature.model import LENGTH_BUCKETS, TALLIES
from attrudf.signature.texts import MAX_VALUE_BYTES
from attrudf.signature.withholding import FREQUENT

_BARS = 24
_MOST_PARTS = 60
_NAMED_PARTS = 4
_MOST = 0.9  # a column is called dates, say, if this share of its values are dates
_FEWEST_QUANTILES = 3  # most of the rows then lie between the first and the last
_ENOUGH_TO_SHOW_A_STEP = 10  # numbers
_MOST_STEPS = 10**6
_ROWS_IN_A_SAFE_BAR = 4 * FREQUENT  # what is blurred would show as spikes in bars of fewer rows
_EXACT_DIGITS = 15  # what a double holds
_FORM_NAMES = {
    Form.INTEGER: "whole numbers",
    Form.DECIMAL: "decimals",
    Form.DATE: "dates",
    Form.TIME: "times",
    Form.TEXT: "text",
    Form.BLANK: "blanks",
}
_READ_KINDS = {Kind.TEXT: "text", Kind.NUMBER: "numbers", Kind.DATE: "dates", Kind.TIME: "times"}
_CODES = "bank_account", "barcode", "card_number", "national_id", "phone"  # digits, but no amounts
_SECONDS_IN_A_YEAR = 365.2425 * 86_400
_YES, _NO = ("true", "yes", "on", "t", "y", "1"), ("false", "no", "off", "f", "n", "0")


@dataclass
class Part:
    label: str  # empty where the signature does not tell the value
    share: float
    means_no: bool = False


@dataclass
class Parts:
    parts: list[Part]
    is_estimate: bool


@dataclass
class Histogram:
    bars: list[int]  # heights from 0 to 100
    peak: float  # the share of the values in the tallest bar
    low: str
    high: str
    is_estimate: bool
    unit: str = ""  # of a length


@dataclass
class _NumberLine:
    """Rows at exactly known numbers, and other rows that lie evenly between marks."""

    numbers: Array
    counts: Array
    low: float
    high: float
    marks: Array = field(default_factory=lambda: np.zeros(0))
    rows_below: Array = field(default_factory=lambda: np.zeros(0))  # each mark


def reads_as(signature: Signature) -> str:
    """What the values are, whatever the column's type says."""
    if not signature.count:
        return "no values"
    if signature.kind not in _READ_KINDS:
        return f"{signature.kind.name.lower()} values"
    if not signature.has_tallies:  # they were withheld, and only the type is left to go by
        return _READ_KINDS[signature.kind]
    shares = signature.shares("forms")
    shares[Form.TEXT] += shares[Form.QUANTITY]
    shares[Form.QUANTITY] = 0
    if shares[Form.DECIMAL]:
        shares[Form.DECIMAL] += shares[Form.INTEGER]
        shares[Form.INTEGER] = 0
    most = Form(int(shares.argmax()))
    is_all = shares[most] >= _MOST if most == Form.TEXT else np.count_nonzero(shares) == 1
    return "mostly " * (not is_all) + _FORM_NAMES[most]


def chart(
    full: Signature,
    semantic_type: str = "",
    *,
    with_values: bool,
    identifies_people: bool = False,
    is_sample: bool = False,
) -> Parts | Histogram | None:
    """Unless `with_values`, it is drawn from the signature's safe form."""
    is_estimate = is_sample
    if semantic_type in ("date", "birth_date") and (dates := _numbers_as_dates(full)):
        is_estimate |= full.numbers.dropped_bits > 0
        full = dates
    shown = full if with_values else withhold(full, identifies_people=identifies_people)
    is_estimate |= shown.is_withheld
    distinct = len(shown.values.all_counts)
    if not shown.has_tallies:  # all that is known is how many rows each value has
        has_parts = 0 < distinct <= _MOST_PARTS and not shown.looks_unique
        return Parts(_parts_of_text(shown), is_estimate) if has_parts else None
    forms = shown.shares("forms")
    numeric = forms[Form.INTEGER] + forms[Form.DECIMAL]
    is_ordered = max(numeric, forms[Form.DATE], forms[Form.TIME]) >= _MOST
    is_ordered &= semantic_type not in _CODES
    if is_ordered and (found := _chart_of_numbers(shown, full, is_estimate)):
        return found
    is_cut_short = shown.longest >= MAX_VALUE_BYTES  # long values are told apart by their start
    if distinct <= _BARS and not (shown.looks_unique or is_cut_short):
        return Parts(_parts_of_text(shown), is_estimate)
    return (
        None if is_ordered or shown.kind == Kind.BINARY else _chart_of_lengths(shown, is_estimate)
    )


def _numbers_as_dates(signature: Signature) -> Signature | None:
    """With dates for numbers such as 20240131, or seconds or milliseconds since 1970."""
    if signature.kind != Kind.NUMBER or signature.is_withheld or not signature.is_whole_numbers:
        return None
    low, high = signature.numbers.minimum, signature.numbers.maximum
    numbers = np.mean(signature.numbers.bounds(), axis=0).clip(low, high)
    if low >= 1e7 and high < 1e8:
        year, month, day = (numbers // 10_000, numbers // 100 % 100, numbers % 100)
        months = ((year - 1970) * 12 + month.clip(1, 12) - 1).astype("datetime64[M]")
        days = months.astype("datetime64[D]").astype(int) + day.clip(1, 31).astype(int) - 1
        seconds = days * 86_400.0
    elif low >= 1e8 and high < 5e9:
        seconds = numbers
    elif low >= 1e11 and high < 5e12:
        seconds = numbers / 1000
    else:
        return None
    tallies = signature.tallies.copy()
    forms = tallies[TALLIES["forms"]]
    forms[[Form.DATE, Form.INTEGER]] = forms[[Form.INTEGER, Form.DATE]]
    years = Numbers.of(1970 + seconds / _SECONDS_IN_A_YEAR, signature.numbers.counts)
    return replace(signature, kind=Kind.DATE, tallies=tallies, numbers=years)


@cache
def _guessable_texts() -> dict[int, str]:
    """A signature holds no text, but flags and one-letter codes can be known by their hashes."""
    words = [spell(word) for word in _YES + _NO for spell in (str.lower, str.title, str.upper)]
    texts = [*words, *string.ascii_letters, *string.digits]
    signatures = compute_signatures([Texts.of([text]) for text in [*texts, ""]])
    labels = [*texts, "(blank)"]
    return {int(own.values.keys[0]): label for own, label in zip(signatures, labels, strict=True)}


def _parts_of_text(signature: Signature) -> list[Part]:
    values = signature.values
    labels = [_guessable_texts().get(key, "") for key in values.keys.tolist()]
    return _parts(labels + [""] * len(values.withheld), values.all_counts)


def _parts(labels: list[str], counts: Array) -> list[Part]:
    """The commonest first, except that a flag always starts with yes."""
    shares = (counts / counts.sum()).tolist()
    is_flag = len(labels) <= 2 and all(label.lower() in ("", *_YES, *_NO) for label in labels)
    parts = [
        Part(label, share, means_no=is_flag and label.lower() in _NO)
        for label, share in zip(labels, shares, strict=True)
    ]
    return sorted(parts, key=lambda part: (part.means_no, -part.share, part.label))


def _most_bars(signature: Signature) -> int:
    bars = signature.count // _ROWS_IN_A_SAFE_BAR if signature.is_withheld else _BARS
    return min(max(bars, 4), _BARS)


def _chart_of_lengths(signature: Signature, is_estimate: bool) -> Histogram | None:
    if signature.is_withheld and signature.count < _ROWS_IN_A_SAFE_BAR:
        return None
    counts = signature.tally("lengths")
    highs = np.append(LENGTH_BUCKETS[1:] - 1, MAX_VALUE_BYTES)
    if not signature.is_withheld:
        highs = highs.clip(max=signature.longest)
    used = counts > 0
    line = _line_of_ranges(LENGTH_BUCKETS[used], highs[used], counts[used], is_whole=True)
    is_estimate |= line.low not in line.numbers  # the shortest is known only by its bucket
    return Histogram(
        *_bars(line, is_whole=True, most=_most_bars(signature)),
        low=f"{line.low:,.0f}" + "+" * (line.low >= MAX_VALUE_BYTES),
        high=f"{line.high:,.0f}" + "+" * (line.high >= MAX_VALUE_BYTES),
        is_estimate=is_estimate,
        unit="bytes" if signature.tally("scripts").any() else "characters",
    )


def _chart_of_numbers(
    shown: Signature, full: Signature, is_estimate: bool
) -> Parts | Histogram | None:
    is_whole = shown.is_whole_numbers
    if shown.is_withheld:
        line = _line_of_safe_signature(shown, full)
    else:
        line = _line_of_ranges(*_ranges(shown), shown.numbers.counts, is_whole=is_whole)
    if line is None:
        return None
    spell, is_rounded = _speller(shown, line)
    is_estimate |= is_rounded
    labels = list(map(spell, line.numbers[: _NAMED_PARTS + 1].tolist()))
    if len(set(labels)) == len(line.numbers) <= _NAMED_PARTS and not len(line.marks):
        counts = line.counts
        if (others := shown.count - counts.sum()) > 0:
            labels, counts = [*labels, ""], np.append(counts, others)
        return Parts(_parts(labels, counts), is_estimate)
    bars, peak = _bars(line, is_whole, _most_bars(shown) if len(line.marks) else _BARS)
    return Histogram(bars, peak, spell(line.low), spell(line.high), is_estimate)


def _ranges(signature: Signature) -> tuple[Array, Array]:
    lows, highs = signature.numbers.bounds()
    return (np.ceil(lows), np.floor(highs)) if signature.is_whole_numbers else (lows, highs)


def _line_of_ranges(lows: Array, highs: Array, counts: Array, *, is_whole: bool) -> _NumberLine:
    is_wide = lows != highs
    passed = counts[is_wide].cumsum()
    margin = 0.5 * is_whole  # a whole number takes up the room to halfway to its neighbours
    return _NumberLine(
        numbers=lows[~is_wide],
        counts=counts[~is_wide],
        low=float(lows[0]),
        high=float(highs[-1]),
        marks=np.column_stack([lows[is_wide] - margin, highs[is_wide] + margin]).ravel(),
        rows_below=np.column_stack([passed - counts[is_wide], passed]).ravel(),
    )


def _line_of_safe_signature(safe: Signature, full: Signature) -> _NumberLine | None:
    """Its numbers are the frequent ones, and made-up quantiles that stand for the rare rows."""
    points, counts = safe.numbers.bounds()[0], safe.numbers.counts
    is_real = np.isin(points, _ranges(full)[0]) & (not full.is_withheld)
    numbers, quantiles = points[is_real], points[~is_real]
    frequent, weights = counts[is_real].astype(float), counts[~is_real].astype(float)
    share = safe.values.counts.sum() / safe.values.all_counts.sum()
    if safe.values.coverage == 1 and len(numbers) and 0 < share < 1:
        # The counts of the numbers are rounded, and the sketch knows better how the rows divide.
        frequent *= share * safe.count / frequent.sum()
        weights *= (1 - share) * safe.count / max(weights.sum(), 1)
    if len(quantiles) >= _FEWEST_QUANTILES:
        tolerance = max(weights.min(), 2 * FREQUENT)
        marks, below = _straightened(quantiles, weights.cumsum() - weights / 2, tolerance)
        return _NumberLine(numbers, frequent, float(points[0]), float(points[-1]), marks, below)
    if frequent.sum() > safe.count / 2:
        return _NumberLine(numbers, frequent.round(), float(numbers[0]), float(numbers[-1]))
    return None


def _straightened(marks: Array, rows_below: Array, tolerance: float) -> tuple[Array, Array]:
    """Only the marks that bend the line by more than `tolerance` rows (Douglas and Peucker).

    A made-up quantile may be off by about its own rows, or by those of the range that it was put
    in, which would show as a spike.
    """
    kept = [0, len(marks) - 1]
    while True:
        errors = np.abs(np.interp(marks / 2, marks[kept] / 2, rows_below[kept]) - rows_below)
        errors[kept] = 0
        if not errors.max() > tolerance:
            return marks[kept], rows_below[kept]
        kept = sorted([*kept, int(errors.argmax())])


def _bars(line: _NumberLine, is_whole: bool, most: int) -> tuple[list[int], float]:
    """The bars' heights, and the share of the tallest.

    Numbers that go in steps are counted in whole steps, and a height is the rows for each step.
    Otherwise a bar that happens to cover one step more than its neighbours would be a spike.
    """
    half_span = line.high / 2 - line.low / 2  # halved, so that it cannot overflow
    if not half_span:
        return [100], 1.0

    def as_share(numbers: Array) -> Array:
        return (numbers / 2 - line.low / 2) / half_span

    step = 0.5 / half_span if is_whole else 0.0
    if len(line.numbers) >= (_ENOUGH_TO_SHOW_A_STEP if len(line.marks) else 2):
        step = _even_step(as_share(line.numbers)) or step
    last = max(round(1 / max(step, 1 / _MOST_STEPS)), 1)
    places = np.rint(as_share(line.numbers) * last)
    edges = np.linspace(0, last + 1, min(last + 1, most) + 1).round() - 0.5
    rows = np.histogram(places, edges, weights=line.counts.astype(float))[0]
    if len(line.marks):

        def room_below(ends: Array) -> Array:
            """The other rows lie in the steps that no exact number takes, if there are any."""
            return ends - 0.9 * np.unique(places).searchsorted(ends)

        marks = np.maximum.accumulate(room_below(as_share(line.marks) * last))
        below = np.interp(room_below(edges), marks, line.rows_below)
        # The first and the last bar reach half a step past the ends.
        edges[0] += 0.5 * (line.marks[0] == line.low)
        edges[-1] -= 0.5 * (line.marks[-1] == line.high)
        rows += np.diff(below)
    density = rows / np.diff(edges)
    heights = np.ceil((100 * density / density.max()).round(3)).astype(int)
    total = line.counts.sum() + (line.rows_below[0] + line.rows_below[-1] if len(line.marks) else 0)
    return heights.tolist(), round(float(rows[density.argmax()] / total), 4)


def _even_step(numbers: Array) -> float:
    """The step in which the numbers go, with some left out, or else 0. Months count as even."""
    gaps = np.diff(numbers)
    step = max(gaps[gaps <= 1.2 * gaps.min()].mean(), 1 / _MOST_STEPS)
    return step if np.abs(gaps / step - np.rint(gaps / step)).max() < 0.2 else 0.0


def _speller(signature: Signature, line: _NumberLine) -> tuple[Callable[[float], str], bool]:
    """How to write this column's numbers, and whether they have lost digits."""
    forms = signature.shares("forms")
    half_span = line.high / 2 - line.low / 2

    def is_made_up(number: float) -> bool:
        return signature.is_withheld and number not in line.numbers

    def spell_date(years: float) -> str:
        day, time, *era = date_text(years).split()
        if is_made_up(years) and half_span > 0.25:
            day = day[:-3]
        is_within_days = half_span < 0.005 and time != "00:00:00" and not is_made_up(years)
        return " ".join([day, *[time[:5]] * is_within_days, *era])

    def spell_time(hours: float) -> str:
        return "{:02}:{:02}".format(*divmod(round(hours * 60), 60))

    def spell_number(number: float) -> str:
        if is_made_up(number):
            places = 1 - math.floor(math.log10(half_span or abs(number) or 1))
            number = round(float(number), min(places, 0) if signature.is_whole_numbers else places)
        return _number_text(number)

    if forms[Form.DATE] >= _MOST:
        return spell_date, False
    if forms[Form.TIME] >= _MOST:
        return spell_time, False
    # A signature keeps four digits of a number that is stored as text.
    is_coarse = signature.kind != Kind.NUMBER and signature.longest > 4
    return spell_number, is_coarse or max(-line.low, line.high) >= 10**_EXACT_DIGITS


def _number_text(number: float) -> str:
    """Without an exponent where that fits, and without a comma in what may be a year."""
    if number and not 1e-9 <= abs(number) < 1e21:
        return f"{number:.3g}"
    plain = np.format_float_positional(number + 0.0, _EXACT_DIGITS, fractional=False, trim="-")
    whole, point, fraction = plain.partition(".")
    return f"{int(whole):,}{point}{fraction}" if abs(number) >= 10_000 else plain
