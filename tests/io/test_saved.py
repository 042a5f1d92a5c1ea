import datetime
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from dateutil import tz
from numpy.testing import assert_allclose, assert_array_equal
from oracles import Draws, assert_exact
from saved_models import FOLDER, MODELS, PRICES, X, Y, answers, save_by_command
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold

import eigenpanel as ep
from eigenpanel.cli.main import main
from eigenpanel.io.saved import FORMAT_VERSION


@pytest.fixture
def again(tmp_path):
    def again(model):
        ep.save(model, tmp_path / "model.zip")
        return ep.load(tmp_path / "model.zip")

    return again


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_gives_identical_output(again, name):
    model = MODELS[name]()
    loaded = again(model)
    assert_array_equal(answers(name, loaded), answers(name, model), strict=True)
    assert loaded.summary() == model.summary()
    assert name == "curve" or loaded.get_params() == model.get_params()


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", MODELS)
def test_files_of_every_version_open(version, name):
    folder = FOLDER / f"v{version}"
    model, expected = (
        ep.load(folder / f"{name}.zip"),
        json.loads((folder / "expected.json").read_text()),
    )
    assert_allclose(answers(name, model)[-5:], expected[name], rtol=1e-9, atol=1e-14)
    assert model.summary()


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_recipes_of_every_version_apply(version, tmp_path):
    PRICES[:8].to_csv(new := tmp_path / "new.csv", date_format="%d/%m/%Y")
    result = CliRunner().invoke(main, ["apply", str(FOLDER / f"v{version}/recipe.zip"), str(new)])
    found = pd.read_csv(io.StringIO(result.stdout), index_col=0, parse_dates=True)
    changes = PRICES.pct_change().assign(**{"2Y": PRICES["2Y"].diff()})[1:]
    design = changes.assign(**{"1Y": 1.0}).to_numpy()
    slopes = np.linalg.lstsq(design[:-1], changes["1Y"][1:], rcond=None)[0]
    assert list(found.index) == list(PRICES.index[1:8])
    assert_allclose(found["1Y[t+1]"], design[:7] @ slopes, rtol=1e-8)


def _shape(value):
    """The records in a document, each with its field names."""
    if isinstance(value, dict):
        yield value.get("type"), *sorted(value)
    for part in (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    ):
        yield from _shape(part)


def test_the_format_does_not_change_without_a_new_version(tmp_path):
    def records(paths):
        return {
            r
            for path in paths
            for r in _shape(json.loads(zipfile.Path(path, "model.json").read_text()))
        }

    for name, make in MODELS.items():
        ep.save(make(), tmp_path / f"{name}.zip")
    save_by_command(tmp_path / "recipe.zip")
    assert records(tmp_path.iterdir()) == records((FOLDER / f"v{FORMAT_VERSION}").glob("*.zip"))


DAYS = pd.date_range("2020", periods=5)


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index(["a", "金利", "=1", "", "\ud800"], dtype=object, name="series"),
        pd.Index([7203, 6758, 1, 2, 3], name=0),
        pd.Index([0.25, 0.5, 1, 2, np.inf]),
        pd.Index(["a", 1, 2.5, ("b", 2), datetime.date(2020, 1, 1)], tupleize_cols=False),
        pd.Index([np.int32(1), DAYS[0], pd.Period("2020Q1"), None, False], dtype=object),
        pd.RangeIndex(10, 0, -2),
        pd.MultiIndex.from_arrays([list("aabbc"), DAYS], names=["x", None]),
        pd.CategoricalIndex(list("edcba"), ordered=True),
        pd.Index([1, 2, 3, 4, 5], dtype="Int64"),
        DAYS,
        DAYS.tz_localize("Asia/Tokyo"),
        DAYS.to_period("D"),
        DAYS - DAYS[0],
    ],
)
def test_labels_keep_their_types(again, labels):
    frame = X.set_axis(labels, axis=1)
    loaded = again(ep.PCA(2).fit(frame))
    found = loaded.loadings().index
    assert (type(found), found.dtype, found.names) == (type(labels), labels.dtype, labels.names)
    assert [(type(x), x) for x in found] == [(type(x), x) for x in labels]
    assert_allclose(loaded.transform(frame.iloc[:, ::-1]), loaded.transform(frame))


def test_options_that_are_not_data(again):
    loaded = again(ep.PCR(cv=KFold(3), max_components=np.int64(3)).fit(X, Y))
    assert len(loaded.cv_mse_) == 4
    with pytest.raises(ep.InputError, match="KFold, not saved"):
        loaded.fit(X, Y)
    assert isinstance(
        again(ep.PCA(1).set_output(transform="pandas").fit(X)).transform(X), pd.DataFrame
    )


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (path := tmp_path / "model.zip").write_text("old")
    with pytest.raises(NotFittedError):
        ep.save(ep.PCA(), path)
    with pytest.raises(ep.InputError, match="A frozenset cannot be saved"):
        ep.save(ep.PCA().fit(X.rename(columns={"1Y": frozenset()})), path)
    with pytest.raises(ep.InputError, match="not a Count"):
        ep.save(ep.select_components(X), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def _rewritten(tmp_path, member, change):
    with (
        zipfile.ZipFile(FOLDER / "v1/pca.zip") as old,
        zipfile.ZipFile(tmp_path / "new.zip", "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return tmp_path / "new.zip"


class _Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_newer_oversized_and_pickled_files_are_refused(tmp_path):
    np.save(pickled := io.BytesIO(), np.array([_Touch(tmp_path / "ran")]))
    for member, change, message in (
        (
            "model.json",
            lambda b: b.replace(b'"version": 1', b'"version": 99'),
            "version 99.*Upgrade",
        ),
        ("model.json", lambda b: b.replace(b'"spectrum",', b'"os.system",'), "damaged"),
        ("arrays/0.npy", lambda b: b + bytes(10**8), "too large"),
        (
            "arrays/0.npy",
            lambda b: b.replace(b"(5,), }" + b" " * 11, b"(500000000000,), }"),
            "size that it states",
        ),
        ("arrays/0.npy", lambda b: pickled.getvalue(), "damaged"),
    ):
        with pytest.raises(ep.InputError, match=message):
            ep.load(_rewritten(tmp_path, member, change))
    assert not (tmp_path / "ran").exists()
    with pytest.raises(ep.InputError, match="No such file"):
        ep.load(tmp_path / "absent.zip")


@pytest.mark.parametrize("seed", range(60))
def test_damage_gives_an_error_or_the_same_model(tmp_path, seed):
    generator, data = np.random.default_rng(seed), bytearray((FOLDER / "v1/pcr.zip").read_bytes())
    at = generator.integers(len(data))
    data[at : at + generator.choice([1, 1, 9, 10**6])] = generator.bytes(1)
    (tmp_path / "model.zip").write_bytes(data)
    try:
        model = ep.load(tmp_path / "model.zip")
    except ep.InputError as error:
        assert str(error).startswith("Cannot load")
    else:
        assert_array_equal(model.predict(X), ep.load(FOLDER / "v1/pcr.zip").predict(X))


@pytest.mark.parametrize("zone", [tz.gettz("Europe/London"), tz.tzutc(), tz.tzoffset(None, -12600)])
def test_dateutil_time_zones_load_again(again, zone):
    try:
        frame = X.set_axis(pd.date_range("2020-03", periods=len(X), tz=zone))
    except AttributeError:
        pytest.skip("this pandas cannot read this dateutil's zone files")
    stream = again(ep.PCA(2, half_life=9).partial_fit(frame[:20])).partial_fit(frame[20:])
    assert_allclose(stream.components_, ep.PCA(2, half_life=9).fit(frame).components_)
    labels = pd.date_range("2020", periods=5, freq="QS", tz=zone)
    found = again(ep.PCA(2).fit(X.set_axis(labels, axis=1))).loadings().index
    assert list(map(str, found)) == list(map(str, labels))


def test_hard_case_1_through_a_memory_map_and_a_saved_stream(again, tmp_path):
    draws = Draws(1)
    for data in (
        (100 + 0.01 * draws.F(2000, 8, 2, 0.3)).astype("float32"),
        1e8 + draws.F(2000, 8, 2, 0.3),
    ):
        np.save(path := tmp_path / f"{data.dtype}.npy", data)
        mapped = np.load(path, mmap_mode="r")
        assert_exact(again(ep.PCA().fit(mapped)), data)
        for first in ep.PCA().fit(mapped[:700]), ep.PCA().partial_fit(mapped[:700]):
            assert_exact(again(first).partial_fit(mapped[700:]), data)
