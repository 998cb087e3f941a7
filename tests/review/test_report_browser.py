"""The report in headless Chromium."""

import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from tables import mixed_table

import pellucid

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.skipif(CHROMIUM is None, reason="the report's browser tests need chromium on the PATH"),
    pytest.mark.filterwarnings("ignore::pellucid.PellucidWarning"),
]
MARKUP = """</script><script>document.title='x'</script><img src="x.png">&amp;{{7}}"""
FILL = """cells => {
  for (const [column, value] of Object.entries(cells)) {
    const field = document.getElementById("x" + column);
    if (field.tagName === "SELECT") {
      field.value = value ? [...field.options].find(option => option.text === value)?.value ?? -2 : -1;
    } else field.value = value;
    field.dispatchEvent(new Event("input", {bubbles: true}));
  }
  const chances = [...document.querySelectorAll("[data-chance]")].map(cell => Number(cell.value));
  return [chances, document.getElementById("prediction").textContent];
}"""


@cache
def case(name):
    """A model, its report, and rows that it has not seen."""
    X, y = mixed_table(n_rows=640, n_classes=7 if name == "seven" else 2)
    model = pellucid.FuzzyNetClassifier() if name == "fuzzy" else pellucid.RuleNetClassifier()
    if name in ("dates", "times"):
        X["age"] = pd.Timestamp("1960-01-01") + pd.to_timedelta((X.age * 9000).round(), unit="h")
        X["age"] = X.age.dt.floor("D") if name == "dates" else X.age
    if name == "markup":
        X = X.replace({"south": f"s{MARKUP}"}).rename(columns=lambda column: column + MARKUP)
        y = (y + MARKUP).rename(MARKUP)
    model.fit(X[:500], y[:500])
    model = model.with_cutoff(0.325) if name == "two" else model
    options = {"test": (X[500:], y[500:]), "by": X.columns[3], "show_values": True, "n_refits": 2}
    return model, pellucid.report(model, X[:500], y[:500], **options), X[600:].replace({"west": "unseen"})


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report. The test fails if the page asks for any other file, or writes to the console."""
    page, path, requests, messages = browser.new_page(offline=True), tmp_path / "report.html", [], []
    page.set_default_timeout(10_000)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(str(error)))

    def open_report(name, framed=False):
        report = case(name)[1]
        path.write_text(f'<meta charset="utf-8">{report._repr_html_()}' if framed else report, "utf-8")
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert (requests, messages) == ([path.as_uri()], [])


def typed(cell, name):
    if pd.isna(cell):
        return ""
    return cell.isoformat()[: 10 if name == "dates" else 19] if isinstance(cell, pd.Timestamp) else str(cell)


@pytest.mark.parametrize("name", ["two", "seven", "dates", "times", "fuzzy", "markup"])
def test_the_form_gives_what_the_model_gives(opened, name):
    (model, _, rows), page = case(name), opened(name)
    spec = model.spec
    assert 0 in spec.network.columns and rows.iloc[:, 0].isna().any()
    cells = [{str(k): typed(row[k], name) for k in spec.network.columns} for row in rows.itertuples(index=False)]
    chances, predictions = zip(*(page.evaluate(FILL, row) for row in cells), strict=True)
    expected = model.predict_proba(rows)
    np.testing.assert_allclose(chances, expected if spec.positive is None else expected[:, [spec.positive]], atol=1e-12)
    assert list(predictions) == model.predict(rows).tolist()


@pytest.mark.parametrize("name", ["two", "seven", "dates", "markup"])
def test_the_form_picks_the_rows_that_the_account_does(opened, name):
    (model, _, rows), page = case(name), opened(name)
    read = "rows => rows.map(row => [...row.querySelectorAll('td')].map(cell => cell.textContent))"
    for k, row in enumerate(rows[:20].itertuples(index=False)):
        page.evaluate(FILL, {str(column): typed(row[column], name) for column in model.spec.network.columns})
        shown = page.locator("[data-block]:not(.off)").evaluate_all(read)
        account = model.explain_row(rows[k : k + 1]).to_frame()[1:-1]
        assert [cells[0] for cells in shown] == account.row.tolist()
        points = [list(map(float, cells[1:])) for cells in shown]
        np.testing.assert_allclose(points, account.filter(like="points"), rtol=0, atol=0.0051)


def test_the_rows_that_apply_add_up_to_the_chance(opened):
    page = opened("two")
    points = [float(text or 0) for text in page.locator("[data-points]").all_text_contents()]
    assert float(page.text_content("[data-total]")) == pytest.approx(sum(points), abs=0.05)
    chance = float(page.get_attribute("[data-chance]", "value"))
    assert chance == pytest.approx(1 / (1 + 2 ** (-sum(points) / 20)), abs=1e-3)


def test_the_slider_and_the_form_work_from_the_keyboard(opened):
    (model, report, _), page = case("two"), opened("two")
    k, found = model.spec.positive, report.findings.validation

    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#cutoff")
    for cutoff in (0.325, 0.33, 0.34):
        flagged, truth = found.probabilities[:, k] > cutoff, found.truth == k
        assert page.get_attribute("#cutoff", "aria-valuetext") == f"{100 * cutoff:g}%"
        assert page.text_content("[data-stop=fp]") == str((flagged & ~truth).sum())
        assert page.text_content("[data-stop=sensitivity]") == f"{flagged[truth].mean():.1%}"
        assert page.text_content("[data-stop=npv]") == f"{(~truth[~flagged]).mean():.1%}"
        page.keyboard.press("ArrowRight")

    chance, start = page.locator("[data-chance]"), page.text_content("[data-chance]")
    tab_to("#x0")
    page.keyboard.type("-")
    expect(page.get_by_role("alert")).to_have_text("Complete age, or clear it for a blank.")
    expect(chance).to_be_hidden()
    page.keyboard.type("5")
    page.keyboard.press("Enter")
    expect(chance).to_be_visible()
    expect(chance).not_to_have_text(start)
    tab_to("button")
    page.keyboard.press("Enter")
    expect(chance).to_have_text(start)


def test_the_slider_follows_the_chosen_class(opened):
    page, found = opened("seven"), case("seven")[1].findings.validation
    page.select_option("#cutoff-class", "d")
    assert page.text_content("[data-stop=tp]") == str(((found.probabilities[:, 3] > 0.5) & (found.truth == 3)).sum())


def test_a_notebook_gets_a_working_frame(opened):
    frame = opened("two", framed=True).frame_locator("iframe")
    frame.get_by_role("link", name="What if").click()
    expect(frame.locator("[data-chance]")).to_be_in_viewport()
    expect(frame.locator("[data-chance]")).to_contain_text("%")


def test_names_stay_text(opened):
    page = opened("markup")
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert MARKUP in page.title() and MARKUP in page.text_content("h1")
    assert page.text_content("label[for=x0]") == f"age{MARKUP}"


@pytest.mark.parametrize("name", ["two", "seven", "markup"])
def test_the_page_fits_a_phone(opened, name):
    page = opened(name)
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
