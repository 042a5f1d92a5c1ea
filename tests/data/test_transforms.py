import numpy as np
import pandas as pd
import pytest
from oracles import Draws
from pandas.testing import assert_frame_equal

import eigenpanel as ep

PRICES = pd.DataFrame(
    np.exp(0.02 * Draws(0).N((40, 3)).cumsum(axis=0)),
    pd.date_range("2020", periods=40),
    list("abc"),
)
BY_PANDAS = {
    "diff": lambda frame: frame.diff(),
    "returns": lambda frame: frame / frame.shift() - 1,
    "log-returns": lambda frame: np.log(frame).diff(),
}


@pytest.mark.parametrize("kind", BY_PANDAS)
def test_rows_in_any_order_with_a_holiday_and_a_gap(kind):
    prices = PRICES.copy()
    prices.iloc[10] = prices.iloc[20, 1] = np.nan
    expected = BY_PANDAS[kind](prices.drop(prices.index[10]))[1:]
    given = prices.sample(frac=1, random_state=0)
    before = given.copy()
    found = ep.prepare(given, kind)
    assert_frame_equal(found, expected, check_freq=False, rtol=1e-10)
    assert found.isna().sum().tolist() == [0, 2, 0]
    assert found.attrs["notes"][:2] == (
        "Sorted the rows oldest first.",
        "Dropped 1 row with no value (2020-01-11).",
    )
    assert_frame_equal(given, before)
    assert not given.attrs


@pytest.mark.parametrize("kind", BY_PANDAS)
def test_later_rows_change_nothing_earlier(kind):
    assert_frame_equal(
        ep.prepare(PRICES, kind)[:19], ep.prepare(PRICES[:20], kind), check_exact=True
    )


def test_dates_held_as_text_are_sorted_too():
    text = PRICES.set_axis(PRICES.index.strftime("%d.%m.%Y"))[::-1]
    assert np.array_equal(ep.prepare(text, "diff"), ep.prepare(PRICES, "diff"))


@pytest.mark.parametrize("kind", ["returns", "log-returns"])
@pytest.mark.parametrize("price", [0, -1, np.inf])
def test_returns_need_positive_prices(kind, price):
    prices = PRICES.copy()
    prices.iloc[3, 2] = price
    with pytest.raises(ep.InputError, match=f"Column 'c' is {price} at 2020-01-04"):
        ep.prepare(prices, kind)


def test_a_total_loss_has_a_simple_return():
    assert ep.prepare(pd.Series([2.0, 0.0]), "returns").iloc[0, 0] == -1


def test_unknown_transform():
    with pytest.raises(ep.InputError, match="'codes', not 'pct'"):
        ep.prepare(PRICES, "pct")


BY_CODE = {
    1: lambda x: x,
    2: lambda x: x.diff(),
    3: lambda x: x.diff().diff(),
    4: np.log,
    5: lambda x: np.log(x).diff(),
    6: lambda x: np.log(x).diff().diff(),
    7: lambda x: (x / x.shift() - 1).diff(),
}


def test_the_seven_codes():
    levels = pd.DataFrame(dict.fromkeys(BY_CODE, PRICES["a"].mask(PRICES.index == "2020-01-20")))
    levels[1] = PRICES["b"]
    expected = pd.DataFrame({code: f(levels[code]) for code, f in BY_CODE.items()})[2:]
    for codes in list(BY_CODE), {code: code for code in reversed(BY_CODE)}:
        assert_frame_equal(ep.prepare(levels, "codes", codes=codes), expected)
    with pytest.raises(ep.InputError, match=r"Column 4 is -[\d.]+ at 2020-01-01.*logarithm"):
        ep.prepare(-levels, "codes", codes=list(BY_CODE))
    with pytest.raises(ep.InputError, match="no transformation codes"):
        ep.prepare(levels, "codes")
    with pytest.raises(ep.InputError, match="no transformation code from 1 to 7 for 7"):
        ep.prepare(levels, "codes", codes=[1, 2, 3, 4, 5, 6, 8])


def test_fred_md_equals_the_authors_panel(data):
    ours = ep.prepare(ep.read_table(data / "fred-md/2015-01.csv"), "auto")
    theirs = ep.read_table(data / "fred-md/2015-01-transformed.csv.gz")
    pca = ep.PCA(0, screen=10).fit(ours)
    assert "Took 82 values" in pca.summary()
    screened = ours.where(pca.impute(ours) == ours)
    np.testing.assert_allclose(screened, theirs, atol=5.4e-15, rtol=0)


def test_stray_dates_are_judged_by_the_past():
    prices = pd.DataFrame(np.exp(0.01 * Draws(1).N((30, 20)).cumsum(axis=0)), PRICES.index[:30])
    prices.iloc[:8, 1:] = prices.iloc[15, 1:] = np.nan  # one early series, and later a stray price
    found = ep.prepare(prices, "diff")
    assert_frame_equal(found, prices.drop(prices.index[15]).diff()[1:], check_freq=False)
    assert "almost no live series has a value (2020-01-16)" in found.attrs["notes"][0]
    for end in range(2, 30):
        early = ep.prepare(prices[:end], "diff")
        assert_frame_equal(early, found[: len(early)], check_freq=False)


def test_a_change_across_years_without_values_is_missing():
    days = pd.bdate_range("2001-01-01", "2007-01-01")
    series = pd.Series(np.arange(len(days), dtype=float), days)
    series["2002-02-19":"2006-02-08"] = np.nan
    changes = ep.prepare(series, "diff").iloc[:, 0]
    assert set(changes.dropna()) == {1} and np.isnan(changes["2006-02-09"])
    assert ep.prepare(series.resample("QS").first().dropna()["2006":], "diff").notna().all().all()


WALKS = pd.DataFrame(
    Draws(2).N((300, 6)).cumsum(axis=0), pd.bdate_range("2020", periods=300), list("uvwxyz")
)
STOCKS = np.exp(0.02 * WALKS) * [3, 20, 50, 80, 150, 900]
CURVE = 4 + 0.02 * WALKS.add(3 * WALKS["u"], axis=0)


@pytest.mark.parametrize(
    ("frame", "kind"),
    [
        (STOCKS, "returns"),
        (np.exp(0.01 * WALKS), "returns"),
        (STOCKS.rename(columns={"y": "3M"}), "returns"),
        (
            (CURVE / 4).set_axis(["EURUSD", "GBP/USD", "AUD", "NZDUSD", "CHF", "USDSGD"], axis=1),
            "returns",
        ),
        ((18 * CURVE).set_axis([f"{i}M" for i in range(1, 7)], axis=1), "returns"),
        (CURVE, "diff"),
        (CURVE / 100, "diff"),
        ((3 + 0.05 * WALKS).set_axis(["1 Mo", "2Y", "DGS5", "7 yr", "10", "SOFR"], axis=1), "diff"),
        ((100 * CURVE).set_axis(["1Y", "2Y", "3Y", "5Y", "7Y", "10Y"], axis=1), "diff"),
        (WALKS - WALKS.mean(), "diff"),
        (WALKS.diff()[1:].add_suffix(" 10Y"), "none"),
        (STOCKS.reset_index(drop=True), "none"),
    ],
)
def test_auto(frame, kind):
    assert_frame_equal(ep.prepare(frame, "auto"), ep.prepare(frame, kind))


def test_auto_names_exceptions_and_refuses_without_a_majority():
    mixed = STOCKS.assign(**{"10Y": CURVE["v"]})
    found = ep.prepare(mixed, "auto")
    assert_frame_equal(found, ep.prepare(mixed, {"10Y": "diff"}, others="returns"))
    assert "Exceptions that get no returns: '10Y'" in found.attrs["notes"][0]
    with pytest.raises(ep.InputError, match=r"prices \('u'.*changes.*--transform.*COL=kind"):
        ep.prepare(STOCKS.join(WALKS.diff().add_suffix("2")), "auto")
    with pytest.raises(ep.InputError, match="Column 'z' is 0 at 2020-01-08"):
        ep.prepare(STOCKS.assign(z=STOCKS["z"].mask(STOCKS.index == "2020-01-08", 0)), "auto")


def test_a_daily_series_among_weekly_ones_keeps_its_days():
    frame = pd.DataFrame(Draws(3).N((60, 20)), pd.bdate_range("2020-01-07", periods=60))
    frame.loc[frame.index.day_of_week != 0, 1:] = np.nan
    assert len(ep.prepare(frame, "none")) == 60
