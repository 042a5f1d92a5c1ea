"""Bad input gets an error that names its cause, and no input is ever modified."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from oracles import Draws

import eigenpanel as ep

X = pd.DataFrame(Draws(0).N((30, 3)), pd.date_range("2020", periods=30), list("abc"))
Y = X.sum(axis=1)


def with_cell(value):
    changed = X.copy()
    changed.iloc[4, 1] = value
    return changed


BAD_TABLES = {
    r"infinite value \(-inf\) in column 'b' at 2020-01-05": with_cell(-np.inf),
    r"missing value \(NaN\) in column 'b' at 2020-01-05": with_cell(np.nan).astype("Float64"),
    r"NaN\) in column 1 at row 4": np.ma.masked_equal(with_cell(-99).to_numpy(), -99),
    r"NaN\) in column 'b' at row 4": pl.from_pandas(with_cell(np.nan)),
    "not numbers: 'sector'": X.assign(sector="oil"),
    "not numbers: 'code'": X.assign(code=pd.Categorical(np.arange(30) % 3)),
    "not numbers: 'name'": pl.from_pandas(X).with_columns(name=pl.lit("x")),
    "several date columns: 'index', 'again'": X.assign(again=X.index).reset_index(),
    "duplicate labels: 'a'": X.set_axis(["a", "b", "a"], axis=1),
    "duplicate labels: 'x'": pa.table([[1, 2], [3, 5]], names=["x", "x"]),
    "only one row": X[:1],
    "no rows": X[:0],
    "no columns": X[[]],
    "Reshape your data": X["a"],
    "not a rectangular table": [[1, 2], [3]],
    "must hold numbers": [["1", "x"], ["2", "y"]],
    r"NaN\) in column 1 at row 4\.": scipy.sparse.csr_array(with_cell(np.nan)),
    "lazy": pl.from_pandas(X).lazy(),
    "Every column of X is constant": X * 0 + 1,
    "too large to square": X * 1e200,
    "'c' are too small to square": X * [1, 1, 1e-200],
}


@pytest.mark.parametrize("message", BAD_TABLES)
def test_bad_tables(message):
    table = BAD_TABLES[message]
    with pytest.raises(ep.InputError, match=message):
        ep.PCA(missing="error").fit(table)
    rows = getattr(table, "shape", [2])[0]
    with pytest.raises(ep.InputError, match=message):
        ep.PCR(1, missing="error").fit(table, np.arange(rows, dtype="float32"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 4}, "30 rows and 3 columns have at most 3 components"),
        ({"n_components": -1}, "between 0 and 3"),
        ({"n_components": 1.0}, "strictly between 0 and 1"),
        ({"n_components": True}, "not True"),
        ({"n_components": "three"}, "not 'three'"),
        ({"scale": "False"}, "scale must be True or False"),
        ({"half_life": 0}, "positive number of rows"),
        ({"half_life": np.nan}, "positive number of rows"),
        ({"half_life": 1e-3}, "weight of one row"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ep.InputError, match=message):
        ep.PCA(**options).fit(X)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.full(30, 1 / 30), "Rescale them to sum to the number of rows, 30"),
        (np.r_[-1, np.ones(29)], "negative at 2020-01-01"),
        (np.r_[np.nan, np.ones(29)], "sample_weight has a missing value"),
        (np.r_[5, np.zeros(29)], "zero for all rows but one"),
        (np.full(30, 1e307), "above 1e100"),
        (np.ones(29), "29 rows but X has 30"),
        (pd.Series(np.ones(30)), "matched by row label"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ep.InputError, match=message):
        ep.PCA().fit(X, sample_weight=weights)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (Y[1:], "X alone has 1 label, first 2020-01-01"),
        (Y.mask(Y.index == "2020-01-09"), r"y has a missing value \(NaN\) at 2020-01-09"),
        (pd.concat([Y[:1], Y[:-1]]), "duplicates"),
        (Y.astype(str), "not numbers"),
        (Y * 1e-200, "too small to square"),
    ],
)
def test_bad_targets(y, message):
    with pytest.raises(ep.InputError, match=message):
        ep.PCR(1, missing="error").fit(X, y)


def test_half_life_refuses_duplicate_dates():
    with pytest.raises(ep.InputError, match="duplicate date 2020-01-01"):
        ep.PCA(half_life=5).fit(pd.concat([X, X[:1]]))


@pytest.mark.parametrize("k", [0, 2])
@pytest.mark.parametrize("method", ["transform", "scores", "reconstruct", "score_samples"])
def test_bad_new_data(method, k):
    call = getattr(ep.PCA(k).fit(X), method)
    with pytest.raises(ep.InputError, match=r"lacks 'c'.*also has 'z'"):
        call(X.rename(columns={"c": "z"}))
    with pytest.raises(ep.InputError, match=r"infinite value \(inf\) in column 'b'"):
        call(with_cell(np.inf))
    with pytest.warns(ep.DataWarning, match="matched by position"):
        call(X.to_numpy())


@pytest.mark.parametrize("shape", [(40, 4), (5000, 30), (10, 700)])
@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("pickled", [False, True])
@pytest.mark.filterwarnings("ignore::eigenpanel.DataWarning")
def test_inputs_are_never_modified(shape, noise, order, pickled):
    draws = Draws(1)
    inputs = (
        np.array(draws.F(*shape, 2, noise), order=order),
        draws.N(shape[0]),
        np.full(shape[0], 2.0),
    )
    originals = [array.copy() for array in inputs]
    if pickled:  # as joblib delivers them: the dtype equals float64, but is another object
        inputs = pickle.loads(pickle.dumps(inputs))
    data, y, w = inputs
    for weights in None, w:
        for options in {}, {"scale": True}, {"center": False}:
            pca = ep.PCA(2, copy=False, **options).fit(data, sample_weight=weights)
            pca.reconstruct(data)
            ep.PCA(1, **options).fit(data).score(data)
            ep.PCR(None, **options).fit(data, y, weights).predict(data)
    for array, original in zip(inputs, originals, strict=True):
        assert_array_equal(array, original)


def test_a_huge_count_is_still_a_count():
    pca = ep.PCA().fit(X, sample_weight=np.full(30, 1e18))
    variances = np.sort(X.var())[::-1]
    np.testing.assert_allclose(pca.noise_shares(), variances / variances.sum(), rtol=1e-6)


def test_labels_of_another_kind_are_named():
    two_levels = X.set_axis(pd.MultiIndex.from_product([["x"], X.columns]), axis=1)
    with pytest.raises(ep.InputError, match="also has 'a', 'b', 'c'"):
        ep.PCA().fit(two_levels).transform(X)
    with pytest.warns(ep.DataWarning, match="by position"):
        ep.PCA().fit(X.to_numpy()).transform(X.set_axis(["a", 1, 2], axis=1))


@pytest.mark.parametrize("size", [1e-25, 1e20])
def test_variances_that_float32_cannot_hold(size):
    with pytest.raises(ep.InputError, match="range of float32"):
        ep.PCA().fit((X * size).astype("float32"))
