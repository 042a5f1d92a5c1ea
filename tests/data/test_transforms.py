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
