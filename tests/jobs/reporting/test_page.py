"""The report in a real browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import aste
from tests.jobs.reporting.outputs import Review, read_csv, write_output

expect.set_options(timeout=30_000)
MARKUP = "</script><img src=x onerror=alert(1)>"
SENTENCE = f"😍😍 {MARKUP} $data &amp; {'x' * 150} is <b>odd</b>"
FAULTY, SOUND = ("Batteries", "weak", "negative"), ("the battery", "strong", "positive")
REVIEWS = [
    *(
        Review([FAULTY if n < (18 if month > 10 else 2) else SOUND], "Phone", f"2024-{month}-09")
        for month in range(1, 13)
        for n in range(20)
    ),
    *(Review([(f"part {n}", "fine", "neutral")], "Tablet") for n in range(25)),
    *[Review([("screen", "sharp", "positive"), ("Screen", "dim", "negative")], "Tablet")] * 3,
    *[Review([(None, "Loved", "positive", "Loved it!")], "Tablet")] * 4,
    *[Review([(MARKUP, "<b>odd</b>", "negative", SENTENCE), ("=1+1", "so", "neutral")], MARKUP)]
    * 2,
    Review([], None, status="empty"),
    Review([], "Phone", status="other_language"),
]


def made(folder, reviews, **options):
    write_output(folder, reviews)
    return Path(aste.report(folder, **options)).as_uri()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    return made(tmp_path_factory.mktemp("out"), REVIEWS, group_by="product", date_column="date")


@pytest.fixture
def report(page, address):
    """The open report. It may ask for no other file, and the browser may refuse it nothing."""
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(address)
    page.wait_for_selector("summary")
    yield page
    assert (set(requests), messages) == ({address}, [])


def names(page):
    return page.locator("#aspects summary bdi")


def opened(page, name):
    row = page.locator("details", has=page.get_by_text(name, exact=True)).first
    row.locator("summary").click()
    row.locator(".detail").wait_for()
    return row


def test_aspects_are_ranked_with_their_split_and_every_review_is_accounted_for(report):
    assert report.inner_text("#coverage") == (
        "274 of 276 reviews mined, 274 with an opinion. 2 skipped: 1 empty, 1 in another language."
    )
    assert names(report).all_inner_texts()[:2] == ["battery", "screen"]
    first = report.locator("#aspects summary").first
    assert first.locator(".total, .count").all_inner_texts() == ["240", "77%", "0%", "0%", "23%"]
    assert (
        report.locator("#criticised canvas").get_attribute("aria-label").startswith("battery: 56")
    )

    row = opened(report, "battery")
    assert row.locator(".opinions li").all_inner_texts() == ["strong 184", "weak 56"]
    assert row.locator("mark.aspect").all_inner_texts() == ["the battery", "Batteries"]
    assert "Includes: batteries." in row.inner_text()

    implicit = opened(report, "No aspect named")
    assert implicit.locator("mark").all_inner_texts() == ["Loved"]
    expect(report.locator("#aspects")).not_to_contain_text("No aspect named")


def test_search_sorting_and_the_group_filter_narrow_the_list(report):
    expect(names(report)).to_have_count(20)
    report.click("#more")
    expect(names(report)).to_have_count(29)
    report.select_option("#order", "negative")
    assert names(report).all_inner_texts()[:2] == ["battery", MARKUP]
    for query, expected in {"The BATTERIES": ["battery"], "dim": ["screen"], "(.*": []}.items():
        report.fill("#search", query)
        expect(names(report)).to_have_text(expected)

    report.fill("#search", "")
    report.select_option("#group", label="Phone (241)")
    expect(names(report)).to_have_text(["battery"])
    expect(report.locator("#coverage")).to_contain_text("1 skipped: 1 in another language")
    report.select_option("#group", label="(blank) (1)")
    expect(report.locator("#shown")).to_have_text("No aspect was found.")


def test_a_rise_leads_to_its_trend_and_on_to_its_group(report):
    rise = report.locator("#rises li").filter(has_text="battery:")
    expect(rise).to_have_text(
        "battery: 90% (36 of 40) negative since Nov 2024, up from 10% (20 of 200) before."
    )

    rise.get_by_role("button").click()
    canvas = report.locator("details[open] canvas")
    drawn = canvas.evaluate("canvas => Chart.getChart(canvas).data.datasets.map(set => set.data)")
    assert drawn == [[20] * 12, [10] * 10 + [90] * 2]

    report.locator(".groups").get_by_text("Phone").click()
    expect(report.locator("#group option:checked")).to_have_text("Phone (241)")
    expect(report.locator("details[open] .detail")).to_have_count(1)


def test_markup_stays_text_and_a_download_holds_no_formula(report):
    report.select_option("#group", label=f"{MARKUP} (2)")

    row = opened(report, MARKUP)

    assert row.locator("blockquote bdi").text_content() == SENTENCE
    assert row.locator("mark").all_text_contents() == [MARKUP, "<b>odd</b>"]
    assert report.locator("img, details b").count() == 0
    with report.expect_download() as download:
        report.click("#download")
    rows = [(r["group"], r["aspect"], r["reviews"]) for r in read_csv(download.value.path())]
    assert rows == [(MARKUP, MARKUP, "2"), (MARKUP, "'=1+1", "2")]


def test_a_phone_needs_no_sideways_scrolling_and_names_each_sentiment(report):
    report.set_viewport_size({"width": 340, "height": 700})
    report.reload()

    opened(report, MARKUP)
    row = opened(report, "battery")

    assert report.evaluate("document.documentElement.scrollWidth") == 340
    assert row.locator(".count:visible").all_inner_texts() == ["77% positive", "23% negative"]


def test_a_model_without_sentiment_gets_no_split(page, tmp_path):
    reviews = [Review([("soup", "hot", None)], date="2024-01-01")]
    page.goto(made(tmp_path, reviews, group_by="product", date_column="date"))

    row = opened(page, "soup")

    assert row.locator("mark").all_inner_texts() == ["soup", "hot"]
    assert "negative" not in page.inner_text("main").lower()


def test_output_without_a_triplet_has_a_report_that_says_so(page, tmp_path):
    page.goto(made(tmp_path, [Review([], date="2024-01-01")], date_column="date"))

    expect(page.locator("#shown")).to_have_text("No aspect was found.")
    expect(page.locator("#rises")).to_contain_text("too few dated reviews")
