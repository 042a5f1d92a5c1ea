"""The short way through a clean table gives what the long way does, notes and errors included."""

import gzip

import numpy as np
import pandas as pd
import pytest

import eigenpanel as ep
from eigenpanel.io import plain

_DATE_NAMES = "date", "Date", "", "observation_date", "time", "Month", "when", "Ticker:", "tcode"
_ODD_NAMES = (
    *("id", "ticker", "Date.1", "date", "trade_date", "", "Unnamed: 0", "Unnamed: 3", "index"),
    *("Close", "Open", "AAPL.Close", "maturity", "year", "month", "time", "NA", "10", "0.25"),
    *("2020-01-01", " padded ", '"a,b"', "s0", "missing -99", "é", "value", "#"),
)
_ODD_CELLS = (
    *("", "NA", ".", "#N/A", "nan", "inf", "-99.99", "-999", "1e3", " 1.5", '"2.5"', '"1,234"'),
    *("5%", "(1.5)", "x", "1.2.3", "+3", "20240131", "2024-01-31", '"4', "1K"),
)
_SPELLINGS = "%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%m/%d/%Y", "%d.%m.%y", "%Y%m%d", '"%Y-%m-%d"'
_SPELLINGS += ("%Y-%m-%dT%H:%M:%SZ", "%d %b %Y", " %Y-%m-%d")


def drawn_text(generator):
    """A clean table with up to a few of the things that real files have."""

    def pick(options):
        return options[generator.integers(len(options))]

    def rarely(chance=0.08):
        return generator.random() < chance

    n, p = pick([3, 5, 8, 30, 30, 600]), pick([1, 2, 5, 12, 40])
    dates = pd.date_range("2019-12-25", periods=n, freq=pick(["D", "B", "MS"]))
    labels = list(dates.strftime(pick(_SPELLINGS) if rarely(0.4) else "%Y-%m-%d"))
    values = generator.normal(pick([0, 100]), 3, (n, p)).round(pick([0, 2, 4]))
    rows = [[label, *map("{:g}".format, row)] for label, row in zip(labels, values, strict=True)]
    names = [pick(_DATE_NAMES) if rarely(0.4) else "date", *(f"s{j}" for j in range(p))]
    if rarely():
        names[1:] = [str(j + pick([1, 1990])) for j in range(p)]
    if rarely():
        names[1:] = [f"t{j // 2}.{('Open', 'Close')[j % 2]}" for j in range(p)]
    while rarely(0.25):
        names[pick(range(1, p + 1))] = pick(_ODD_NAMES)
    while rarely(0.3):
        cell, j = pick(_ODD_CELLS), pick(range(p + 1))
        for row in pick([rows[:1], rows[-1:], rows[1::3], rows[: n // 2], rows]):
            row[j] = cell
    if rarely():
        j, first = pick(range(1, p + 1)), pick([0, 1, 7])
        for i, row in enumerate(rows[pick([0, 2]) :]):
            row[j] = str(first + i)
    if rarely():
        pick(rows)[1:] = [""] * p
    if rarely():
        rows = pick([rows[::-1], rows + rows[-1:], sorted(rows + rows)])
    separator = pick(",,,\t;")
    lines = [separator.join(cells) for cells in (names, *rows)]
    while rarely(0.15):
        extra = pick(["", " ", separator * p, "Source: a bank", lines[0], lines[-1] + separator])
        lines.insert(pick([0, 1, 2, len(lines) // 2, len(lines)]), extra)
    ending = pick(["\n", "\n", "\r\n", "\r"])
    return pick(["", "", "\ufeff"]) + ending.join(lines) + pick(["", ending, 2 * ending])


def outcome(path, **options):
    try:
        return ep.read_table(path, **options)
    except ValueError as error:
        return str(error)


def agree(path, monkeypatch, **options):
    """Whether the short way was taken. Fails unless the long way gives the same."""
    taken, source = [], plain._source
    with monkeypatch.context() as patch:
        patch.setattr(plain, "_source", lambda *given: taken.append(source(*given)) or taken[-1])
        short = outcome(path, **options)
        patch.setattr(plain, "_source", lambda *_: None)
        long = outcome(path, **options)
    if isinstance(short, str) or isinstance(long, str):
        assert str(short) == str(long)
    else:
        pd.testing.assert_frame_equal(short, long, check_exact=True)
        assert short.attrs == long.attrs
    return any(taken)


@pytest.mark.parametrize("seed", range(4))
def test_text_reads_alike_both_ways(seed, tmp_path, monkeypatch):
    generator, path, short = np.random.default_rng(seed), tmp_path / "table.csv", 0
    for _ in range(100):
        path.write_bytes(drawn_text(generator).encode())
        options = {"field": "open"} if generator.random() < 0.05 else {}
        short += agree(path, monkeypatch, **options)
    assert 10 < short < 90


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
@pytest.mark.parametrize("name", ["b", "Close", "year", "ticker", "index", "date.1"])
def test_parquet_reads_alike_both_ways(index, zone, name, tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal(50, 1, (40, 3))
    values[5], values[7:12, 0], values[20, 1] = np.nan, -99.99, np.nan
    dates = pd.date_range("2020", periods=40, tz=zone, name="date")[::-1]
    frame = pd.DataFrame(values, dates, ["a", name, "c"]).astype({"c": np.float32})
    (frame if index else frame.reset_index()).to_parquet(path := tmp_path / "table.parquet")
    assert agree(path, monkeypatch) == (name not in ("ticker", "date.1"))


@pytest.mark.parametrize("shape", [(30, 3), (6, 2000), (700, 900), (700, 90), (40_000, 4)])
def test_every_number_comes_back_exactly(shape, tmp_path, monkeypatch):
    values = np.random.default_rng(0).standard_normal(shape)
    values[::7, 1::3] = values[-1, -1] = np.nan
    dates = pd.date_range("1900", periods=len(values), name="date")
    text = pd.DataFrame(values, dates).add_prefix("s").to_csv()
    (path := tmp_path / "table.csv.gz").write_bytes(gzip.compress(text.encode(), 1))
    assert agree(path, monkeypatch)
    found = ep.read_table(path)
    np.testing.assert_array_equal(found, values)
    assert list(found.index) == list(dates)
    found.iloc[0, 0] = 7  # Arrow's memory is often read-only
    assert found.iloc[0, 0] == 7
