"""report.html in a real browser."""

import base64
import io
import re
import shutil

import pytest
from fontTools.ttLib import TTFont
from report_language import english_in, in_language

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OVERFLOWING = """[...document.querySelectorAll('html, body *')].filter(element => {
    const box = element.getBoundingClientRect();
    return box.width && (box.left < 0 || box.right > innerWidth + 0.5
        || (element.clientWidth && element.scrollWidth > element.clientWidth + 1));
}).map(element => element.outerHTML.slice(0, 100))"""


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])
        yield browser
        browser.close()


@pytest.mark.parametrize(
    ("name", "language"),
    [(name, "en") for name in ("published", "numbers", "twelve", "awkward")]
    + [(name, language) for name in ("series", "rare", "ten") for language in ("zh", "en")],
)
def test_the_page_stands_alone_with_no_error_and_fits_a_phone_and_a_desktop(browser, request, name, language, tmp_path):
    results = request.getfixturevalue(name)
    if results.language != language:
        results = in_language(results, language, tmp_path / "results")
    address = shutil.copyfile(results.folder / "report.html", tmp_path / "alone.html").as_uri()
    requests, errors = [], []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("request", lambda sent: requests.append(sent.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        for width in (320, 390, 900, 990, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(OVERFLOWING) == []
        loaded = page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
        assert loaded == [True] * len(list(results.folder.glob("figures/*.svg")))
        assert page.locator("h2").first.inner_text() == {"en": "Verdict", "zh": "结论"}[language]
        assert page.get_attribute("html", "lang") == language
        assert page.locator("b, i, u").count() == 0
        text = page.inner_text("body")
        for data, table in results.tables.items():
            assert data in text and all(column.name in text for column in table.columns + table.target_columns)
        fonts = page.evaluate("Promise.all([...document.fonts].map(font => font.load())).then(all => all.length)")
        assert fonts == (name not in ("published", "numbers", "twelve"))
        if language == "zh":
            page.evaluate("document.querySelectorAll('code').forEach(code => code.remove())")
            assert english_in(page.inner_text("body") + page.title()) == set()
    assert [url for url in requests if not url.startswith("data:")] == [address] and errors == []


def test_the_page_carries_the_chinese_characters_that_it_uses(awkward):
    page = (awkward.folder / "report.html").read_text(encoding="utf-8")
    font = TTFont(io.BytesIO(base64.b64decode(re.search(r"font/woff;base64,([^)]+)", page)[1])))
    assert set(map(ord, "西瓜好含糖率")) <= font.getBestCmap().keys()
