"""The example scripts, and the commands in the manual. Its Python examples are doctests."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from oracles import Draws

from eigenpanel.cli.main import main

ROOT = Path(__file__).parent.parent
TEXTS = [
    page.read_text("utf-8") for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
]
TEXTS += [command.epilog or "" for command in (main, *main.commands.values())]
NAMES = "|".join(main.commands)
COMMANDS = sorted(
    {
        line
        for text in TEXTS
        for line in re.findall(rf"(?m)(?:^ *|`)eigenpanel ((?:{NAMES}) [a-z-][^`\n]*)", text)
    }
)


@pytest.fixture
def output_of(monkeypatch, capsys):
    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        with np.printoptions():
            runpy.run_path(str(ROOT / "examples" / script), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_textbook_example(output_of):
    assert "8.27438889 1.04159637 0.08061863" in output_of("textbook_pca.py")


def test_regression_example_simulates_without_files(output_of):
    output = output_of("pca_as_regression.py")
    assert "simulated" in output and "returns the loadings" in output


def test_regression_example_on_real_prices(output_of, data):
    files = [data / f"etf/{ticker}.csv" for ticker in ("IEF", "TLT", "SPY", "QQQ")]
    for arguments in files, [data / "etf"]:
        output = output_of("pca_as_regression.py", *arguments)
        assert re.search(r"ones( +-1\.143787){3}", output)
        assert re.search(
            r"components: -?0\.000138 -?0\.001055 -?0\.005737 -?0\.001542 -?1\.143878", output
        )


def test_risk_example_hands_the_model_to_skfolio(output_of):
    output = output_of("portfolio_risk.py")
    assert "simulated" in output and "skfolio finds the model's own" in output


def test_butterfly_example_simulates_without_a_file(output_of):
    assert "simulated" in output_of("butterfly.py")


def test_butterfly_example_on_the_treasury_curve(output_of, data):
    output = output_of("butterfly.py", data / "yields/treasury-par-1990-2024.csv")
    assert re.search(r"has [1-9]\d% less risk from level and slope", output)


@pytest.mark.parametrize("command", COMMANDS)
def test_documented_commands_run_on_simulated_files(command, tmp_path, monkeypatch):
    days = pd.bdate_range("2006-01-02", periods=600, name="date")
    levels = np.exp(0.01 * Draws(0).F(600, 5, 2, 0.3).cumsum(axis=0))
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(4 * levels, days, ["1 Yr", "2 Yr", "5 Yr", "10 Yr", "30 Yr"]).to_csv("yields.csv")
    prices = pd.DataFrame(100 * levels, days, ["SPY", "QQQ", "IEF", "TLT", "GLD"])
    prices.to_csv("prices.csv")
    prices.to_parquet("prices.parquet")
    prices.to_csv("ticks.csv")
    Path("prices").mkdir()
    for year, rows in prices.groupby(days.year):
        rows.to_csv(f"prices/{year}.csv")
    months = pd.date_range("1990", periods=360, freq="MS", name="sasdate")
    macro = pd.DataFrame(np.exp(0.01 * Draws(1).F(360, 12, 2, 0.5).cumsum(axis=0)), months)
    header, rows = macro.rename(columns={0: "INDPRO"}).to_csv().split("\n", 1)
    Path("fred-md.csv").write_text(f"{header}\nTransform:{',5' * 12}\n{rows}", "utf-8")
    Path("weights.csv").write_text("asset,weight\nQQQ,0.6\nTLT,0.3\nGLD,0.1\n", "utf-8")
    Path("dv01.csv").write_text("tenor,dv01\n2Y,-500\n10Y,1200\n", "utf-8")
    for line in *["pca prices.csv --save model.zip"] * command.startswith("apply"), command:
        result = CliRunner().invoke(main, shlex.split(line, comments=True), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        assert len(result.stdout) > 200
