import json
import re

import pytest
from pandas.testing import assert_frame_equal

import eigenpanel as ep


def test_the_expected_shapes_dates_and_values(data):
    for name, expected in json.loads((data / "expected.json").read_text()).items():
        frame, probe = ep.read_table(data / name), expected["probe"]
        assert frame.shape == (expected["rows"], expected["columns"]), name
        assert frame.loc[probe["row"], probe["column"]] == probe["value"], name
        if expected["first"]:
            span = [expected["first"], expected["last"]]
            assert list(frame.index[[0, -1]].strftime("%F")) == span, name


@pytest.mark.parametrize(
    ("name", "table", "shape", "date", "column", "value"),
    [
        ("yfinance-multi.csv", None, (756, 3), "2015-01-02", "AAPL", 24.347171783447266),
        ("yfinance-by-ticker.csv", None, (252, 5), "2021-01-04", "MSTR", 42.52199935913086),
        ("bloomberg-bdh.xlsx", None, (500, 11), "2015-03-30", "BHP AT Equity", 28.1285),
        (
            "boe-nominal-curve.xlsx",
            None,
            (5, 60),
            "2026-05-01",
            "0.49999997999999996",
            4.530870983584158,
        ),
        ("boe-nominal-curve.xlsx", "4. spot curve", (5, 80), "2026-05-01", "1", 4.2437709297428),
        ("excel-resaved-semicolon.csv", None, (1278, 6), "2020-01-03", "Price", 3234.8),
    ],
)
def test_files_with_several_fair_readings(data, name, table, shape, date, column, value):
    frame = ep.read_table(data / "layouts" / name, table=table)
    assert (frame.shape, frame.loc[date, column]) == (shape, value)


@pytest.mark.parametrize("table", range(1, 9))
def test_industry_tables_without_their_preamble_and_saved_by_a_spreadsheet(data, read, table):
    path = data / "french/49_Industry_Portfolios.csv"
    lines = [re.sub(" *, *", ",", line.strip()) for line in path.read_text().splitlines()[11:]]
    resaved = "\n".join(line + "," * (49 - line.count(",")) for line in lines)
    frame = ep.read_table(path, table=table)
    assert frame.min().min() > -99
    assert_frame_equal(read(resaved, table=table), frame)


def test_funds_are_joined_on_their_adjusted_closes(data):
    frame = ep.read_table(sorted((data / "etf").glob("*.csv")))
    assert (list(frame), len(frame)) == (["IEF", "QQQ", "SPY", "TLT"], 5314)
    assert frame.loc["1999-11-01", "SPY"] == 91.5996310877
