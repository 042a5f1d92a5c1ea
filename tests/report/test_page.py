import re
from base64 import b64decode
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from oracles import Draws

import eigenpanel as ep

NAMES = ["<script>alert(1)</script>", "$x_{$", "=1+1", "金利"]
X = pd.DataFrame(Draws(0).F(90, 4, 2, 0.3), pd.date_range("2020", periods=90), NAMES)


def page_of(result, folder, data=None):
    ep.write_report(result, folder / "report.html", data)
    page = (folder / "report.html").read_text(encoding="utf-8")
    figures = [ElementTree.fromstring(b64decode(svg)) for svg in re.findall('base64,(.*?)"', page)]
    return page, [[text.strip() for text in figure.itertext()] for figure in figures]


def test_the_page_shows_the_result_and_keeps_labels_as_text(tmp_path):
    settings = dict(matplotlib.rcParams)
    pca = ep.PCA(2).fit(X)
    page, (variance, loadings, scores) = page_of(pca, tmp_path, X)
    assert f"{pca.explained_variance_ratio_[0]:.1%}" in page
    assert f"{100 * pca.explained_variance_ratio_[1]:.1f}" in variance
    assert set(NAMES[1:]) <= set(loadings)
    assert "PC2" in scores
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert "http:" not in page and "https:" not in page
    assert dict(matplotlib.rcParams) == settings


def test_without_data_the_page_says_what_it_left_out(tmp_path):
    page, figures = page_of(ep.PCR(2).fit(X, X.sum(axis=1)), tmp_path)
    assert "intercept" in page and "no data were given" in page
    assert len(figures) == 4


def test_no_components(tmp_path):
    page, figures = page_of(ep.PCR(0).fit(X, X.sum(axis=1)), tmp_path, X)
    assert "on 0 components" in page
    assert not figures


@pytest.mark.parametrize("shape", [(200_000, 3), (30, 5000)])
def test_the_page_stays_small(tmp_path, shape):
    data = Draws(1).F(*shape, 2, 1)
    assert len(page_of(ep.PCA().fit(data), tmp_path, data)[0]) < 3e6


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(ep.InputError, match="Cannot write"):
        ep.write_report(ep.PCA(1).fit(X), tmp_path / "missing" / "report.html")
    assert not list(tmp_path.iterdir())


def test_figures_draw_the_models_numbers():
    pca = ep.PCA(3).fit(X)
    axes = Figure().subplots(3)
    heights = [bar.get_height() for bar in ep.plot.scree(pca, axes[0]).patches]
    assert_allclose(heights, pca.explained_variance_ratio_)
    band = axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert_allclose(np.unique(band), np.unique(pca.noise_band()))
    heights = [bar.get_height() for bar in ep.plot.loadings(pca, axes[1], component=2).patches]
    assert_allclose(heights, pca.components_[1])
    line = ep.plot.scores(pca, X[::-1], axes[2], component=3).lines[0]
    assert_allclose(line.get_ydata(), pca.transform(X)[:, 2])


def test_the_fit_chart_pairs_rows_by_label(tmp_path):
    y = X.sum(axis=1)
    pcr = ep.PCR(2).fit(X, y)
    points = ep.plot.fit(pcr, X, y[::-1], Figure().subplots()).lines[0]
    assert_allclose(points.get_xydata(), np.c_[pcr.predict(X), y])
    ep.write_report(pcr, tmp_path / "fit.html", data=X, target=y)
    assert "Chart: Fit" in (tmp_path / "fit.html").read_text(encoding="utf-8")


def test_regression_figures_draw_the_models_numbers():
    y = X.iloc[:, 0] + Draws(2).N(90)
    pcr, whole, axes = ep.PCR().fit(X, y), ep.PCR(None).fit(X, y), Figure().subplots(4)
    assert_allclose(ep.plot.cv_error(pcr, axes[0]).lines[0].get_ydata(), pcr.cv_mse_)
    ends = [line.get_ydata()[-1] for line in ep.plot.coefficient_path(pcr, axes[1]).lines[:4]]
    assert_allclose(np.sort(ends), np.sort(whole.coef_ * X.std()))
    heights = [bar.get_height() for bar in ep.plot.shares(pcr, axes[2]).patches]
    assert_allclose(heights, whole.component_table()[["x_share", "y_share"]].T.stack())
    assert_allclose(ep.plot.residuals(pcr, X, y, axes[3]).lines[0].get_ydata(), y - pcr.predict(X))
