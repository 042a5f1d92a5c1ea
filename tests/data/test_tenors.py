import pytest

from eigenpanel.data.tenors import tenor_of

NAMES = {
    10: [
        "10Y",
        "10 Yr",
        "10-year",
        "DGS10",
        "GS10",
        "RIFLGFCY10_N.B",
        "SVENY10",
        "US10Y",
        10,
        "10s",
        "USGG10YR Index",
        "GT10 Govt",
        "BC_10YEAR",
        "120M",
        "y10",
        "10 years",
        "Market yield on U.S. Treasury securities at 10-year constant maturity",
    ],
    0.25: ["3 Mo", "3m", "DGS3MO", "DTB3", "TB3MS", "RIFLGFCM03_N.B", "0.25", ".25", "3 months"],
    2.5: ["2.5", 2.5, "2,5", "2.5Y", "2Y6M", "30 Mo"],
    0.125: ["1.5 Month", "BC_1_5MONTH"],
    28 / 365: ["4 WEEKS", "DTB4WK", "28d"],
    None: ["SPY", "T10Y3M", "T10Y2Y", "5Y5Y", "2s10s", "Date", 0, 2024, "SP500", ""],
}


@pytest.mark.parametrize("years", NAMES)
def test_names_as_people_write_them(years):
    names = NAMES[years]
    assert {name: tenor_of(name) for name in names} == pytest.approx(dict.fromkeys(names, years))
