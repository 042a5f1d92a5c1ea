import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Draws, svd_pca, with_gaps
from sklearn.decomposition import PCA as SklearnPCA
from threadpoolctl import threadpool_limits

import eigenpanel as ep

OURS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/designs.py"))["DESIGNS"]


def auto(X, **options):
    return ep.PCA("auto", **options).fit(X).n_components_


def fading(seed, n=120, p=40):
    """Factors that fade into the noise, so that the rules disagree."""
    N = Draws(seed).N
    return (N((n, 10)) * 0.75 ** np.arange(10)) @ N((10, p)) + N((n, p)) * np.linspace(0.7, 1.3, p)


def by_the_papers(X, scale, cap):
    """From residual matrices and plain loops, in the papers' own notation."""
    T, N = X.shape
    Z = (X - X.mean(axis=0)) / (X.std(axis=0, ddof=1) if scale else 1)
    U, s, Vt = np.linalg.svd(Z, full_matrices=False)
    m = min(T - 1, N)
    mu = s[:m] ** 2 / (N * T)
    V = [np.mean((Z - U[:, :k] * s[:k] @ Vt[:k]) ** 2) for k in range(cap + 2)]
    penalties = {
        "icp1": (N + T) / (N * T) * np.log(N * T / (N + T)),
        "icp2": (N + T) / (N * T) * np.log(min(N, T)),
        "icp3": np.log(min(N, T)) / min(N, T),
    }
    found = {
        r: np.argmin([np.log(V[k]) + k * g for k in range(cap + 1)]) for r, g in penalties.items()
    }
    mock = [V[0] / np.log(m), *mu]
    found["er"] = np.argmax([mock[k] / mock[k + 1] for k in range(cap + 1)])
    W = [V[0] + mock[0], *V]
    found["gr"] = np.argmax(
        [np.log(W[k] / W[k + 1]) / np.log(W[k + 1] / W[k + 2]) for k in range(cap + 1)]
    )
    j = cap + 1
    for _ in range(10):
        design = np.c_[np.ones(5), np.arange(j - 1, j + 4) ** (2 / 3)]
        delta = 2 * abs(np.linalg.lstsq(design, mu[j - 1 : j + 4])[0][1])
        j = 1 + max((i for i in range(1, cap + 1) if mu[i - 1] - mu[i] >= delta), default=0)
    found["ed"] = j - 1
    beta = m / max(T - 1, N)
    omega = 0.56 * beta**3 - 0.95 * beta**2 + 1.82 * beta + 1.43  # their approximation
    found["gd"] = np.sum(s > omega * np.median(s[:m]))
    found["kaiser"] = np.sum(mu > mu.sum() / N)
    found["mp"] = np.sum(mu > mu.sum() / N * (1 + np.sqrt(N / (T - 1))) ** 2)
    found["share"] = 1 + np.argmax(mu.cumsum() > 0.9 * mu.sum())
    return found


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("shape", [(120, 40), (40, 90)])
def test_each_rule_follows_its_paper(seed, shape):
    X, scale = fading(seed, *shape), seed % 2 == 0
    found = ep.select_components(X, scale=scale, max_components=12, draws=2).by_rule
    expected = by_the_papers(X, scale, 12)
    assert {rule: found[rule] for rule in expected} == expected


@pytest.mark.filterwarnings("ignore:The .* rule stopped at its cap")
@pytest.mark.parametrize("share", [0, 0.05])
def test_each_rule_is_a_valid_n_components(share):
    X = with_gaps(fading(0, 120, 20), share)
    count = ep.select_components(X, cv=True)
    assert len(count.by_rule) == 14 and len(set(count.by_rule.values())) > 3
    assert {rule: ep.PCA(rule).fit(X).n_components_ for rule in count.by_rule} == count.by_rule
    assert_allclose(count.explained_variance, ep.PCA().fit(X).explained_variance_)


def test_minka_and_held_out_cells():
    X = Draws(1).F(150, 25, 4, 1)
    count = ep.select_components(X, cv=True)
    assert count.by_rule["mle"] == SklearnPCA("mle").fit(X).n_components_
    assert count.by_rule["cv"] == count.cv_errors.argmin() == 4
    assert ep.select_components(Draws(1).N((150, 25)), cv=True).by_rule["cv"] == 0
    assert "cv" not in ep.select_components(X).by_rule


@pytest.mark.parametrize("parallel", ["gaussian", "permutation"])
@pytest.mark.parametrize("missing", [None, "lowrank", "gaussian"])
@pytest.mark.parametrize("scale", [False, True])
def test_the_band_is_that_of_fits_to_noise_with_the_same_gaps(parallel, missing, scale):
    N, units = Draws(2).N, np.linspace(1, 1.3, 8)
    seen = np.ones((200, 8))
    seen[:100, :4] = np.nan if missing else 1

    def noise():
        Z = N((200, 8)) * seen
        return (Z / np.nanstd(Z, axis=0) if scale or parallel == "permutation" else Z) * units

    X = noise()
    X *= units / np.nanstd(X, axis=0)
    options = {"scale": scale, "missing": missing or "auto"}
    shares = []
    for _ in range(120):
        Z = noise()
        Z = np.where(np.isnan(Z), np.nanmean(Z, axis=0), Z) if missing == "lowrank" else Z
        shares.append(ep.PCA(**options).fit(Z).explained_variance_ratio_)
    band = ep.select_components(X, parallel=parallel, **options).noise_band
    assert_allclose(band, np.percentile(shares, [5, 95], axis=0).T, atol=0.012)


def test_the_band_is_seeded_and_does_not_depend_on_the_threads():
    X = fading(3)
    band = ep.select_components(X).noise_band
    with threadpool_limits(1):
        assert_array_equal(ep.select_components(X).noise_band, band)
    assert (ep.select_components(X, seed=1).noise_band != band).any()
    assert_allclose(ep.PCA().fit(X).noise_band(), band)


def _accuracy(design, draws):
    cases = (design(np.random.default_rng(seed)) for seed in range(draws))
    return np.mean([auto(X) == count for X, count in cases])


def test_auto_on_our_designs():
    scores = {name: _accuracy(design, 10) for name, design in OURS.items()}
    assert np.mean(list(scores.values())) >= 0.95 and min(scores.values()) >= 0.8, scores


def test_auto_on_the_reference_designs(data):
    designs = runpy.run_path(str(data.parent / "count_designs.py"))["DESIGNS"]
    scores = {name: _accuracy(design, 40) for name, design in designs.items()}
    assert np.mean(list(scores.values())) >= 0.95 and min(scores.values()) >= 0.8, scores
    assert scores["textbook"] == 1


def test_auto_on_real_panels(data):
    levels = ep.read_table(data / "yields/treasury-par-1990-2024.csv").loc["2007":, "1 Yr":]
    assert auto(ep.prepare(levels, "diff")) == auto(levels) == 3
    panel = ep.read_table(data / "ludvigson-ng/panel.csv.gz")
    assert ep.PCA("icp2", scale=True).fit(panel).n_components_ == 8


def test_auto_ignores_units_and_order():
    X = Draws(4).F(200, 30, 3, 1)
    assert auto(X) == auto(1e5 + X[::-1, ::-1] * np.logspace(-6, 6, 30)) == auto(X, scale=True) == 3


def test_random_walks_are_counted_in_their_changes_in_any_row_order():
    walks = pd.DataFrame(
        Draws(5).F(300, 20, 2, 1).cumsum(axis=0), pd.date_range("2020", periods=300)
    )
    for X in walks, walks.sample(frac=1, random_state=0), walks.mask(Draws(6).N((300, 20)) > 2):
        assert (
            "2 factors stand clear of the noise.\nThe series wander"
            in ep.PCA("auto").fit(X).summary()
        )


def test_smooth_factors_are_not_taken_for_random_walks():
    N, t = Draws(7).N, np.linspace(0, 1, 1000)[:, None]
    assert auto(np.sin(t * [5, 11, 17]) @ N((3, 20)) + 0.2 * N((1000, 20))) == 3


def test_zero_is_an_answer():
    X = Draws(8).N((100, 20))
    pca = ep.PCA("auto").fit(X)
    assert pca.transform(X).shape == (100, 0)
    assert_allclose(pca.reconstruct(X), np.tile(X.mean(axis=0), (100, 1)))
    assert "No factor stands clear" in pca.summary()
    assert_allclose(pca.extended().explained_variance_, svd_pca(X)[0][:6])


def test_hard_case_21_ties_and_units():
    T = np.r_[np.eye(6), -np.eye(6)] * [3, 3, 1, 1, 1, 1]
    assert ep.select_components(T, cv=True).by_rule["mle"] == 2
    X = Draws(21).F(200, 10, 3, 0.1)
    counts = [ep.select_components(X * unit).by_rule for unit in (1, 1e-8)]
    assert counts[0] == counts[1] and counts[0]["auto"] == counts[0]["mle"] == 3


@pytest.mark.parametrize("cap", [None, 3, 11])
def test_hard_case_22_a_count_at_the_cap_is_marked(cap):
    X = Draws(22).F(200, 12, 2, 0.5)
    count = ep.select_components(X, scale=True, max_components=cap)
    assert count.n_components == count.by_rule["er"] == 2
    assert count.by_rule["icp2"] == (cap or 6)
    assert "icp2" in count.at_cap and "er" not in count.at_cap
    with pytest.warns(ep.DataWarning, match="ICp2 rule stopped at its cap of 6"):
        assert "its cap" in ep.PCA("icp2", scale=True).fit(X).summary()


@pytest.mark.parametrize("shape", [(2, 1), (2, 5), (3, 3), (50, 1), (50, 2), (6, 40), (40, 6)])
@pytest.mark.parametrize("noise", [0, 1])
def test_every_small_shape_gets_counts_in_range(shape, noise):
    count = ep.select_components(Draws(9).F(*shape, 1, noise), cv=True)
    assert all(0 <= k <= min(shape[0] - 1, shape[1]) for k in count.by_rule.values())
    assert repr(count) == count.summary() and "<table" in count._repr_html_()


def test_results_are_frozen_and_bad_options_are_named():
    X = fading(0)
    count = ep.select_components(X)
    with pytest.raises(AttributeError):
        count.n_components = 1
    with pytest.raises(ValueError, match="read-only"):
        count.noise_band[0] = 0
    with pytest.raises(ep.InputError, match=r"'icp2'.*not 'bai-ng'"):
        ep.PCA("bai-ng").fit(X)
    with pytest.raises(ep.InputError, match="'ed' needs more rows or columns"):
        ep.PCA("ed").fit(X[:, :4])


@pytest.mark.parametrize(
    ("half_life", "p"), [(60, 200), (126, 300), (60, 100), (20, 100), (40, 16)]
)
@pytest.mark.parametrize("k", [0, 3])
def test_a_half_life_makes_no_factors_of_noise(half_life, p, k):
    counts = [auto(Draws(seed).F(800, p, k, 0.5), half_life=half_life) for seed in range(10)]
    assert counts.count(k) >= 8


def test_shuffled_data_follow_the_weights():
    for options in {"half_life": 30}, {"sample_weight": np.arange(2000) % 50 == 0}:
        count = ep.select_components(
            Draws(0).N((2000, 20)), scale=True, parallel="permutation", **options
        )
        assert count.by_rule["parallel"] == 0
    wide = Draws(1).F(40, 100, 2, 1)
    assert ep.select_components(wide, parallel="permutation", sample_weight=2).n_components == 2


@pytest.mark.parametrize("seed", range(3))
def test_many_redundant_columns_or_rows_are_not_factors(seed):
    F = Draws(seed).F
    assert auto(np.tile(F(300, 30, 2, 1), 2)) == auto(np.repeat(F(30, 100, 2, 1), 3, axis=0)) == 2
