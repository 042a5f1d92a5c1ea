import numpy as np
import pandas as pd
import pytest
from simulated_files import TABLE

SMALL = TABLE.iloc[:, 0]  # within 3 of zero


def test_multiples_and_percentages(read):
    frame = read("a,b,tenor\n22.27K,1.5%,1M\n1.1B,-2%,3M\n950,0%,6M\n3M,-,1M\n")
    assert frame["a"].tolist() == [22_270, 1_100_000_000, 950, 3_000_000]
    assert frame.attrs["notes"][1:] == (
        "Dropped the % sign in 'b', so 5% is 5.",
        "Read K, M and B as thousands, millions and billions in 'a'.",
        "Left out 1 column of text: 'tenor'.",
    )
    assert read("a;b\n1,5K;1\n2,25M;2\n")["a"].tolist() == [1500, 2_250_000]


def with_cells(series, positions, value):
    series = series.copy()
    series.iloc[positions] = value
    return series


@pytest.mark.parametrize(
    ("preamble", "series", "positions", "value"),
    [
        ("Missing data are indicated by -99.99 or -999.\n", 40 * SMALL, [5], -99.99),
        ("Missing values: 9999\n", SMALL, [5], 9999),
        ("", 20 * SMALL, [0, 1, 2], -99.99),
        ("", SMALL, [5], -999),
        ("", 900 * SMALL.abs(), [5], -999),
    ],
    ids=["declared", "declared and positive", "piled up", "remote", "the only negative"],
)
def test_sentinels(read, preamble, series, positions, value):
    frame = read(preamble + TABLE.assign(x=with_cells(series, positions, value)).to_csv())
    np.testing.assert_array_equal(frame["x"], with_cells(series, positions, np.nan))
    assert f"Took {value} as missing in {len(positions)} cell" in frame.attrs["notes"][-1]


@pytest.mark.parametrize(
    ("series", "positions"),
    [(20 * SMALL, [5]), (200 * SMALL, [0, 1, 2]), (SMALL.abs() - 99, [0, 1, 2])],
    ids=["a crash", "inside the range", "at the edge of the range"],
)
def test_real_values_are_kept(read, series, positions):
    series = with_cells(series, positions, -99.99)
    np.testing.assert_array_equal(read(series.to_csv()).iloc[:, 0], series)


def test_sentinels_do_not_depend_on_the_chosen_columns(read):
    columns = {"a": (SMALL, [0, 1, 2]), "b": (20 * SMALL, [5]), "c": (200 * SMALL, [5])}
    text = (
        pd.DataFrame({n: with_cells(*c, -99.99) for n, c in columns.items()}).assign(d=1).to_csv()
    )
    for name, gaps in ("a", 3), ("b", 1), ("c", 0):
        assert read(text)[name].isna().sum() == gaps
        assert read(text, columns=[name, "d"])[name].isna().sum() == gaps


def test_spreadsheet_errors_in_text_are_missing(read):
    frame = read("a,b\n1,#DIV/0!\n2,#NV\n3,#N/A Field Not Applicable\n4,5\n")
    assert frame["b"].dropna().tolist() == [5]


def test_lakhs(read):
    assert read('a,b\n1,"1,23,456.50"\n2,"12,34,56,789"\n')["b"].tolist() == [123456.5, 123456789]
