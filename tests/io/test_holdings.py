import gzip

import pandas as pd
import pytest

from eigenpanel.errors import InputError
from eigenpanel.io.holdings import read_holdings, spelled_as

NAMES = [
    ["7203", "6758", "AAPL"],
    ["AAPL", "7203", "6758"],
    ["0005", "0700", "9988"],
    ["005930", "NA", "7203.T"],
    ["AAPL", "MSFT", "1605", "1801", "1925"],  # which could be years
    ["1605", "1801", "1925"],
    ["200011", "200012", "200505", "200512", "200706"],  # or months
]


@pytest.mark.parametrize("names", NAMES, ids=" ".join)
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("asset,weight", "{name},{weight}"),
        ("ticker,weight", " {name} , {weight}"),
        (",0", "{name},{weight}"),
        ("My book\n\nAktie;Gewicht", "{name};{weight},0"),
        ("code,company,weight", "{name},Some firm,{weight}"),
        (",ticker,weight", "{i},{name},{weight}"),
        ("weight,ticker", "{weight},{name}"),
        ("date,ticker,weight", "2024-01-31,{name},{weight}"),
        ("asset,weight", "{name},{weight}00%"),
    ],
)
def test_names_are_kept_as_written(write, names, header, row):
    expected = {name: 10 + 3 * i for i, name in enumerate(names)}
    rows = [row.format(i=i, name=name, weight=expected[name]) for i, name in enumerate(names)]
    assert read_holdings(str(write("\n".join([header, *rows])))).to_dict() == expected


@pytest.mark.parametrize("names", NAMES, ids=" ".join)
def test_names_above_one_row(write, names):
    text = ",".join(names) + "\n" + ",".join(["0.25"] * len(names))
    assert read_holdings(str(write(text))).to_dict() == dict.fromkeys(names, 0.25)


@pytest.mark.parametrize("names", [["0005", "7203", "AAPL"], [7203, 6758], [7203.0, 6758.0]])
@pytest.mark.parametrize("form", ["excel", "parquet"])
def test_names_in_other_formats(tmp_path, names, form):
    path = tmp_path / ("w.xlsx" if form == "excel" else "w.parquet")
    getattr(pd.DataFrame({"asset": names, "weight": 0.5}), f"to_{form}")(path, index=False)
    assert list(read_holdings(str(path)).index) == [str(n).removesuffix(".0") for n in names]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("asset,weight\n0005,1\n", {"0005": 1}),
        ("2Y,10Y\n500,-300\n", {"2Y": 500, "10Y": -300}),
        ("date,A,0005\n2024-01-31,0.5,0.5\n", {"A": 0.5, "0005": 0.5}),
        ("tenor;dv01\n0,5;1,5\n2;3\n", {"0.5": 1.5, "2": 3}),
        ("asset,weight\n7203,50%\n6758,0\nA,50%\nTotal,100%", {"7203": 0.5, "6758": 0, "A": 0.5}),
        (gzip.compress(b"asset,weight\nA,50%\nB,25%\nC,25%"), {"A": 0.5, "B": 0.25, "C": 0.25}),
    ],
)
def test_small_books(write, text, expected):
    assert read_holdings(str(write(text))).to_dict() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("asset,weight %\nA,0.5\nB,50%\n", "Only some"),
        ("asset,weight\n7203,1\n0005,\nA,1\n", "unlike '0005'"),
        ("7203,0.5\n6758,0.5\n", "header"),
        ("7203,0.5\nAAPL,0.5\n6758,0.5\n", "header"),
    ],
)
def test_refusals(write, text, message):
    with pytest.raises(InputError, match=message):
        read_holdings(str(write(text)))


def test_a_code_that_fits_two_columns_is_not_guessed():
    found = spelled_as(pd.Series({"5": 1, "05": 1}), pd.Index(["05", "005"]))
    assert list(found.index) == ["5", "05"]
