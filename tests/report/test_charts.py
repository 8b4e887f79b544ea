"""Charts say what is true of a column, with its rare values and without."""

import json
from datetime import date, timedelta
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attrudf.demo import shop
from attrudf.report.charts import chart, reads_as
from attrudf.signature import Kind, Texts, compute_signatures, withhold


def signature(values, kind):
    return compute_signatures([Texts.of(map(str, values), kind)])[0]


def drawn(values, kind=Kind.NUMBER, *, safe=False, semantic_type=""):
    return chart(signature(values, kind), semantic_type, with_values=not safe)


def parts(*arguments, **options):
    found = drawn(*arguments, **options).parts
    return [(part.label, round(part.share, 2), part.means_no) for part in found]


@pytest.mark.parametrize("safe", [False, True])
@pytest.mark.parametrize(
    ("yes", "no", "kind"),
    [("true", "false", Kind.BOOLEAN), ("Y", "N", Kind.TEXT), ("1", "0", Kind.NUMBER)],
)
def test_a_flag_shows_how_often_it_is_set(yes, no, kind, safe):
    for share in 0.05, 0.95:
        values = [yes] * round(400 * share) + [no] * round(400 * (1 - share))
        assert parts(values, kind, safe=safe) == [
            (yes, share, False),
            (no, round(1 - share, 2), True),
        ]


def test_only_frequent_codes_are_named():
    codes = ["A"] * 60 + ["B"] * 37 + ["Z"] * 3
    assert [label for label, *_ in parts(codes, Kind.TEXT)] == ["A", "B", "Z"]
    assert [label for label, *_ in parts(codes, Kind.TEXT, safe=True)] == ["A", "B", ""]
    assert parts([5] * 97 + [77] * 3, safe=True) == [("5", 0.97, False), ("", 0.03, False)]


DAYS = [f"2020-02-{day}" for day in range(20, 30)]
EVEN = {
    "30 numbers": (list(range(30)) * 20, Kind.NUMBER),
    "100 ids": (range(1, 101), Kind.NUMBER),
    "400 ids": (range(1001, 1401), Kind.NUMBER),
    "5,000 ids": (range(5000), Kind.NUMBER),
    "tens": (list(range(0, 350, 10)) * 12, Kind.NUMBER),
    "tenths": ([number / 10 for number in range(50)] * 12, Kind.NUMBER),
    "days": ([date(2024, 1, 1) + timedelta(day) for day in range(40)] * 12, Kind.DATE),
    "months": ([date(2020 + m // 12, 1 + m % 12, 1) for m in range(40)] * 12, Kind.DATE),
}


@pytest.mark.parametrize("safe", [False, True])
@pytest.mark.parametrize("name", EVEN)
def test_evenly_spread_values_have_no_spikes(name, safe):
    bars = drawn(*EVEN[name], safe=safe).bars
    assert len(bars) >= (4 if safe else 24) and min(bars) >= 95


def test_a_few_blurred_dates_have_no_spikes():
    lowest = []
    for seed in range(30):
        days = Random(seed).sample(range(23_000), 80)
        dates = [date(1940, 1, 1) + timedelta(day) for day in days]
        lowest.append(min(drawn(dates, Kind.DATE, safe=True).bars))
    assert min(lowest) >= 33


@pytest.mark.parametrize("safe", [False, True])
@pytest.mark.parametrize("per_day", [None, 86_400, 86_400_000])
def test_dates_that_are_kept_as_numbers_are_drawn_as_dates(per_day, safe):
    days = [date(2019, 1, 1) + timedelta(day) for day in range(1826)]
    numbers = [
        (day - date(1970, 1, 1)).days * per_day if per_day else f"{day:%Y%m%d}" for day in days
    ]
    found = drawn(numbers, safe=safe, semantic_type="date")
    assert (found.low[:6], found.high[:6]) == ("2019-0", "2023-1")
    assert len(found.bars) == 24 and min(found.bars) >= 70


def test_digits_that_are_no_amount_get_no_number_line():
    phones = [f"+49171{number}" for number in range(1_000_000, 1_000_300)]
    found = drawn(phones, Kind.TEXT, semantic_type="phone")
    assert (found.low, found.high, found.unit) == ("13", "13", "characters")


def test_a_few_values_of_another_form_are_not_passed_over():
    marks = [""] * 380 + ["X"] * 20
    assert reads_as(signature(marks, Kind.TEXT)) == "mostly blanks"
    assert parts(marks, Kind.TEXT) == [("(blank)", 0.95, False), ("X", 0.05, False)]
    assert reads_as(signature([*range(380), *["n/a"] * 20], Kind.TEXT)) == "mostly whole numbers"


def test_frequent_and_rare_numbers_together_have_no_spikes():
    random = Random(1)
    values = [number for number in range(100) for _ in range(random.choice((9, 10)))]
    assert min(drawn(values, safe=True).bars) >= 70


@pytest.mark.parametrize("safe", [False, True])
def test_a_real_spike_and_a_real_gap_show(safe):
    found = drawn([0] * 500 + list(range(1000, 1500)), safe=safe)
    assert found.bars[0] == 100 and found.peak == pytest.approx(0.5, abs=0.02)
    assert max(found.bars[1:15]) <= 1 and min(found.bars[17:-1]) >= 10


@pytest.mark.parametrize(
    ("values", "kind", "holds", "ends", "is_estimate"),
    [
        ([1, 2, 3, 4, 2019], Kind.NUMBER, "whole numbers", ("1", "2019"), False),
        ([1e-5, 1, 2, 3, 12345678.5], Kind.NUMBER, "decimals", ("0.00001", "12,345,678.5"), False),
        ([1, 2, 3, 4, 1234567], Kind.TEXT, "whole numbers", ("1", "1,235,000"), True),
        (DAYS, Kind.TEXT, "dates", ("2020-02-20", "2020-02-29"), False),
        ([f"08:3{m}:00" for m in range(6)], Kind.TIME, "times", ("08:30", "08:35"), False),
        (["a" * n for n in range(2, 40)], Kind.TEXT, "text", ("2", "39"), False),
        (["a" * n for n in range(75, 3000, 50)], Kind.TEXT, "text", ("70", "1,000+"), True),
    ],
)  # fmt: skip
def test_the_ends_of_an_axis(values, kind, holds, ends, is_estimate):
    found = drawn(values, kind)
    assert ((found.low, found.high), found.is_estimate) == (ends, is_estimate)
    assert reads_as(signature(values, kind)) == holds


def test_a_length_is_in_characters_only_where_bytes_are_characters():
    assert drawn(["a" * n for n in range(1, 30)], Kind.TEXT).unit == "characters"
    assert drawn(["ж" * n for n in range(1, 30)], Kind.TEXT).unit == "bytes"


def test_a_column_that_keeps_only_its_counts_still_shows_them():
    values = [row[4] for row in shop.legacy_tables()["cm01"].rows]  # 28 cities, a few rare
    assert not withhold(signature(values, Kind.TEXT)).has_tallies
    shares = [part.share for part in drawn(values, Kind.TEXT, safe=True).parts]
    assert len(shares) == 28 and shares[0] == pytest.approx(0.06, abs=0.02)


def test_a_few_rare_numbers_get_no_range():
    assert drawn(range(1, 16), safe=True) is None
    assert drawn(["a" * n for n in range(1, 16)], Kind.TEXT, safe=True) is None


@pytest.mark.filterwarnings("error")
@given(
    st.lists(
        st.tuples(st.floats() | st.integers(-(2**70), 2**70), st.sampled_from([1, 1, 2, 12])),
        min_size=1,
        max_size=80,
    ),
    st.booleans(),
)
def test_any_numbers_can_be_drawn(counted, safe):
    found = drawn([number for number, rows in counted for _ in range(rows)], safe=safe)
    json.dumps(found, default=vars, allow_nan=False)
    bars = getattr(found, "bars", [100])
    assert min(bars) >= 0 and max(bars) == 100
