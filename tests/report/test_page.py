import re
from base64 import b64decode
from html import unescape
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from oracles import Draws, with_gaps
from results import KINDS, NAMES, X, Y, result

import eigenpanel as ep
from eigenpanel.models.diagnosis import Diagnosis


@pytest.fixture
def page_of(tmp_path):
    """The page's HTML, and the texts in each of its charts."""

    def write(result, *data, **options):
        ep.write_report(result, tmp_path / "report.html", *data, **options)
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        images = re.findall('<img .*base64,(.*?)"', page)
        charts = [ElementTree.fromstring(b64decode(svg)) for svg in images]
        return page, [{text.strip() for text in chart.itertext()} for chart in charts]

    return write


def part(page, name):
    return unescape(re.search(f'(?s)<section id="{name}".*?</section>', page)[0])


def test_the_page_of_a_pca_shows_the_result_and_keeps_labels_as_text(page_of):
    pca = result("pca")
    page, (variance, rules, loadings, _, scores, biplot, explained, unusual) = page_of(pca, X)
    assert f"PC1 explains {pca.explained_variance_ratio_[0]:.1%} (95% interval" in page
    assert f"{100 * pca.explained_variance_ratio_[1]:.1f}" in variance
    assert "Kaiser" in rules and "PC2" in scores and "T-squared" in unusual
    assert set(NAMES[1:]) <= loadings & biplot & explained
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert "http:" not in page and "https:" not in page
    assert "ep.PCA(n_components=2)" in part(page, "reproduce")


@pytest.mark.parametrize("data", [(), (X, Y)], ids=["alone", "with data"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_result_has_a_page_with_all_its_sentences(page_of, kind, data):
    page, charts = page_of(result(kind), *data)
    told = part(page, "findings") + part(page, "data")
    assert all(sentence in told for sentence in result(kind).findings())
    assert "<table>" in page and "<script" not in page
    assert len(re.findall(r'<img alt="Chart: [^"]*\d[^"]*"', page)) == len(charts)
    assert not re.search(r"\bnan\b", re.sub('base64,.*?"', "", page))


def test_the_findings_name_what_was_planted(page_of):
    normal = Draws(3).N
    loadings = np.array([[3, 3, 3, 3, 3, 3, 3, 4], [3, 0, 0, 0, 0, 0, -3, 0]])
    planted = pd.DataFrame(
        normal((400, 2)) @ loadings + 0.5 * normal((400, 8)),
        pd.bdate_range("2021-01-04", periods=400),
        list("abcdefgh"),
    )
    planted.loc["2021-06-01", "d"] += 10
    findings = part(page_of(ep.PCA(2).fit(planted), planted)[0], "findings")
    assert "It moves all the series one way, led by 'h'" in findings
    assert re.search("It sets '(a' against 'g|g' against 'a)'", findings)
    assert "The most unusual dates are 2021-06-01," in findings
    assert "a gap beyond" in part(page_of(ep.PCA("auto").fit(planted))[0], "findings")


def test_what_was_done_to_the_data_follows_the_charts(page_of):
    changes = ep.prepare(with_gaps(X.cumsum(), 0.02), "diff")
    page, _ = page_of(ep.PCA(2).fit(changes), changes, about="a <b>", command="eigenpanel pca a")
    assert "Took differences" in part(page, "data") and "Filled" in part(page, "data")
    assert "Filled" not in part(page, "findings")
    assert page.rindex("<img") < page.index('id="data"') < page.index("eigenpanel pca a")
    assert "<title>Principal component analysis: a &lt;b&gt;</title>" in page


def test_without_data_the_page_says_what_it_left_out(page_of):
    page, _ = page_of(result("pcr"))
    assert "intercept" in page and "no data were given" in page and "Chart: Fit" not in page
    assert "Chart: Fit" in page_of(result("pcr"), X, Y)[0]
    assert "Intervals are left out, because no data" in page_of(result("pca"))[0]


def test_other_rows_get_scores_but_no_intervals_or_rules(page_of):
    page, _ = page_of(ep.PCA(2).fit(X[:60]), X[60:])
    assert "Chart: Scores" in page and "but these data differ" in page
    assert "95% interval" not in page and "Kaiser" not in page


def test_a_costly_fill_is_not_repeated_in_each_draw():
    holed = with_gaps(Draws(4).F(1500, 400, 16, 1), 0.2)
    found = Diagnosis(pca := ep.PCA(16).fit(holed), holed)
    assert "filled cells as known" in found.interval_sentence
    right = (
        ep.PCA(4).fit(filled := pca.impute(holed)).bootstrap(filled, draws=found.intervals.draws)
    )
    np.testing.assert_allclose(
        found.intervals.components_interval, right.components_interval, atol=1e-4
    )


def test_no_components(page_of):
    page, charts = page_of(ep.PCR(0).fit(X, Y), X)
    assert "on 0 components" in page
    assert not charts


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (X.iloc[:, :1], {}),
        (X[:2], {}),
        (X.assign(twin=X["金利"]), {}),
        (X, {"n_components": 3, "rotation": "promax", "whiten": True}),
        (X.to_period("D"), {"n_components": 1, "half_life": 20}),
        (X.set_axis(pd.MultiIndex.from_product([["a", "b"], [1, 2, 3]]), axis=1), {}),
    ],
)
def test_unusual_fits(page_of, data, options):
    pca = ep.PCA(**options).fit(data)
    page, _ = page_of(pca, data)
    assert f"PC1 explains {pca.explained_variance_ratio_[0]:.1%}" in page
    assert "Chart: Scores" in page


@pytest.mark.parametrize("shape", [(50, 3), (1_000_000, 4), (50, 5000)])
def test_the_page_stays_small(page_of, shape):
    data = Draws(1).F(*shape, 2, 1)
    page, charts = page_of(ep.PCA().fit(data), data)
    assert len(page.encode()) < 3e6
    assert page.count("<tr>") < 100 and max(map(len, charts)) < 60


def test_heat_maps_of_noise_stay_small(page_of):
    roll = ep.rolling_pca(Draws(5).N((330, 300)), 3, window=30)
    assert len(page_of(roll)[0].encode()) < 3e6


def test_the_callers_matplotlib_settings_neither_matter_nor_change(page_of):
    usual, _ = page_of(result("pca"), X)
    with matplotlib.rc_context({"font.size": 30, "axes.facecolor": "black", "text.usetex": True}):
        settings = dict(matplotlib.rcParams)
        assert page_of(result("pca"), X)[0] == usual
        assert dict(matplotlib.rcParams) == settings


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(ep.InputError, match="Cannot write"):
        ep.write_report(ep.PCA(1).fit(X), tmp_path / "missing" / "report.html")
    with pytest.raises(ep.InputError, match="not DataFrame"):
        ep.write_report(X, tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", KINDS)
def test_every_result_shows_in_a_notebook(kind):
    html = result(kind)._repr_html_()
    assert "<table" in html and "<script" not in html and "mathjax_ignore" in html
    assert result(kind).findings()[0] in unescape(html)


def test_an_estimator_shows_its_options_until_it_is_fitted():
    assert "n_components" in ep.PCA(2)._repr_mimebundle_()["text/html"]
    assert "cumulative" in result("pca")._repr_mimebundle_()["text/html"]
