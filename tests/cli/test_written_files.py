import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from results import YIELDS, X

import eigenpanel as ep
from eigenpanel.cli.destinations import TABLES_BESIDE_SCORES
from eigenpanel.cli.main import main
from eigenpanel.core import memory


def run(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def contents():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.to_csv("returns.csv")
    YIELDS.to_csv("yields.csv")
    Path("dv01.csv").write_text("tenor,dv01\n2Y,-500\n10Y,1200\n", "utf-8")


LINES = {
    "demo": "scores",
    "inspect returns.csv": "series",
    "pca returns.csv": "loading_intervals",
    "count returns.csv": "rules",
    "regress returns.csv --target =1+1": "fit",
    "rolling returns.csv --window 60": "loadings",
    "rolling returns.csv --window 60 --target 金利": "coefficients",
    "forecast returns.csv --target =1+1": "forecasts",
    "risk returns.csv --hedge 金利 --backtest --window 60": "backtest_weights",
    "curve yields.csv --dv01 dv01.csv --hedge 5Y,30Y --fly 2s5s10s": "hedge",
}


@pytest.mark.parametrize(("line", "table"), LINES.items())
def test_each_command_writes_a_page_and_its_tables(line, table):
    words = [*shlex.split(line), "-o", "my page.html", "--export", "out"]
    done, command = run(shlex.join(words)), shlex.join(["eigenpanel", *words])
    assert done.exit_code == 0 and "Wrote my page.html." in done.stderr
    assert not pd.read_csv(f"out/{table}.csv").empty
    assert pd.read_csv("out/notes.csv")["text"].iloc[-1] == command
    page = Path("my page.html").read_text("utf-8")
    assert command.replace("'", "&#39;") in page and "<img" in page and "<script" not in page


def test_a_workbook_and_parquet_files():
    run("pca returns.csv -k 2 --export tables.xlsx")
    run("pca returns.csv -k 2 --export out --export-format parquet")
    sheet = pd.read_excel("tables.xlsx", "loadings", engine="openpyxl")
    for table in sheet, pd.read_parquet("out/loadings.parquet"):
        assert_allclose(table.set_index("series"), ep.PCA(2).fit(X).loadings())


def test_the_export_of_a_stream_says_what_it_lacks(monkeypatch):
    monkeypatch.setattr(memory, "fits", lambda cells: cells < 1000)
    assert run("pca returns.csv -k 2 --export out").exit_code == 0
    assert Path("out/loadings.csv").exists() and not Path("out/scores.csv").exists()
    assert "--scores writes them" in Path("out/notes.csv").read_text("utf-8")


def test_scores_keep_labels_as_text():
    X.set_axis([f"=A{i}" for i in range(len(X))]).rename_axis("@id").to_csv("named.csv")
    assert "Wrote s.csv." in run("pca named.csv -k 1 --scores s.csv").stderr
    scores = pd.read_csv("s.csv")
    assert list(scores) == ["'@id", "PC1"] and scores.iloc[3, 0] == "'=A3"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        *(
            (f"pca returns.csv {option} ./returns.csv", "is the input file")
            for option in ("-o", "--export", "--save", "--scores")
        ),
        ("pca returns.csv --save link.zip", "is the input file"),
        ("pca book.xlsx --export book.xlsx", "is the input file"),
        ("pca parts/loadings.csv --export parts", "is the input file"),
        ("curve yields.csv --dv01 dv01.csv --save dv01.csv", "is the input file"),
        ("pca parts --scores parts/loadings.csv", "is the input file"),
        ("risk parts --save parts/loadings.csv", "is the input file"),
        ("rolling parts --export parts/out", "would be read with its folder"),
        ("pca parts --scores parts/new.csv", "would be read with its folder"),
        ("pca returns.csv --export out --save out", "need different names"),
        ("pca returns.csv --export out.csv", "Name a folder"),
        ("pca returns.csv --export no/out", "there is no folder"),
        ("pca returns.csv --export-format parquet", "needs --export"),
        ("pca returns.csv --save model.csv", "Try model.zip"),
    ],
)
def test_no_output_replaces_or_joins_an_input(line, message):
    Path("parts").mkdir()
    X.to_csv("parts/loadings.csv")
    X.to_excel("book.xlsx")
    Path("link.zip").hardlink_to("returns.csv")
    before, done = contents(), run(line)
    assert done.exit_code == 1 and message in done.stderr and not done.stdout
    assert contents() == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "regress returns.csv --target 金利 --scores scores.csv --export .",
            "would replace scores.csv",
        ),
        (
            "pca returns.csv --scores rules.parquet --export . --export-format parquet",
            "would replace",
        ),
        (
            "pca returns.csv -o a.html --scores s.csv --save ./s.csv",
            "Error: --scores and --save need",
        ),
        ("count returns.csv -o a.html --export a.html", "-o and --export need different names"),
    ],
)
def test_outputs_that_clash_are_refused_before_any_reading(line, message, monkeypatch):
    monkeypatch.delattr("eigenpanel.cli.routes.Route.__init__")  # so that making one fails
    before, done = contents(), run(line)
    assert done.exit_code == 1 and message in done.stderr and contents() == before


@pytest.mark.parametrize("line", ["pca returns.csv", "regress returns.csv --target 金利"])
def test_every_table_that_could_replace_the_scores_is_known(line):
    Path("out").mkdir()
    assert run(f"{line} --export out --scores out/mine.csv").exit_code == 0
    known = TABLES_BESIDE_SCORES[line.split()[0]].split()
    assert {file.stem for file in Path("out").iterdir()} <= {"mine", *known}
    assert not pd.read_csv("out/mine.csv").empty
