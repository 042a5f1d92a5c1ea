import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from oracles import Draws, svd_pca, svd_pcr

from eigenpanel.cli.main import main

PRICES = pd.DataFrame(
    100 * np.exp(0.01 * Draws(0).F(300, 4, 2, 0.5).cumsum(axis=0)),
    pd.bdate_range("2020-01-01", periods=300, name="date"),
    ["a", "b", "[red]c :smile:", "d, Inc."],
)
RETURNS = (PRICES / PRICES.shift() - 1)[1:]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def file(tmp_path):
    PRICES[::-1].to_csv(tmp_path / "prices.csv")
    return tmp_path / "prices.csv"


def test_treasury_curve(data, tmp_path):
    result = run(
        *("pca", data / "yields/treasury-par-1990-2024.csv", "--start", "2007-01-02"),
        *("--columns", "1 Yr,2 Yr,3 Yr,5 Yr,7 Yr,10 Yr,20 Yr,30 Yr", "--transform", "diff"),
        *("-k", 3, "-o", tmp_path / "curve.html"),
    )
    page = (tmp_path / "curve.html").read_text(encoding="utf-8")
    for share in "84.3%", "11.1%", "2.5%":
        assert share in result.stdout and share in page
    assert "2010-10-11" in result.stderr and "2010-10-11" in page


def test_demo(tmp_path):
    result = run("demo", "-o", tmp_path / "demo.html")
    assert "simulated" in result.stdout and "True factor" in result.stdout
    assert "simulated" in (tmp_path / "demo.html").read_text(encoding="utf-8")
    assert json.loads(run("demo", "--json").stdout)["n_components"] == 3


def test_pca_as_json_from_csv_and_parquet(file):
    PRICES.to_parquet(file.with_suffix(".parquet"))
    values, vectors = svd_pca(RETURNS, scale=True)
    for path in file, file.with_suffix(".parquet"):
        fit = json.loads(
            run("pca", path, "--transform", "Returns", "--scale", "-k", 2, "--json").stdout
        )
        assert fit["feature_names_in"] == list(PRICES.columns)
        assert_allclose(fit["explained_variance"], values[:2])
        assert_allclose(fit["components"], vectors[:2])


def test_regress_as_json(file):
    options = (
        "--target",
        "A",
        "--columns",
        'b,"d, Inc."',
        "--end",
        "2020-06",
        "--transform",
        "returns",
    )
    fit = json.loads(run("regress", file, *options, "-k", 1, "--json").stdout)
    rows = RETURNS[:"2020-06-30"]
    intercept, slopes = svd_pcr(rows[["b", "d, Inc."]], rows["a"].to_numpy(), 1, scale=True)
    assert_allclose([fit["intercept"], *fit["coef"]], [intercept, *slopes])
    assert fit["pca"]["n_samples"] == len(rows)


def test_tables_keep_labels_as_text_and_fit_80_columns(tmp_path):
    PRICES.rename(columns={"b": "\x1b]0;b\x07"}).to_csv(tmp_path / "odd.csv")
    for command in ["pca"], ["regress", "--target", "a"]:
        result = run(*command, tmp_path / "odd.csv", "-k", "99.999%")
        assert "[red]c :smile:" in result.stdout
        assert "\x1b" not in result.output
        assert max(map(len, result.stdout.split("\n\n", 1)[1].splitlines())) <= 80


def test_levels_are_pointed_out(file, tmp_path):
    assert "trending levels" in run("regress", file, "--target", "a").stderr
    RETURNS.to_csv(tmp_path / "returns.csv")
    assert "trending levels" not in run("pca", tmp_path / "returns.csv").stderr


def test_gaps_are_refused_or_dropped_after_differencing(tmp_path):
    holed = PRICES.copy()
    holed.iloc[5, 1] = np.nan
    holed.to_csv(tmp_path / "holed.csv")
    command = "pca", tmp_path / "holed.csv", "--transform", "diff", "--json"
    assert (
        "'b' lacks 2 values between 2020-01-08 and 2020-01-09"
        in run(*command, "--missing", "error").stderr
    )
    fit = json.loads(run(*command, "--missing", "drop", "-k", "all").stdout)
    assert_allclose(fit["explained_variance"], svd_pca(holed.diff().dropna())[0])
    assert "Dropped 2 rows with a gap" in " ".join(fit["findings"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-k", 9], "at most 4 components"),
        (["-k", "many"], "not a count"),
        (["--columns", "a,zz"], "no column of numbers named 'zz'"),
        (["--start", "01/02/2020"], "--start must be a date such as"),
        (["--end", "2020-02-30"], "--end must be a date such as"),
        (["--start", "2030"], "The file runs from 2020-01-01"),
        (["--end", "2020-01-01"], "only one row"),
    ],
)
def test_bad_input_gives_one_message_and_no_file(file, options, message):
    result = run("pca", file, *options, "-o", file.with_suffix(".html"))
    assert result.exit_code != 0
    assert message in result.stderr
    assert not result.stdout
    assert list(file.parent.iterdir()) == [file]


def test_a_report_never_replaces_data(file):
    before = file.read_bytes()
    assert "is the input file" in run("pca", file, "-o", file).stderr
    assert "must end in .html" in run("demo", "-o", file).stderr
    assert file.read_bytes() == before


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "eigenpanel", "pca", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--transform" in result.stdout
    assert "click" in result.stderr and "numpy" not in result.stderr
