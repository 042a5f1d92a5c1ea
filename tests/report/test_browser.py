"""Pages as headless Chromium shows them, opened from files with the network off."""

import re
import shutil
from base64 import b64decode

import pytest
from click.testing import CliRunner
from oracles import Draws
from playwright.sync_api import sync_playwright
from results import NAMES, X, Y, result

import eigenpanel as ep
from eigenpanel.cli.main import main

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PHONE, DESKTOP, PAPER = 360, 1280, 680  # pixels; the last is A4 less its margins
IMAGES = """[...document.images].map(image => ({
    source: image.currentSrc, natural: image.naturalWidth, width: image.width, alt: image.alt}))"""
CUT_TEXTS = """() => {
    const frame = document.querySelector("svg").getBoundingClientRect();
    return [...document.querySelectorAll("text")].filter(text => {
        const box = text.getBoundingClientRect();
        return box.left < frame.left - 1 || box.right > frame.right + 1
            || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
    }).map(text => text.textContent);
}"""


@pytest.fixture(scope="module")
def browser():
    if (program := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def tab(browser):
    context = browser.new_context(offline=True)
    yield context.new_page()
    context.close()


def assert_legible(tab, file):
    events = []
    tab.on("request", lambda request: events.append(request.url))
    for event in "console", "dialog", "pageerror":
        tab.on(event, lambda message: events.append(str(message)))
    sources = set()
    for width, media in (PHONE, "screen"), (DESKTOP, "screen"), (PAPER, "print"):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(media=media)
        tab.goto(file.as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        images = tab.evaluate(IMAGES)
        assert images
        for image in images:
            # Its text is 12 pixels high at the natural size, and must stay 9.
            assert image["natural"] > 0 and image["width"] >= 0.75 * image["natural"]
            assert re.fullmatch(r"Chart: .+\. .*\d.*", image["alt"])
            sources.add(image["source"])
    assert set(events) == {file.as_uri()}
    assert tab.evaluate("[...document.links].every(a => document.querySelector(a.hash))")
    for source in sources:
        tab.set_content(b64decode(source.partition(",")[2]).decode())
        assert tab.evaluate(CUT_TEXTS) == []


@pytest.mark.parametrize(
    "kind", ["pca", "count", "inference", "risk", "curve", "rolling", "rolling_pcr", "forecast"]
)
def test_pages_fit_a_phone_a_desktop_and_paper(tab, tmp_path, kind):
    ep.write_report(result(kind), file := tmp_path / "page.html", X, Y)
    assert_legible(tab, file)


def test_thousands_of_series(tab, tmp_path):
    data = Draws(0).F(50, 5000, 3, 1)
    ep.write_report(ep.PCA(3).fit(data), file := tmp_path / "page.html", data)
    assert_legible(tab, file)


@pytest.mark.parametrize(
    "line",
    [
        "pca yields/treasury-par-1990-2024.csv",
        "pca fred-md/2025-06.csv",
        "pca stocks/sp500-members-2013-2018.csv.gz -k 4",
        "regress islr/Hitters.csv --target Salary",
    ],
)
def test_pages_of_real_files(tab, data, tmp_path, line):
    (command, name, *options), file = line.split(), tmp_path / "page.html"
    CliRunner().invoke(main, [command, str(data / name), *options, "-o", str(file)])
    assert file.stat().st_size < 3e6 and "95% intervals" in file.read_text("utf-8")
    assert_legible(tab, file)


def test_labels_are_shown_as_they_are_spelled_and_the_page_prints(tab, tmp_path):
    ep.write_report(result("pca"), file := tmp_path / "page.html", X)
    tab.goto(file.as_uri())
    assert set(NAMES) <= set(tab.get_by_role("rowheader").all_inner_texts())
    assert tab.evaluate("document.scripts.length") == 0
    assert 2 <= len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4"))) <= 5
