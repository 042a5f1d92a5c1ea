import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from oracles import Draws, svd_pca, svd_pcr

import eigenpanel as ep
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


@pytest.mark.parametrize(
    ("name", "said", "counts"),
    [
        ("fred-md/2025-06.csv", "standardised and screened", (2, 9)),
        ("fred-md/fred-qd-2020-04.csv", "codes of 248 series", (2, 9)),
        ("yields/treasury-par-1990-2022.csv", "Took differences", (2, 4)),
        ("yields/frb-h15.csv", "Took differences", (2, 4)),
        ("french/49_Industry_Portfolios.csv", "stay as read", (1, 5)),
        ("stocks/us20.csv", "simple returns", (1, 4)),
        ("stocks/sp500-members-2013-2018.csv.gz", "(2017-04-14 and 2017-11-08)", (5, 25)),
    ],
)
def test_real_files_need_no_options(data, name, said, counts):
    result = run("pca", data / name, "--json")
    fit = json.loads(result.stdout)
    assert said in result.stderr and "Warning" not in result.stderr
    assert counts[0] <= fit["n_components"] <= counts[1]
    assert 0.15 < fit["explained_variance_ratio"][0] < 0.8 and fit["n_filled"] > 0


def test_codes_reach_back_before_the_start(data):
    options = "--start", "1960-03", "--end", "2014-12", "-k", "icp2", "--json"
    fit = json.loads(run("pca", data / "fred-md/2015-05.csv", *options).stdout)
    assert (fit["n_samples"], fit["n_components"], fit["n_filled"]) == (658, 8, 928)


def test_the_defaults_take_returns_and_count(file):
    fit = json.loads(run("pca", file, "--json").stdout)
    assert_allclose(fit["explained_variance"], ep.PCA("auto").fit(RETURNS).explained_variance_)
    mixed = json.loads(
        run("pca", file, "--transform", "A=diff", "--exclude", "b", "-k", 3, "--json").stdout
    )
    expected = RETURNS.assign(a=PRICES["a"].diff()).drop(columns="b")
    assert_allclose(mixed["explained_variance"], svd_pca(expected)[0])


def test_noise_is_still_shown(tmp_path):
    pd.DataFrame(Draws(1).N((100, 8))).add_prefix("s").to_csv(tmp_path / "noise.csv")
    result = run("pca", tmp_path / "noise.csv", "-o", tmp_path / "noise.html")
    assert "No factor stands clear" in result.stdout and "PC1 (noise)" in result.stdout
    assert "PC1 (noise)" in (tmp_path / "noise.html").read_text(encoding="utf-8")


def test_count(file):
    found = json.loads(run("count", file, "--cv", "--json").stdout)
    assert found["by_rule"] == ep.select_components(RETURNS, cv=True).by_rule
    text = run("count", file, "-o", file.with_suffix(".html")).stdout
    assert "Kaiser" in text and "at its cap" in text
    assert "Chart: The rules" in file.with_suffix(".html").read_text(encoding="utf-8")


def test_inspect_reads_standard_input():
    text = "Title\ndate;a;b\n14.01.2024;1,5;\n13.01.2024;2,5;7\n"
    found = json.loads(CliRunner().invoke(main, ["inspect", "-", "--json"], input=text).stdout)
    assert (found["rows"], found["first"], found["missing"]) == (2, "2024-01-13", [0, 1])
    assert "Skipped 1 line" in CliRunner().invoke(main, ["inspect", "-"], input=text).stdout


def test_regress_with_a_lag_beside_least_squares(file):
    command = "regress", file, "--target", "a", "--transform", "returns", "--lag", 2, "-k", 1
    fit = json.loads(run(*command, "--errors", "hc1", "--json").stdout)
    X, y = RETURNS.drop(columns="a")[:-2].to_numpy(), RETURNS["a"][2:].to_numpy()
    assert_allclose(fit["params"], np.hstack(svd_pcr(X, y, 1, scale=True)))
    assert_allclose(fit["least_squares"], np.hstack(svd_pcr(X, y, 3)))
    text = run(*command[:-4], "-o", file.with_suffix(".html")).stdout
    assert "Held-out root mean squared error" in text and "trained on the past" in text
