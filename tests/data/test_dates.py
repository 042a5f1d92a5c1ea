import pandas as pd
import pytest

import eigenpanel as ep
from eigenpanel.data.dates import looks_like_a_date, parse_dates

DAYS = pd.date_range("1962-01-02", "2024-12-31", freq="37D")
MONTHS = pd.date_range("1995-01-01", "2024-12-01", freq="MS")


def parsed(text, **options):
    return list(parse_dates(pd.Series(text), "Row {}".format, **options))


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%m-%d-%y"),
        *("%d/%m/%y", "%y-%m-%d", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%A, %B %d %Y", "%d%b%Y"),
        *("%Y-%m-%d 00:00:00+09:00", "%Y-%m-%dT00:00:00Z", "%m/%d/%Y 0:00", "%m/%d/%Y 12:00:00 AM"),
        *("%d. %m. %Y", "%Y. %m. %d.", "%Y年%m月%d日", "%Y-%m-%d 00:00:00 UTC"),
        *("%d.%m.%Y 00:00:00.000 GMT+0100", "%m/%d/%Y 00:00 -0500", "%Y-%m-%d 00:00:00 EST"),
    ],
)
def test_days(spelling, step):
    text = DAYS[::step].strftime(spelling)
    assert all(map(looks_like_a_date, text))
    assert parsed(text) == parsed(text.str.upper()) == list(DAYS[::step])


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y%m",
        "%Y%m.0",
        "%Y%m%d",
        "%Y-%m",
        "%YM%m",
        "%m/%Y",
        "%b %Y",
        "%b-%y",
        "%m/%d/%Y",
        "%d/%m/%y",
    ],
)
def test_months(spelling):
    assert parsed(MONTHS.strftime(spelling)) == list(MONTHS)


@pytest.mark.parametrize("text", ["2024Q3", "2024-Q3", "Q3 2024", "3Q2024"])
def test_quarters(text):
    assert parsed([text]) == [pd.Timestamp("2024-07-01")]


def test_times_of_day():
    times = pd.date_range("2024-03-12", periods=50, freq="97min")
    assert parsed(times.strftime("%d/%m/%Y %I:%M %p")) == list(times)
    # The hour that repeats when summer time ends stays in order.
    first, second = parsed(["2024-11-03 01:30:00-04:00", "2024-11-03 01:10:00-05:00"])
    assert second - first == pd.Timedelta("40min")


def test_an_open_order_is_refused_until_it_is_given():
    text = ["01/02/2024", "02/02/2024", "05/02/2024"]
    with pytest.raises(ep.InputError, match=r"'01/02/2024' can be read day first.*--day-first"):
        parsed(text)
    assert [date.day for date in parsed(text, day_first=True)] == [1, 2, 5]
    assert [date.month for date in parsed(text, day_first=False)] == [1, 2, 5]


@pytest.mark.parametrize(
    "text",
    [["13/01/2024", "14/01/2024", "01/15/2024"], ["2024-02-27", "2024-02-28", "2024-02-30"]],
)
def test_a_date_unlike_the_others_is_named(text):
    with pytest.raises(ep.InputError, match=f"Row 2: '{text[2]}' is not a date"):
        parsed(text)


def test_quarters_and_months_written_as_plain_numbers():
    quarters = pd.date_range("1990", periods=8, freq="QS")
    for mark in ":", ".", "":
        assert parsed([f"{date.year}{mark}{date.quarter}" for date in quarters]) == list(quarters)
    assert parsed([str(float(month)) for month in MONTHS.strftime("%Y.%m")]) == list(MONTHS)


def test_ordinals():
    assert parsed(["January 3rd, 2024", "August 21st, 2024"])[1] == pd.Timestamp("2024-08-21")


@pytest.mark.parametrize(
    "text",
    [["24-01-15", "24-01-16"], ["19901", "19902"], ["21915", "21916"], ["2024-W03"], ["3Q24"]],
)
def test_doubtful_spellings_are_refused(text):
    with pytest.raises(ep.InputError, match="as YYYY-MM-DD"):
        parsed(text)


@pytest.mark.parametrize("spelling", ["%Y-%m", "%YM%m"])
def test_january_to_april_spelled_as_months_are_not_quarters(spelling):
    months = MONTHS[MONTHS.month <= 4]
    assert parsed(months.strftime(spelling)) == list(months)


@pytest.mark.parametrize("text", [["24/01/15", "24/01/16"], ["24.01.01", "24.02.01", "24.03.01"]])
def test_a_year_that_may_well_come_first_is_not_taken_for_a_day(text):
    with pytest.raises(ep.InputError, match="may start or end with the year"):
        parsed(text)
    assert {date.day for date in parsed(text, day_first=True)} == {24}


@pytest.mark.parametrize(
    ("text", "last", "order"),
    [
        (["15/01/24", "16/01/24"], "2024-01-16", "day"),
        (["31/12/20", "31/12/21"], "2021-12-31", "day"),
        (["24/01/30", "24/01/31", "24/02/01"], "2024-02-01", "year"),
        (["01/12/2024", "01/13/2024"], "2024-01-13", "month"),
    ],
)
def test_an_order_that_was_decided_is_noted(text, last, order):
    notes = []
    assert parsed(text, note=notes.append)[-1] == pd.Timestamp(last)
    assert [note.endswith(f" {order} first.") for note in notes] == [True]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("years", [range(1926, 2026), [1959, 1960, 2024]])
def test_two_digit_years_keep_the_order_of_the_rows(years, step):
    dates = [pd.Timestamp(year, month, 25) for year in years for month in (1, 7)][::step]
    assert parsed([f"{date:%m/%d/%y}" for date in dates]) == dates


def test_a_row_out_of_order_does_not_move_the_others_a_century():
    assert [date.year for date in parsed(["1/25/21", "1/25/22", "1/25/20"])] == [2021, 2022, 2020]


@pytest.mark.parametrize("text", ["2024-01-25 09:30:00 UTC", "25.01.2024 10:30:00 GMT+0100"])
def test_named_time_zones(text):
    assert parsed([text]) == [pd.Timestamp("2024-01-25 09:30")]
