import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import csv
from results import KINDS, NAMES, X, Y, result

import eigenpanel as ep
from eigenpanel.io import export_workbook


def tables_in(folder):
    return {file.stem: pd.read_parquet(file) for file in folder.iterdir()}


@pytest.mark.parametrize("kind", KINDS)
def test_the_three_forms_hold_the_same_tables(tmp_path, kind):
    for name, form in ("csv", None), ("parquet", "parquet"), ("book.xlsx", None):
        ep.write_tables(result(kind), tmp_path / name, X, Y, format=form)
    tables = tables_in(tmp_path / "parquet")
    sheets = pd.read_excel(tmp_path / "book.xlsx", None, engine="openpyxl")
    assert len(tables) > 1 and sheets.keys() == tables.keys()
    assert set(result(kind).findings()) <= set(tables["notes"]["text"])
    for name, table in tables.items():
        text = csv.read_csv(tmp_path / "csv" / f"{name}.csv").to_pandas()
        assert list(sheets[name]) == list(table) == [column.lstrip("'") for column in text]
        numbers = np.flatnonzero(table.dtypes == "float64")
        assert_array_equal(text.iloc[:, numbers], table.iloc[:, numbers])
        # A sheet is written with 16 digits.
        assert_allclose(sheets[name].iloc[:, numbers], table.iloc[:, numbers], rtol=1e-15)


def test_the_numbers_are_the_results(tmp_path):
    def exported(kind, name):
        ep.write_tables(result(kind), tmp_path / kind, X, Y, format="parquet")
        return tables_in(tmp_path / kind)[name]

    scores = exported("pca", "scores")
    assert_allclose(scores[["PC1", "PC2"]], result("pca").transform(X))
    assert list(scores["date"]) == list(X.index.date)
    assert list(exported("pca", "loadings")["series"]) == NAMES
    assert_allclose(exported("pcr", "fit")["residual"], Y - result("pcr").predict(X))
    assert_allclose(exported("inference", "coefficients")["p"], result("inference").p_values)
    loadings = exported("rolling", "loadings").query("component == 'PC2'")
    assert_allclose(loadings[NAMES], result("rolling").loading_history(2))
    second = exported("forecasts", "forecasts").query("horizon == 2")
    assert_allclose(second["forecast"], result("forecasts")[2].forecast)


def test_a_spreadsheet_takes_no_label_for_a_formula(tmp_path):
    data = X.set_axis([f"@row{i}" for i in range(len(X))])
    ep.write_tables(pca := ep.PCA(2).fit(data), tmp_path / "book.xlsx", data)
    book = openpyxl.load_workbook(tmp_path / "book.xlsx")
    assert [cell.value for cell in book["loadings"]["A"][1:]] == NAMES
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    ep.write_tables(pca, tmp_path, data)
    assert '\n"\'=1+1",' in (tmp_path / "loadings.csv").read_text("utf-8")
    assert '\n"\'@row7",' in (tmp_path / "scores.csv").read_text("utf-8")
    assert "金利" in set(pd.read_csv(tmp_path / "loadings.csv")["series"])


def test_several_targets_and_levels_of_labels(tmp_path):
    data = X.set_axis(pd.MultiIndex.from_product([["a", "b"], [1, 2, 3]]), axis=1)
    targets = pd.DataFrame({"u": Y, "v": -Y})
    fit = ep.PCR(2).fit(data, targets).inference(data, targets, "hc1")
    ep.write_tables(fit, tmp_path, data, targets, format="parquet")
    tables = tables_in(tmp_path)
    assert_allclose(tables["fit"]["actual, v"], -Y)
    assert list(tables["coefficients"]["target"]) == ["u"] * 7 + ["v"] * 7


def test_a_failure_replaces_no_file(tmp_path):
    (tmp_path / "variance.csv").write_text("earlier", "utf-8")
    (tmp_path / "scores.csv").mkdir()
    with pytest.raises(ep.InputError, match="not an ordinary file"):
        ep.write_tables(result("pca"), tmp_path, X)
    assert (tmp_path / "variance.csv").read_text("utf-8") == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


def test_a_table_too_long_for_a_sheet_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(export_workbook, "_MOST_ROWS", 100)
    with pytest.raises(ep.InputError, match=r"scores table has 120 rows.*Export to a folder"):
        ep.write_tables(result("pca"), tmp_path / "book.xlsx", X)
    assert not list(tmp_path.iterdir())
