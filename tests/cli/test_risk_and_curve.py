import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from oracles import Draws, svd_pca

import eigenpanel as ep
from eigenpanel.cli.main import main

NAMES = ["<script>", "$x_{$", "[red]c", "7203", "6758"]
DAYS = pd.bdate_range("2020", periods=300, name="date")
PRICES = pd.DataFrame(100 * np.exp(0.01 * Draws(0).F(300, 5, 1, 0.5).cumsum(axis=0)), DAYS, NAMES)
YIELDS = (PRICES / 25).set_axis(["30Y", "1Y", "2Y", "5Y", "10Y"], axis=1)
RETURNS = PRICES.pct_change()[1:]
MODEL, CURVE = ep.FactorRiskModel().fit(RETURNS), ep.curve_pca(YIELDS)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PRICES.to_csv("prices.csv")
    YIELDS.to_csv("yields.csv")

    def invoke(line, holdings=""):
        Path("w.csv").write_text(holdings, "utf-8")
        return CliRunner().invoke(main, line.split(), catch_exceptions=False)

    return invoke


@pytest.mark.parametrize(
    "text",
    [
        "asset,weight\n6758,0.7\n7203,0.3\n",
        "6758,[red]c,7203\n0.7,0,0.3\n",
        "asset,weight\n6758,70%\n7203,30%\n",
    ],
)
def test_risk_as_json(run, text):
    found = json.loads(run("risk prices.csv --weights w.csv --backtest --json", text).stdout)
    assert_allclose(found["exposures"], MODEL.exposures_)
    assert_allclose(found["portfolio"]["volatility"], MODEL.risk([0, 0, 0, 0.3, 0.7]))
    assert_allclose(found["backtests"][0]["returns"], ep.backtest_risk(RETURNS).returns)


@pytest.mark.parametrize("code", ["0005", "5"])
def test_weights_mix_codes_and_tickers(run, code):
    PRICES.set_axis(["AAPL", "B", "0005", "7203", "6758"], axis=1).to_csv("prices.csv")
    text = f"asset,weight\n7203,0.1\n6758,0.2\nAAPL,0.3\n{code},0.4\n"
    found = json.loads(run("risk prices.csv --weights w.csv --json", text).stdout)
    assert_allclose(found["portfolio"]["volatility"], MODEL.risk([0.3, 0, 0.4, 0.1, 0.2]))


def test_risk_tables_and_page_keep_labels_as_text(run):
    line = "risk prices.csv --benchmark w.csv --hedge 7203 --backtest -o r.html"
    result = run(line, "asset,weight\n[red]c,1\n")
    page = Path("r.html").read_text("utf-8")
    for words in "Tracking error by asset", "[red]c", "LedoitWolf", "Weight to add", "daily":
        assert words in result.stdout and words in page
    assert "<script" not in page
    assert max(len(row) for row in result.stdout.split("\n\n", 1)[1].splitlines()) <= 80


def test_curve_receives_levels(run):
    line = "curve yields.csv --fly 2s5s10s --dv01 w.csv"
    found = json.loads(run(f"{line} --json", book := "tenor,dv01\n2,-500\n10,300\n").stdout)
    assert_allclose(found["pca"]["components"], CURVE.pca.components_, atol=1e-9)
    assert_allclose(list(found["hedge_weights"].values()), CURVE.hedge_weights([2, 5, 10]))
    assert_allclose(found["risk"]["volatility"], CURVE.risk({2: -500, 10: 300}).volatility)
    assert "Risk of the book" in run(f"{line} -o c.html", book).stdout
    assert "Chart: Rich and cheap" in Path("c.html").read_text("utf-8")


def test_curve_hedges_a_book(run):
    line, book = "curve yields.csv --dv01 w.csv --hedge 1Y,5,30-year", "tenor,dv01\n2,-50\n10,30\n"
    found, changes = json.loads(run(f"{line} --json", book).stdout), 100 * YIELDS.diff()[1:]
    position = pd.Series({"2Y": -50, "10Y": 30} | found["hedge"])[YIELDS.columns]
    assert_allclose(svd_pca(changes)[1][:3] @ position, 0, atol=1e-7)
    assert_allclose(found["hedged_volatility"], (changes @ position).std())
    assert (
        f"{found['hedged_volatility']:.6g}"
        in run(line.replace("1Y,5,30-year", "1s5s30s"), book).stdout
    )


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        ("risk prices.csv --weights w.csv", "asset,weight\nTSLA,1\n", "does not know 'TSLA'"),
        (
            "risk prices.csv --weights w.csv",
            "asset,weight\n<script>,1\n[red]c,\n",
            "needs a number",
        ),
        ("risk prices.csv --weights w.csv", "asset,weight\n7203,.5\n6758,50%\n", "Only some"),
        ("risk prices.csv --weights prices.csv", "", "one column of numbers"),
        ("risk prices.csv --transform none", "", "look like prices"),
        ("curve yields.csv --units bp", "", "--units"),
        ("curve yields.csv --transform diff", "", "takes levels"),
        ("curve yields.csv --hedge 2Y", "", "needs the book"),
        ("curve prices.csv", "", "Cannot read a maturity"),
    ],
)
def test_bad_input(run, line, text, message):
    result = run(f"{line} -o page.html", text)
    assert result.exit_code == 1 and message in result.stderr
    assert not result.stdout and not Path("page.html").exists()


def test_every_result_has_a_page(tmp_path):
    for result in (
        MODEL,
        ep.FactorRiskModel(0).fit(RETURNS),
        MODEL.attribution(np.zeros(5)),
        ep.backtest_risk(RETURNS),
        ep.curve_pca(YIELDS.iloc[:, :2]),
        CURVE.risk({2: 1}),
    ):
        ep.write_report(result, tmp_path / "page.html")
        assert "<table>" in (tmp_path / "page.html").read_text("utf-8")
        assert result.findings()[0] in result.summary()


def test_figures_draw_the_results_numbers():
    axes, parts = Figure().subplots(2), MODEL.attribution(np.ones(5))
    heights = [bar.get_height() for bar in ep.plot.contributions(parts, axes[0]).patches]
    assert_allclose(heights, parts.by_factor()["share"])
    line = ep.plot.curve_shapes(CURVE, axes[1]).lines[1]
    assert_allclose(line.get_xydata(), np.c_[CURVE.tenors, CURVE.shock("slope")])
