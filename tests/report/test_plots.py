import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from oracles import Draws
from results import NAMES, X, Y, result

import eigenpanel as ep

# Each figure's result, and what else it takes.
FIGURES = {
    **dict.fromkeys(("scree", "loadings", "drivers", "explained"), ("pca",)),
    **dict.fromkeys(("scores", "biplot"), ("pca", X)),
    **dict.fromkeys(("slopes", "cv_error", "coefficient_path", "shares"), ("pcr",)),
    **dict.fromkeys(("fit", "residuals"), ("pcr", X, Y)),
    **dict.fromkeys(("curve_shapes", "rich_cheap"), ("curve",)),
    **dict.fromkeys(("rolling_shares", "absorption", "loadings_map"), ("rolling",)),
    **dict.fromkeys(("forecasts", "gain"), ("forecast",)),
    "outliers": ("outliers",),
    "rules": ("count",),
    "exposures": ("risk",),
    "contributions": ("portfolio",),
    "backtest": ("backtest",),
    "coefficient": ("rolling_pcr", NAMES[1]),
    "r_squared": ("rolling_pcr",),
    "coverage": (None,),
}


def new():
    return Figure().subplots()


def names_on(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


# Whether a font has Japanese depends on the machine.
@pytest.mark.filterwarnings("ignore:Glyph .* missing from font")
@pytest.mark.parametrize("name", ep.plot.__all__)
def test_each_figure_draws_on_the_axes_given_and_nowhere_else(name):
    (kind, *others), settings, ax = FIGURES[name], dict(matplotlib.rcParams), new()
    figures = pyplot.get_fignums()
    assert getattr(ep.plot, name)(result(kind) if kind else X, *others, ax) is ax
    ax.figure.savefig(io.BytesIO())  # which would fail on a name taken for mathematics
    assert ax.has_data()
    assert dict(matplotlib.rcParams) == settings and pyplot.get_fignums() == figures


@pytest.mark.parametrize("name", sorted(set(ep.plot.__all__) - {"coverage"}))
def test_the_wrong_result_is_refused(name):
    with pytest.raises(ep.InputError, match=r"Expected a .* not CurveRisk"):
        getattr(ep.plot, name)(result("book"), *FIGURES[name][1:], new())


def test_figures_draw_the_models_numbers():
    pca = ep.PCA(3).fit(X)
    scree = ep.plot.scree(pca, new())
    assert_allclose([bar.get_height() for bar in scree.patches], pca.explained_variance_ratio_)
    band = scree.collections[0].get_paths()[0].vertices[:, 1]
    assert_allclose(np.unique(band), np.unique(pca.noise_band()))
    heights = [bar.get_height() for bar in ep.plot.loadings(pca, new(), component=2).patches]
    assert_allclose(heights, pca.components_[1])
    line = ep.plot.scores(pca, X[::-1], new(), component=3).lines[0]
    assert_allclose(line.get_xydata(), np.c_[date2num(X.index), pca.transform(X)[:, 2]])
    heights = [bar.get_height() for bar in ep.plot.explained(pca, new()).patches]
    assert_allclose(heights, 1 - (X - pca.reconstruct(X)).var() / X.var())


def test_intervals_stay_with_their_series():
    found, data = result("bootstrap"), result("bootstrap").loadings().loc["PC2"]
    lines = np.array(ep.plot.loadings(found, new(), component=2).collections[0].get_segments())
    assert_allclose(lines[:, :, 1], data[["low", "high"]])
    ax = ep.plot.drivers(found, new(), component=2, count=3)
    largest = data.loc[data["loading"].abs().nlargest(3).index].sort_values("loading")[::-1]
    assert [name[:5] for name in names_on(ax.yaxis)] == [name[:5] for name in largest.index]
    assert_allclose([bar.get_width() for bar in ax.patches], largest["loading"])
    assert_allclose(np.array(ax.collections[0].get_segments())[:, :, 0], largest[["low", "high"]])


@pytest.mark.parametrize("whiten", [False, True])
def test_the_biplot_has_standard_scores_and_correlations(whiten):
    pca = ep.PCA(3, whiten=whiten).fit(X)
    ax, scores = ep.plot.biplot(pca, X, new(), components=(1, 3)), pca.scores(X)[["PC1", "PC3"]]
    assert_allclose(ax.lines[0].get_xydata(), scores / scores.std())
    arrows, correlations = ax.collections[0], scores.apply(X.corrwith).sort_values("PC3")
    assert_allclose(np.c_[arrows.U, arrows.V] / ax.patches[0].radius, correlations)
    assert [text.get_text()[:5] for text in ax.texts] == [name[:5] for name in correlations.index]


def test_names_in_a_crowded_biplot_do_not_overlap():
    data = Draws(0).N((200, 1)) * 5 + Draws(1).N((200, 300))
    ax = ep.plot.biplot(ep.PCA(2).fit(data), ax=new())
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == 14 and all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_long_series_keeps_its_spike_and_its_name():
    data = pd.DataFrame(Draws(0).F(50_000, 3, 1, 1), pd.date_range("1880", periods=50_000))
    data.loc["1929-10-29"] = 100, -100, 100
    found = ep.PCA(1).fit(data).outliers(data)
    ax = ep.plot.outliers(found, new(), distance="q")
    line, limit = (line.get_ydata() for line in ax.lines)
    assert len(line) <= 3000 and line.max() == found.q.max() and limit[0] == found.q_limit
    assert [text.get_text() for text in ax.texts] == ["1929-10-29"]


def test_coverage_shows_the_gaps():
    holed = X.mask(Draws(0).N(X.shape) > 1)
    cells = ep.plot.coverage(holed[::-1], new()).collections[0].get_array()
    assert_allclose(cells, holed.notna().T)


def test_the_fit_chart_pairs_rows_by_label():
    points = ep.plot.fit(pcr := result("pcr"), X, Y[::-1], new()).lines[0]
    assert_allclose(points.get_xydata(), np.c_[pcr.predict(X), Y])


def test_regression_figures_draw_the_models_numbers():
    data = X.iloc[:90, :4]
    y = data.iloc[:, 0] + Draws(2).N(90)
    pcr, whole = ep.PCR().fit(data, y), ep.PCR(None).fit(data, y)
    assert_allclose(ep.plot.cv_error(pcr, new()).lines[0].get_ydata(), pcr.cv_mse_)
    ends = [line.get_ydata()[-1] for line in ep.plot.coefficient_path(pcr, new()).lines[:4]]
    assert_allclose(np.sort(ends), np.sort(whole.coef_ * data.std()))
    heights = [bar.get_height() for bar in ep.plot.shares(pcr, new()).patches]
    assert_allclose(heights, whole.component_table()[["x_share", "y_share"]].T.stack())
    assert_allclose(
        ep.plot.residuals(pcr, data, y, new()).lines[0].get_ydata(), y - pcr.predict(data)
    )


def test_slopes_are_per_standard_deviation():
    fit = result("inference")
    table = fit.table()[1:].mul(X.std(), axis=0).sort_values("coefficient", ascending=False)
    ax = ep.plot.slopes(fit, new())
    assert_allclose([bar.get_width() for bar in ax.patches], table["coefficient"])
    assert_allclose(np.array(ax.collections[0].get_segments())[:, :, 0], table[["low", "high"]])
