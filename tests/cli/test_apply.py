"""`--save`, then `apply`, against the same steps done by hand. The files are simulated."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from oracles import Draws

import eigenpanel as ep
from eigenpanel.cli import routes
from eigenpanel.cli.main import main
from eigenpanel.io import cuts

DAYS = pd.bdate_range("2020-01-01", periods=300, name="date")
WALKS = 0.01 * Draws(0).F(300, 6, 2, 0.5).cumsum(axis=0)
PRICES = pd.DataFrame(100 * np.exp(WALKS), DAYS, ["a", "b,c", "d", "e", "f", "g"])
OLD, NEW = PRICES[:250], PRICES[250:]
RETURNS = NEW.pct_change()[1:]


@pytest.fixture(autouse=True)
def files(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    OLD.to_csv("old.csv")
    other = NEW.iloc[::-1, ::-1].rename(columns=str.upper).assign(extra=-1.0)
    other.to_csv("new.csv", sep=";", decimal=",")


def run(*arguments, code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def applied(*arguments, model="model.zip"):
    text = run("apply", model, *arguments).stdout
    return pd.read_csv(io.StringIO(text), index_col=0, parse_dates=True)


def test_scores_of_a_file_with_another_layout():
    run("pca", "old.csv", "-k", 2, "--save", "model.zip")
    old = OLD.pct_change()[1:]
    V = np.linalg.svd(old - old.mean())[2][:2]
    V *= np.sign(V[[0, 1], np.abs(V).argmax(axis=1)])[:, None]
    found = applied("new.csv")
    assert list(found.columns) == ["PC1", "PC2"] and found.index.equals(RETURNS.index)
    assert_allclose(found, (RETURNS - old.mean()) @ V.T, atol=1e-13)


def test_the_saved_transform_is_not_judged_again():
    run("pca", "old.csv", "-k", 2, "--transform", "log-returns,a=diff", "--save", "model.zip")
    changes = np.log(NEW).assign(a=NEW["a"]).diff()[1:]
    right = ep.load("model.zip").transform(changes)
    assert_allclose(applied("new.csv"), right, atol=1e-12)
    changes.to_csv("ready.csv")
    assert_allclose(applied("ready.csv", "--transform", "none"), right, atol=1e-12)


def test_codes_are_kept_for_a_file_that_has_lost_them():
    lines = OLD.iloc[:, 2:].to_csv().splitlines()
    Path("coded.csv").write_text("\n".join([lines[0], "Transform:,5,2,1,6", *lines[1:]]))
    run("pca", "coded.csv", "-k", 2, "--save", "model.zip")
    logs = np.log(NEW)
    changes = pd.concat([logs.d.diff(), NEW.e.diff(), NEW.f, logs.g.diff().diff()], axis=1)
    found = applied("new.csv", "--start", "2021")
    assert_allclose(found, ep.load("model.zip").transform(changes.loc["2021":]), atol=1e-9)


def test_reading_options_are_kept():
    OLD.to_csv("old.csv", date_format="%d/%m/%Y", encoding="utf-16")
    NEW.loc["2021-02-01":"2021-02-05"].to_csv("new.csv", date_format="%d/%m/%Y", encoding="utf-16")
    run("pca", "old.csv", "--day-first", "--encoding", "utf-16", "--save", "model.zip")
    assert list(applied("new.csv").index.day) == [2, 3, 4, 5]
    NEW.to_csv("new.csv")
    assert len(applied("new.csv", "--encoding", "utf-8")) == len(RETURNS)


def test_a_lagged_regression_predicts_beyond_the_file_and_needs_no_target():
    options = "--target", "a", "--lag", 1, "-k", "all", "--transform", "returns"
    run("regress", "old.csv", *options, "--save", "model.zip")
    old = OLD.pct_change()[1:].to_numpy()
    slopes = np.linalg.lstsq(np.c_[np.ones(len(old) - 1), old[:-1, 1:]], old[1:, 0])[0]
    NEW.drop(columns="a").to_csv("new.csv")
    found = applied("new.csv")
    assert found.index[-1] == DAYS[-1]
    assert_allclose(found["a[t+1]"], slopes[0] + RETURNS.iloc[:, 1:] @ slopes[1:], atol=1e-13)


def test_factor_returns():
    run("risk", "old.csv", "-k", 2, "--save", "model.zip")
    right = RETURNS @ ep.load("model.zip").eigenportfolios()
    assert_allclose(applied("new.csv"), right, atol=1e-13)


@pytest.mark.parametrize("saved_by", ["command", "python"])
def test_a_curve_scores_changes_in_basis_points(saved_by):
    yields = pd.DataFrame(3 + 3 * WALKS[:, :4], DAYS, ["10Y", "2Y", "5Y", "30Y"])
    yields.to_csv("yields.csv")
    if saved_by == "command":
        run("curve", "yields.csv", "--save", "model.zip")
    else:
        ep.save(ep.curve_pca(yields), "model.zip")
    found = applied("yields.csv")
    assert list(found.columns) == ["level", "slope", "curvature"]
    assert_allclose(found, ep.curve_pca(yields).scores(), atol=1e-9)


def test_a_model_from_python_takes_the_transform_from_the_options():
    numbered = RETURNS.set_axis(range(10, 16), axis=1)
    ep.save(pca := ep.PCA(2).fit(numbered), "model.zip")
    NEW.set_axis(range(10, 16), axis=1).iloc[:, ::-1].to_parquet("new.parquet")
    found = applied("new.parquet", "--transform", "returns")
    assert_allclose(found, pca.transform(numbered), atol=1e-13)


def test_gaps_are_filled_and_stated():
    run("pca", "old.csv", "-k", 2, "--save", "model.zip")
    (holed := NEW.copy()).iloc[9, 2] = np.nan
    holed.to_csv("new.csv")
    found = json.loads(run("apply", "model.zip", "new.csv", "--json").stdout)
    assert "Filled 2 gaps from the other values of the row." in found["notes"]
    right = ep.load("model.zip").transform(holed.pct_change(fill_method=None)[1:])
    assert_allclose(found["scores"], right, atol=1e-13)


def test_screened_cells_are_stated():
    run("pca", "old.csv", "-k", 2, "--screen", 10, "--save", "model.zip")
    (ticked := NEW.copy()).iloc[9, 2] *= 3
    ticked.to_csv("new.csv")
    notes = json.loads(run("apply", "model.zip", "new.csv", "--json").stdout)["notes"]
    assert "Took 2 values beyond the saved screen as missing." in notes
    assert "Filled 2 gaps from the other values of the row." in notes


def test_a_streamed_file_gives_the_same_and_a_late_fault_prints_nothing(monkeypatch):
    run("pca", "old.csv", "-k", 2, "--save", "model.zip")
    whole = applied("old.csv")
    monkeypatch.setattr(cuts, "PIECE_BYTES", 3000)
    monkeypatch.setattr(routes, "_COPIES", 1e12)
    assert "in chunks" in run("apply", "model.zip", "old.csv", "--scores", "s.parquet").stderr
    assert_allclose(pd.read_parquet("s.parquet"), whole, atol=1e-13)
    (bad := OLD.copy()).iloc[-1, 0] = -1
    bad.to_csv("old.csv")
    assert run("apply", "model.zip", "old.csv", code=1).stdout == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model.zip", "few.csv"], "no column of numbers named 'g'"),
        (["old.csv", "model.zip"], "not a saved model"),
        (["model.zip", "new.csv", "--columns", "a"], "names its series"),
        (["model.zip", "new.csv", "--scores", "new.csv"], "input"),
    ],
)
def test_refusals(arguments, message):
    run("pca", "old.csv", "--save", "model.zip")
    NEW.drop(columns="g").to_csv("few.csv")
    assert message in run("apply", *arguments, code=1).stderr
