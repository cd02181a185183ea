"""The counts, the exports, the options and the refusals of `aste report`."""

import random
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import aste
from aste.jobs.reporting.examples import parts_of
from tests.jobs.mining.outputs import contents
from tests.jobs.reporting.outputs import Review, content, overall, read_csv, write_output
from tests.support import run

pytestmark = pytest.mark.usefixtures("in_empty_folder")
FORMAT_1 = Path(__file__).parents[1] / "mining/format1/mined"
SOME = [
    Review([("battery", "weak", "negative")], "Phone", "2024-01-05"),
    Review([("charge", "quick", "positive")], "Tablet", "2024-01-06"),
]
SPELLINGS = {"Battery": "battery", "the batteries": "battery", "screen": "screen", None: None}


def verdict(sentiments):
    sides = set(sentiments) - {"neutral"}
    return "mixed" if len(sides) == 2 else sides.pop() if sides else "neutral"


@pytest.mark.parametrize("seed", range(3))
def test_every_count_equals_a_count_of_reviews_by_hand(seed):
    chance = random.Random(seed)
    choices = [*SPELLINGS, "Battery"], ["ok", "OK", "odd"], ["positive", "neutral", "negative"]
    reviews = [
        Review(
            [tuple(map(chance.choice, choices)) for _ in range(chance.randrange(6))],
            chance.choice(["a", "b", " b ", None]),
            chance.choice(["2024-01-01", "2024-01-02", "2024-01-02", None]),
        )
        for _ in range(150)
    ]
    aspects, opinions, trend = Counter(), Counter(), Counter()
    for review in reviews:
        said = defaultdict(set)
        for aspect, opinion, sentiment in review.said:
            for name in (SPELLINGS[aspect] or "(no aspect named)", "(any aspect)"):
                said[name].add((opinion.lower(), sentiment))
        for scope in [("all", ""), ("group", (review.product or "").strip())]:
            for name, pairs in said.items():
                kind = verdict(sentiment for _, sentiment in pairs)
                aspects.update([(*scope, name, "reviews"), (*scope, name, kind)])
                opinions.update((*scope, name, *p, "reviews") for p in pairs if "any" not in name)
                for count in {"reviews", kind} & {"reviews", "negative"} if review.date else ():
                    trend[*scope, name, review.date, count] += 1
    write_output("out", reviews)

    aste.report("out", group_by="product", date_column="date", csv="csv")

    for name, keys, expected in [
        ("aspects", 3, aspects),
        ("opinions", 5, opinions),
        ("trend", 4, trend),
    ]:
        rows = [list(row.items()) for row in read_csv(f"csv/{name}.csv")]
        counts = {
            (*(value for _, value in row[:keys]), column): int(count)
            for row in rows
            for column, count in row[keys:]
        }
        assert Counter(counts) == expected
    for name, cell in overall("out").items():
        assert cell["mixed"] == aspects["all", "", name, "mixed"]
        assert cell["trend"][1][1] == trend["all", "", name, "2024-01-02", "negative"]


@given(st.data(), st.text(min_size=1, max_size=40), st.integers(0, 99))
def test_marked_parts_are_exactly_the_spans_even_where_they_overlap(data, sentence, shift):
    row, spans = {"sentence": sentence, "sentence_start": shift}, {}
    for role in ("aspect", "opinion"):
        start = data.draw(st.integers(0, len(sentence) - 1))
        end = data.draw(st.integers(start + 1, len(sentence)))
        row |= {f"{role}_start": start + shift, f"{role}_end": end + shift}
        spans[role] = set(range(start, end))

    parts = parts_of(row)

    assert "".join(text for text, _ in parts) == sentence
    roles = [roles for text, roles in parts for _ in text]
    assert {role: {i for i, each in enumerate(roles) if role in each} for role in spans} == spans


def test_no_exported_cell_is_a_formula():
    formulas = ["=SUM(A1)", "+1+1", "-2+3", "@cmd", " =1", "＝1"]
    reviews = [Review([(each, each, "negative", each)], each, "a;=1") for each in formulas]
    write_output("out", reviews, kept=("=product", "note"))

    aste.report("out", group_by="=product", csv="csv")

    triplets = read_csv("csv/triplets.csv")
    assert [row["'=product"] for row in triplets] == [f"'{each}" for each in formulas]
    assert (triplets[0]["note"], triplets[0]["merged_aspect"]) == ("a;'=1", "'=sum(a1)")
    assert {path.name for path in Path("csv").iterdir()} == {
        "aspects.csv",
        "opinions.csv",
        "triplets.csv",
    }
    for path in Path("csv").iterdir():
        cells = [cell for row in read_csv(path) for pair in row.items() for cell in pair]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_a_long_export_is_in_order():
    write_output("out", [Review([(f"a{n}", "b", None) for n in range(i, 9000)]) for i in (0, 8000)])

    aste.report("out", group_by="product", csv="csv")

    rows = [(row["scope"], -int(row["reviews"])) for row in read_csv("csv/aspects.csv")]
    assert len(rows) == 2 * 9001 and rows == sorted(rows)


def test_paths_and_column_names_are_no_patterns_or_queries():
    out, column = "it's [1]/part=7", 'x"; drop table reviews; --'
    write_output(out, SOME, kept=(column, "number"))

    aste.report(out, group_by=column, date_column="number")

    assert [scope["name"] for scope in content(out)["scopes"]] == ["", "Phone", "Tablet"]
    assert content(out)["periods"] == ["5 Jan 2024", "6 Jan 2024"]


def test_options_last_until_they_are_changed_or_turned_off():
    write_output("out", SOME)
    Path("s.csv").write_text("power, battery, charge")
    aste.report("out", group_by="Product", synonyms="s.csv")
    Path("s.csv").unlink()
    before = contents("out")

    aste.report("out")
    assert contents("out") == before
    assert (overall("out")["power"]["reviews"], content("out")["groupBy"]) == (2, "product")

    aste.report("out", group_by="", synonyms="")
    assert "charge" in overall("out") and content("out")["groupBy"] is None


def test_a_page_that_would_be_too_large_loses_its_least_important_part(monkeypatch):
    chance = random.Random(0)
    said = [(f"part {n % 20}", chance.randbytes(30).hex(), "negative") for n in range(600)]
    write_output("out", [Review([each], str(n // 20)) for n, each in enumerate(said)])
    monkeypatch.setattr("aste.jobs.reporting.page.MAX_DATA_BYTES", 30_000)

    aste.report("out", group_by="product")

    cells = content("out")["cells"]
    assert len(overall("out")) == 21 and overall("out")["part 19"]["said"]
    assert {cell["scope"] for cell in cells} == set(range(31))
    assert cells[-1]["said"] is None


def test_format_1_is_reported_and_left_as_it_is():
    shutil.copytree(FORMAT_1, "out")
    before = contents("out")

    result = run("report", "out", "--group-by", "place")

    assert (result.stdout, result.stderr) == (f"{Path('out/report.html').absolute()}\n", "")
    assert content("out")["scopes"][0]["statuses"] == {"ok": 2, "empty": 1}
    assert "soup" in overall("out")
    assert before.items() < contents("out").items()


def test_output_in_s3_is_reported_and_exported_there(s3):
    write_output(f"{s3}/out", SOME)

    assert aste.report(f"{s3}/out", group_by="product", csv=f"{s3}/csv") == f"{s3}/out/report.html"
    aste.report(f"{s3}/out")

    assert content(f"{s3}/out")["groupBy"] == "product"
    assert [b'"battery"' in file for file in contents(f"{s3}/csv").values()] == [True] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "out/reviews"}, "not finished output"),
        ({"out": "out/summary.json"}, "not finished output"),
        ({"group_by": "shop"}, "no kept column 'shop'.*--group-by one of 'product', 'date'"),
        ({"date_column": "product"}, "mostly holds no dates"),
        ({"date_column": "date", "date_format": "DD/MM/YYYY"}, "not a format"),
        ({"date_column": "date", "date_format": "%Q"}, "not a format"),
        ({"date_format": "%d/%m/%Y"}, "needs --date-column"),
        ({"synonyms": "none.csv"}, "no synonym file"),
        ({"csv": "out/summary.json"}, "it is a file"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(options, message):
    write_output("out", SOME)
    before = contents("out")

    with pytest.raises(aste.AsteError, match=message):
        aste.report(**{"out": "out"} | options)
    assert contents("out") == before


@pytest.mark.parametrize(
    ("name", "replacement", "message"),
    [
        ("triplets/part-000001.parquet", None, "removed from the tables"),
        ("reviews/part-000000.parquet", b"half a file", "part-000000.parquet is damaged"),
        ("report.html", b"<p>My own notes", "not written by aste"),
        (".report.json", b'{"synonyms": 1}', "is damaged"),
    ],
)
def test_damaged_output_and_another_authors_page_are_refused(name, replacement, message):
    write_output("out", SOME)
    Path("out", name).write_bytes(replacement) if replacement else Path("out", name).unlink()

    with pytest.raises(aste.AsteError, match=message):
        aste.report("out")


def test_output_that_changes_while_it_is_read_gives_no_report(monkeypatch):
    write_output("out", SOME)
    monkeypatch.setattr(
        "aste.jobs.reporting.report.export", lambda *_: write_output("out", 2 * SOME)
    )

    with pytest.raises(aste.AsteError, match="while it was being read"):
        aste.report("out", csv="csv")
    assert not Path("out/report.html").exists()
