import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from window_oracles import market

import eigenpanel as ep
from eigenpanel.cli.main import main

ODD = "<b>$x^$ [red]"
DAYS = pd.bdate_range("2020-01-01", periods=200, name="date")
PRICES = pd.DataFrame(100 * np.exp((market(200, 4) - 3).cumsum(axis=0) / 100), DAYS, [*"abc", ODD])
RETURNS = ep.prepare(PRICES, "returns")


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def values(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


@pytest.fixture
def file(tmp_path):
    PRICES[::-1].to_csv(tmp_path / "prices.csv")
    return tmp_path / "prices.csv"


def test_rolling_equals_the_python_calls(file):
    found = values("rolling", file, "--window", "all", "-k", 2, "--step", 5, "--scale")
    right = ep.rolling_pca(RETURNS, 2, window=None, step=5, scale=True)
    assert_allclose(found["components"], right.components)
    assert found["index"][0] == "2020-01-29" and found["scores"][0] == [None, None]
    found = values("rolling", file, "--window", 50, "--target", "a")
    assert_allclose(
        found["coef"], ep.rolling_pcr(RETURNS.iloc[:, 1:], RETURNS["a"], None, window=50).coef
    )


@pytest.mark.parametrize(
    ("arguments", "target"),
    [((), "sum"), (("--outcome", "point"), "point"), (("--transform", "a=none"), "point")],
)
def test_a_differenced_target_is_summed_by_default(file, arguments, target):
    result = run("forecast", file, "--target", "A", "--horizon", 5, *arguments, "--json")
    found = json.loads(result.stdout)
    assert found["target"] == target and ("cumulative" in result.stderr) == (target == "sum")
    if "--transform" not in arguments:
        assert_allclose(
            found["forecast"],
            ep.walk_forward(RETURNS, RETURNS["a"], horizon=5, target=target).forecast,
        )


@pytest.mark.parametrize(
    "arguments",
    [
        ("rolling", "--window", 50),
        ("rolling", "--window", 50, "--target", "a"),
        ("forecast", "--target", ODD, "--columns", "a,b"),
        ("forecast", "--target", ODD, "--target", "b", "-k", "bic"),
    ],
)
def test_tables_and_pages_keep_labels_as_text(file, arguments):
    result = run(arguments[0], file, *arguments[1:], "-o", page := file.with_suffix(".html"))
    html = page.read_text("utf-8")
    assert ODD in result.stdout and "&lt;b&gt;" in html and "<b>" not in html and "<img" in html
    assert max(map(len, result.stdout.split("\n\n", 1)[1].splitlines())) <= 80
    assert not re.search(r"\bnan\b", result.stdout)


def test_pages_of_undated_and_lean_results(tmp_path):
    X = market(60, 40)
    for keep, text in (True, "grey where"), (False, "left out"):
        ep.write_report(ep.rolling_pca(X, 1, window=60, keep_loadings=keep), tmp_path / "a.html")
        assert text in (tmp_path / "a.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("rolling",), "needs 252 rows"),
        (("rolling", "--window", "1y"), "not a count"),
        (("forecast", "--target", "z"), "no column"),
        (("forecast", "--target", "a", "--first-origin", "2030"), "after the last row"),
        (("forecast", "--target", "a", "--first-origin", "soon"), "must be a row's label"),
    ],
)
def test_bad_input_gives_one_message(file, arguments, message):
    result = run(arguments[0], file, *arguments[1:])
    assert result.exit_code and message in result.stderr and not result.stdout


def test_fred_md_keeps_2020_and_does_not_look_ahead(data):
    command = "forecast", data / "fred-md/2025-06.csv", "--target", "UNRATE", "--horizon", 3
    command += "--lags", 2, "--first-origin", "2018-01"
    early, late = (values(*command, "--end", end) for end in ("2019-12", "2021-12"))
    assert_allclose(late["forecast"][:24], early["forecast"], rtol=0, atol=1e-9)
    assert late["actual"][24] > 11  # from January to April 2020
    assert any("interquartile" in sentence for sentence in late["findings"])
