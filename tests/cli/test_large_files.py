"""Streaming, in pieces of a few rows, against reading the same files whole."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import dask.array
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import LocalCluster
from numpy.testing import assert_allclose
from oracles import Draws, svd_pca

import eigenpanel as ep
from eigenpanel.cli import cluster, routes, streamed
from eigenpanel.cli.loading import load
from eigenpanel.cli.main import main
from eigenpanel.core import memory
from eigenpanel.data import kinds
from eigenpanel.io import cuts

CHUNKS = "Read it in chunks, without holding all the rows."
DAYS = pd.bdate_range("2020-01-01", periods=240, name="date")
PRICES = pd.DataFrame(100 * np.exp(0.01 * Draws(0).F(240, 12, 2, 0.5).cumsum(axis=0)), DAYS)
PRICES = PRICES.set_axis(list("abcdefghijkl"), axis=1).round(4)
ROUGH = PRICES.drop(DAYS[100:130])  # a long gap, then holidays and stray dates
ROUGH.iloc[[0, 40, 41, *range(140, 175)]] = np.nan
ROUGH.iloc[[20, 60, 61, 79, 180], 1:] = np.nan
HOLED = PRICES.mask(np.random.default_rng(0).random(PRICES.shape) < 0.01)
SOURCE = dict.fromkeys(["columns", "field", "table", "day_first", "decimal", "exclude", "end"])


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cuts, "PIECE_BYTES", 3000)
    monkeypatch.setattr(cuts, "_SPOTS", 8)
    monkeypatch.setattr(cuts, "_SPOT_BYTES", 200)
    for module in kinds, streamed:
        monkeypatch.setattr(module, "JUDGED_ROWS", 60)


def run(*arguments, fits=True):
    with pytest.MonkeyPatch.context() as patch:
        if not fits:
            patch.setattr(routes, "_COPIES", 1e12)
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def answer(*arguments, **options):
    result = run(*arguments, "--json", **options)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def assert_same(*arguments, extra=(), notes=True):
    whole, found = answer(*arguments), answer(*arguments, *extra, fits=False)
    found["notes"].remove(CHUNKS)
    assert found.keys() == whole.keys()
    assert not notes or sorted(found["notes"]) == sorted(whole["notes"])
    for key in whole.keys() - {"notes", "findings", "pca"}:
        if any(isinstance(x, float) for x in np.ravel(np.array(whole[key], object))):
            ours, theirs = (np.array(x[key], float) for x in (found, whole))
            assert_allclose(ours, theirs, rtol=1e-7, atol=1e-11, err_msg=key)
        else:
            assert found[key] == whole[key], key


def text(content):
    with open("x.csv", "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        file.write(content)
    return "x.csv"


def edited(frame, line, content):
    lines = frame.to_csv().splitlines()
    lines[line - 1] = content(lines[line - 1])
    return "\n".join(lines)


FILES = {
    "plain": PRICES.to_csv(),
    "newest first, with holidays, strays and a long gap": ROUGH[::-1].to_csv(),
    "undated": PRICES.to_csv(index=False),
    "labelled": PRICES.set_axis([f"firm {i}" for i in range(240)]).to_csv(),
    "European": PRICES.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y"),
    "hours, in which no piece shows the order": PRICES.set_axis(
        pd.date_range("2020-01-05", periods=240, freq="h", name="date")
    ).to_csv(date_format="%d/%m/%Y %H:%M"),
    "digits": PRICES.to_csv(date_format="%Y%m%d"),
    "titles and a footer": "\ufeffPrices\r\n\r\n"
    + PRICES.assign(note="fine").to_csv(lineterminator="\r\n")
    + "\r\nSource: none",
    "declared sentinels": "Missing: -99.99\n" + ROUGH.to_csv(na_rep="-99.99"),
}


@pytest.mark.parametrize("name", FILES)
def test_text_streams_as_it_reads_whole(name):
    assert_same("pca", text(FILES[name]))


@pytest.mark.parametrize(
    "options",
    [
        "pca --start 2020-02-10 --end 2020-05 --columns c,d,b -k 2",
        "pca --exclude a --transform log-returns --transform b=diff --scale --half-life 50",
        "pca --transform none --no-center -k 3 --rotation varimax",
        "count --transform none",
        "regress --target a --transform returns --lag 2 --errors classical",
        "regress --target a -k all",
    ],
)
def test_options(options):
    assert_same(
        *options.split(),
        text(ROUGH.to_csv()),
        notes="lag" not in options and "exclude" not in options,
    )


def test_codes_reach_back_before_the_start():
    names, rows = PRICES.to_csv().split("\n", 1)
    file = text(f"{names}\nTransform:,1,2,3,4,5,6,7,5,5,5,5,5\n{rows}")
    assert_same("pca", file, "--screen", 0, "--start", "2020-03")
    assert "Screening" in run("pca", file, fits=False).stderr


@pytest.mark.parametrize("command", ["pca", "regress --target a --errors none --transform diff"])
def test_rows_with_gaps_are_dropped_before_folds_are_cut(command):
    assert_same(*command.split(), text(HOLED.to_csv()), "--missing", "drop", notes=False)


@pytest.mark.parametrize("frame", [ROUGH, PRICES[::-1], PRICES.reset_index(drop=True)])
@pytest.mark.parametrize("group", [7, 100])
def test_parquet(frame, group):
    frame.to_parquet("x.parquet", row_group_size=group)
    assert_same("pca", "x.parquet")


@pytest.mark.parametrize("dated", [True, False])
def test_folders(tmp_path, dated):
    (folder := tmp_path / "parts").mkdir()
    (folder / "_SUCCESS.csv").write_text("no table")
    for name, rows in zip(
        ("2.csv", "10.parquet", "11.csv"), np.split(DAYS, [90, 170]), strict=True
    ):
        part = PRICES.loc[rows] if name == "2.csv" else PRICES.loc[rows].iloc[:, ::-1]
        (part.to_csv if "csv" in name else part.to_parquet)(folder / name, index=dated)
    assert_allclose(ep.read_table(folder), PRICES)
    assert_same("pca", folder, "--transform", "diff", "--columns", "b,a,c", notes=False)
    assert "elsewhere" in run("pca", folder, "--scores", folder / "scores.csv").stderr


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_folder_may_have_parts_with_no_rows(suffix):
    Path("parts").mkdir()
    for i, part in enumerate([PRICES[:0], PRICES[:1], PRICES[:0], PRICES[1:]]):
        getattr(part, f"to_{suffix}")(f"parts/{i}.{suffix}")
    assert_allclose(ep.read_table("parts"), PRICES)
    assert_same("pca", "parts", notes=False)


def test_a_header_alone_is_refused():
    with pytest.raises(ep.InputError, match="no rows"):
        streamed.open_table(files=[text(PRICES[:0].to_csv())], encoding="utf-8", **SOURCE)


REFUSED = {
    "line feed": PRICES.to_csv(lineterminator="\r"),
    "--missing drop": HOLED.to_csv(),
    "out of order": PRICES.iloc[np.r_[0:100, 200:240, 100:200]].to_csv(),
    "'Missing: -999'": edited(PRICES.diff()[1:], 150, lambda s: s.rsplit(",", 1)[0] + ",-999"),
    "one row for each date": PRICES.rename_axis(columns="ticker").stack().rename("x").to_csv(),
    "between its rows": edited(PRICES, 150, lambda line: f"A remark\n{line}"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_stream_is_read_whole_or_refused(cause, monkeypatch):
    whole = answer("pca", file := text(REFUSED[cause]), "-k", 1)
    refusal = run("pca", file, fits=False)
    assert refusal.exit_code == 1 and cause in refusal.stderr and "GB" in refusal.stderr
    monkeypatch.setattr(routes, "_MANY_CELLS", 0)
    monkeypatch.setattr(routes, "_TALL", 0)
    assert answer("pca", file, "-k", 1) == whole


def test_a_large_clean_file_streams_unless_its_rows_are_wanted(monkeypatch):
    monkeypatch.setattr(routes, "_MANY_CELLS", 0)
    monkeypatch.setattr(routes, "_TALL", 0)
    file = text(PRICES.to_csv())
    assert CHUNKS in answer("pca", file)["notes"]
    assert CHUNKS not in answer("count", file, "--permute")["notes"]
    assert answer("regress", file, "--target", "a", "-k", 1)["method"] == "bootstrap"
    assert "left out" in run("regress", file, "--target", "a", "-k", 1, fits=False).stderr


@pytest.mark.parametrize("line", [2, 150, 241])
@pytest.mark.parametrize(
    "damage", [lambda s: s + "x", lambda s: s[:40], lambda s: "2020-13-45" + s[10:]]
)
def test_errors_name_the_line_of_the_file(line, damage):
    file = text(edited(PRICES[::-1], line, damage))
    expected = run("pca", file).stderr.removeprefix("Error: ")
    assert f"Line {line}" in expected and expected in run("pca", file, fits=False).stderr


@pytest.mark.parametrize("scores", ["out.csv", "out.parquet"])
def test_scores(scores):
    file = text(PRICES.to_csv())
    returns = ep.prepare(PRICES, "returns")
    X, y = returns.drop(columns="a"), returns["a"]
    for fits in True, False:
        run("pca", file, "-k", 2, "--scores", scores, fits=fits)
        found = ep.read_table(scores)
        assert_allclose(found, ep.PCA(2).fit_transform(returns), atol=1e-12)
        assert (found.index == returns.index).all()
        options = "--target a -k 2 --transform returns --errors none --scores"
        run("regress", file, *options.split(), scores, fits=fits)
        assert_allclose(ep.read_table(scores)["fitted"], ep.PCR(2).fit(X, y).predict(X))


def test_scores_replace_no_input_and_leave_no_part(tmp_path):
    file = text(edited(PRICES, 200, lambda line: line + "x"))
    assert "is the input file" in run("pca", file, "--scores", file).stderr
    assert ".parquet" in run("pca", file, "--scores", "out.txt").stderr
    assert run("pca", file, "--scores", "out.csv", fits=False).exit_code == 1
    assert [path.name for path in tmp_path.iterdir()] == [file]


def test_the_page_of_a_stream_has_its_notes(tmp_path):
    run("pca", text(PRICES.to_csv()), "-k", 1, "-o", "page.html", fits=False)
    assert CHUNKS in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("size", [100, 700])
def test_prepared_chunks_even_of_one_row(monkeypatch, size):
    monkeypatch.setattr(cuts, "PIECE_BYTES", size)
    monkeypatch.setattr(memory, "fits", lambda cells: False)
    files = [text(ROUGH[:110].to_csv())]
    source = SOURCE | {"files": files, "encoding": "utf-8", "start": None, "transform": ["diff"]}
    chunks, whole = list(routes.prepared_chunks(**source)), load(**source).frame
    pd.testing.assert_frame_equal(pd.concat(chunks), whole, check_freq=False)
    assert {*chunks[-1].attrs["notes"]} == {*whole.attrs["notes"], CHUNKS}


def test_the_command_puts_off_imports_that_it_may_still_need():
    script = """
import sys
from eigenpanel.cli.deferred import defer
defer("scipy.stats")
import eigenpanel.cli.output, scipy.stats
assert "sklearn.covariance" not in sys.modules
from scipy.stats.mstats import gmean
assert scipy.stats.norm.cdf(0) == 0.5
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_select_components_takes_chunks_and_dask():
    returns = PRICES.diff()[1:]
    chunks, right = [returns[:100], returns[100:]], ep.select_components(returns).by_rule
    for X in chunks, iter(chunks), dask.array.from_array(returns.to_numpy(), (50, 5)):
        assert ep.select_components(X).by_rule == right
    with pytest.raises(ep.InputError, match="all the rows at once"):
        ep.select_components(chunks, cv=True)


@pytest.fixture(scope="module")
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as local:
        yield local.scheduler_address


def test_on_a_cluster(scheduler):
    file, extra = text(ROUGH[::-1].to_csv()), ("--scheduler", scheduler)
    assert_same("pca", file, "--half-life", 80, "--start", "2020-02", extra=extra)
    assert_same("count", file, extra=extra)
    regress = "regress --target a --lag 3 --transform returns --errors classical"
    assert_same(*regress.split(), file, extra=extra, notes=False)
    damaged = text(edited(PRICES, 120, lambda line: line + "x"))
    assert "Line 120" in run("pca", damaged, *extra).stderr


@pytest.mark.parametrize("name", ["x.csv", "x.parquet"])
def test_hard_case_1_large_offsets(name, scheduler, monkeypatch):
    monkeypatch.setattr(cuts, "PIECE_BYTES", 40_000)
    draws, path = Draws(1), Path(name)
    for data in (
        (100 + 0.01 * draws.F(2000, 8, 2, 0.3)).astype("float32"),
        1e8 + draws.F(2000, 8, 2, 0.3),
    ):
        frame = pd.DataFrame(data, columns=list("abcdefgh"))
        write = frame.astype(float).to_csv if name == "x.csv" else frame.to_parquet
        write(path, index=False)
        for extra in (), ("--scheduler", scheduler):
            found = answer("pca", path, "-k", "all", "--transform", "none", *extra, fits=False)
            assert CHUNKS in found["notes"]
            assert_allclose(found["explained_variance"], svd_pca(data)[0], rtol=1e-8)


def test_without_a_cluster(monkeypatch):
    monkeypatch.setattr(cluster, "_WAIT_SECONDS", 0.2)
    with socket.socket() as own:  # bound, so that nothing else is there, but not listening
        own.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        arguments = "pca", text(PRICES.to_csv()), "--scheduler", address
        assert "No Dask scheduler answers" in run(*arguments).stderr
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "eigenpanel[dask]" in run(*arguments).stderr
