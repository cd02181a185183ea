"""`mine` keeps the report up to date."""

import os
from pathlib import Path

import pytest

import aste
from aste.jobs.reporting.refresh import refresh_report
from tests.jobs.mining.conftest import mined_texts  # noqa: F401
from tests.jobs.mining.outputs import contents, rows
from tests.jobs.reporting.outputs import content

HEADER, ROW = "text,Shop,status\n", "Great soup 😍 and <b>slow</b> service.,North,2024-03-04\n"


@pytest.fixture(autouse=True)
def with_report(in_empty_folder, mined_texts, monkeypatch):  # noqa: F811
    monkeypatch.setattr("aste.jobs.mine.refresh_report", refresh_report)
    Path("a.csv").write_text(HEADER + ROW)


def test_a_later_run_keeps_the_options_and_their_columns():
    aste.mine("a.csv", "out", group_by="shop", date_column="status")
    Path("s.csv").write_text("starter, soup")
    aste.report("out", synonyms="s.csv")
    Path("a.csv").write_text(HEADER + 2 * ROW)

    aste.mine("a.csv", "out")

    report = content("out")
    assert (report["groupBy"], report["periods"]) == ("shop", ["4 Mar 2024"])
    assert report["scopes"][1]["statuses"] == {"ok": 2}
    assert "starter" in Path("out/.report.json").read_text()


def test_what_is_marked_is_what_was_mined():
    Path("a.csv").write_text(f"{HEADER}Hello 😍. {ROW}")

    aste.mine("a.csv", "out")

    said = [each for cell in content("out")["cells"] for each in cell["said"].values()]
    marked = {
        tuple(
            "".join(text for text, roles in parts if role in roles)
            for role in ("aspect", "opinion")
        )
        for each in said
        for _, parts in each["examples"]
    }
    assert marked and marked <= {(t["aspect"] or "", t["opinion"]) for t in rows("out/triplets")}


def test_with_nothing_new_only_a_missing_or_outdated_report_is_written():
    aste.mine("a.csv", "out", keep=["shop"], date_column="status")
    before, written = contents("out"), os.stat("out/report.html").st_mtime_ns

    aste.mine("a.csv", "out", keep=["shop"], date_column="status")
    assert (contents("out"), os.stat("out/report.html").st_mtime_ns) == (before, written)

    os.remove("out/report.html")
    aste.mine("a.csv", "out", keep=["shop"])
    assert contents("out") == before

    aste.mine("a.csv", "out", keep=["shop"], group_by="shop")
    assert content("out")["groupBy"] == "shop"


def test_a_failed_report_fails_no_run_and_the_next_makes_up_for_it(monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr("aste.jobs.reporting.report.render", lambda *_: 1 / 0)
        assert aste.mine("a.csv", "out", group_by="shop")["reviews"] == 1
    assert "report.html is not up to date" in capsys.readouterr().err

    aste.mine("a.csv", "out")

    assert content("out")["groupBy"] == "shop"


@pytest.mark.parametrize("name", ["report.html", ".report.json"])
def test_a_file_that_is_not_ours_is_left_alone_and_stops_no_mining(name, capsys):
    aste.mine("a.csv", "out")
    Path("out", name).write_text("My own notes")
    Path("a.csv").write_text(HEADER + 2 * ROW)

    assert aste.mine("a.csv", "out")["reviews"] == 2
    assert Path("out", name).read_text() == "My own notes"
    assert "not up to date" in capsys.readouterr().err


def test_ambiguous_dates_cost_only_the_trend(capsys):
    Path("a.csv").write_text(HEADER + ROW.replace("2024-03-04", "03/04/2024"))

    aste.mine("a.csv", "out", date_column="status")

    assert "ambiguous" in capsys.readouterr().err and "ambiguous" in content("out")["dateNote"]
    aste.mine("a.csv", "out", date_format="%d/%m/%Y")
    assert content("out")["periods"] == ["3 Apr 2024"]


def test_overwriting_with_other_input_says_which_option_is_lost(capsys):
    aste.mine("a.csv", "out", group_by="shop")
    Path("b.txt").write_text("Great soup.")

    aste.mine("b.txt", "out", overwrite=True)

    assert "loses --group-by 'shop'" in capsys.readouterr().err
    assert content("out")["groupBy"] is None


@pytest.mark.parametrize(
    "options", [{"group_by": "town"}, {"synonyms": "none.csv"}, {"date_format": "%d/%m/%Y"}]
)
def test_a_wrong_option_is_refused_before_anything_is_mined(options, mined_texts):  # noqa: F811
    with pytest.raises(aste.AsteError, match=r"town|none\.csv|--date-column"):
        aste.mine("a.csv", "out", **options)
    assert not mined_texts and not Path("out").exists()
