"""Running again mines what is new, and nothing else."""

import gzip
import json
import os
import random
import shutil
from pathlib import Path

import pytest

import aste
from aste.extraction.locate import BUNDLED
from tests.jobs.mining.outputs import assert_holds, contents, rows, write_csv
from tests.support import examples

pytestmark = pytest.mark.usefixtures("in_empty_folder", "mined_texts", "small_shards")
TEXTS = [example.text for example in examples(400)]
FORMAT_1 = Path(__file__).with_name("format1")


def numbered(name, texts):
    return {f"{name}:{number}": text for number, text in enumerate(texts, 1)}


def write_lines(path, texts):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(f"{text}\n" for text in texts))


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_each_review_is_there_once_and_was_mined_once(extractor, mined_texts, seed):
    chance, unused = random.Random(seed), iter(TEXTS)
    files, expected = {"in/0.csv": {"first": "Great soup."}}, {}
    for night in range(8):
        for _ in range(chance.randrange(8)):
            reviews = files.setdefault(f"in/{chance.randrange(4)}.csv", {})
            edit = chance.choice(["append", "append", "change", "delete", "move"])
            if edit == "append" or not reviews:
                reviews |= {text[::-1]: text for text in (next(unused), next(unused))}
            elif edit == "change":
                reviews[chance.choice(list(reviews))] = chance.choice([next(unused), ""])
            else:
                review_id = chance.choice(list(reviews))
                text = reviews.pop(review_id)
                if edit == "move":
                    files[chance.choice(list(files))][review_id] = text
        for name, reviews in files.items():
            write_csv(name, reviews)
        offered = {key: text for reviews in files.values() for key, text in reviews.items()}
        fresh = [text for key, text in offered.items() if expected.get(key) != text]
        expected |= offered
        mined_texts.clear()

        aste.mine("in", "out", id_column="id")

        assert sorted(mined_texts) == sorted(fresh), night
        assert_holds("out", expected, extractor)


def test_with_nothing_new_no_file_is_parsed_or_changed(monkeypatch, capsys):
    write_lines("in/a.txt", TEXTS[:9])
    summary = aste.mine("in", "out")
    before = contents("out")
    write_lines("in/a.txt", TEXTS[:9])
    monkeypatch.delattr("aste.jobs.mining.intake.read_reviews")

    assert aste.mine("in", "out") == summary
    assert contents("out") == before
    assert "Nothing is new." in capsys.readouterr().err


def test_an_edit_that_keeps_the_files_size_and_date_is_seen(extractor):
    write_lines("a.txt", ["Great soup."])
    aste.mine("a.txt", "out")
    dates = os.stat("a.txt")
    write_lines("a.txt", ["Awful soup."])
    os.utime("a.txt", ns=(dates.st_atime_ns, dates.st_mtime_ns))

    assert aste.mine("a.txt", "out")["last_run"]["changed"] == 1
    assert_holds("out", {"a.txt:1": "Awful soup."}, extractor)


def test_an_output_path_is_no_pattern_query_or_partition():
    out = "it's [1]/part=7/file=x"
    for count in (3, 5):
        write_lines("a.txt", TEXTS[count : 2 * count])
        summary = aste.mine("a.txt", out)

    assert (summary["reviews"], summary["last_run"]["changed"]) == (5, 3)


def test_a_changed_kept_value_reaches_both_tables():
    for stars in "15":
        Path("a.csv").write_text(f"text,stars\nGreat soup.,{stars}\n")
        aste.mine("a.csv", "out", keep=["stars"])

    assert [row["stars"] for row in rows("out/reviews") + rows("out/triplets")] == ["5", "5"]


def test_without_ids_a_deleted_line_doubles_no_review(extractor):
    write_lines("a.txt", TEXTS[:9])
    aste.mine("a.txt", "out")
    write_lines("a.txt", TEXTS[:3] + TEXTS[4:9])

    assert aste.mine("a.txt", "out")["last_run"]["removed"] == 1
    assert_holds("out", numbered("a.txt", TEXTS[:3] + TEXTS[4:9]), extractor)


def test_a_line_that_was_still_being_written_gives_way_to_the_finished_one(extractor):
    lines = '{"id": 1, "text": "Great soup."}\n{"id": 2, "text": "Awful tea."}'
    for content in (lines[:-9], lines):
        Path("a.jsonl").write_text(content)
        aste.mine("a.jsonl", "out", id_column="id")

    assert_holds("out", {"1": "Great soup.", "2": "Awful tea."}, extractor)


def test_the_reviews_of_an_archived_file_stay(extractor):
    write_lines("in/a.txt", TEXTS[:5])
    aste.mine("in", "out")
    os.remove("in/a.txt")
    write_lines("in/b.txt", TEXTS[5:9])

    aste.mine("in", "out")

    assert_holds("out", numbered("a.txt", TEXTS[:5]) | numbered("b.txt", TEXTS[5:9]), extractor)


def test_a_file_that_is_moved_gzipped_and_longer_is_still_the_same_file(extractor, mined_texts):
    write_lines("in/a.txt", TEXTS[:5])
    aste.mine("in", "out")
    os.rename("in", "moved")
    before = rows("out/reviews")
    aste.mine("moved", "out")
    assert rows("out/reviews") == before

    os.remove("moved/a.txt")
    Path("moved/old.txt.gz").write_bytes(gzip.compress("\n".join(TEXTS[:7]).encode()))
    aste.mine("moved", "out")

    assert mined_texts == TEXTS[:7]
    assert_holds("out", numbered("a.txt", TEXTS[:7]), extractor)


def test_files_of_one_name_in_two_folders_neither_double_nor_replace_each_other(extractor):
    for index, day in enumerate(["monday", "tuesday", "wednesday"]):
        write_lines(f"{day}/a.txt", [TEXTS[index]])
    aste.mine("monday/a.txt", "out")
    aste.mine(["monday/a.txt", "tuesday/a.txt"], "out")
    aste.mine("wednesday", "out")

    ids = ["a.txt:1", "tuesday/a.txt:1", f"{Path('wednesday/a.txt').absolute()}:1"]
    assert_holds("out", dict(zip(ids, TEXTS, strict=False)), extractor)


def test_an_id_that_a_new_file_repeats_is_refused_or_with_latest_replaced(extractor):
    write_csv("in/1.csv", {"7": "Great soup.", "8": "Great tea."})
    aste.mine("in", "out", id_column="id")
    write_csv("in/2.csv", {"7": "Awful soup."})

    with pytest.raises(aste.AsteError, match=r"'7' stands on 2 rows, in 1.csv and 2.csv.*--latest"):
        aste.mine("in", "out", id_column="id")
    assert aste.mine("in", "out", id_column="id", latest=True)["last_run"]["superseded"] == 1
    write_csv("in/1.csv", {"7": "Great soup.", "8": "Great tea.", "9": "Rude staff."})
    aste.mine("in", "out", id_column="id", latest=True)

    assert_holds("out", {"7": "Awful soup.", "8": "Great tea.", "9": "Rude staff."}, extractor)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model": "other"}, "the model"),
        ({"engine": "cuda"}, "--engine 'int8', and this run has 'cuda'"),
        ({"text_column": ["id", "text"]}, "--text-column"),
        ({"id_column": "id"}, "--id-column None"),
        ({"keep": ["id"]}, "--keep"),
        ({"encoding": "cp1252"}, "--encoding"),
        ({"language": "any"}, "--language"),
        ({"min_confidence": 0.5}, "--min-confidence 0.0"),
    ],
)
def test_another_model_or_setting_is_refused(change, cause):
    shutil.copytree(BUNDLED, "other")
    Path("other/config.json").write_text((BUNDLED / "config.json").read_text() + " ")
    write_csv("a.csv", {"1": "Great soup."})
    aste.mine("a.csv", "out")
    before = contents("out")

    with pytest.raises(aste.AsteError, match=f"{cause}.*--overwrite"):
        aste.mine("a.csv", "out", **change)
    assert contents("out") == before


def test_overwrite_replaces_our_tables_and_leaves_other_files(extractor):
    write_lines("a.txt", TEXTS[:20])
    aste.mine("a.txt", "out")
    for name in ("out/notes.txt", "out/reviews/_notes.txt"):
        Path(name).write_text("mine")
    write_csv("b.csv", {"1": "Great soup."})

    aste.mine("b.csv", "out", id_column="id", overwrite=True)

    assert_holds("out", {"1": "Great soup."}, extractor)
    assert Path("out/notes.txt").exists() and Path("out/reviews/_notes.txt").exists()


@pytest.mark.parametrize("lost", ["triplets/part-000001.parquet", "*/part-000001.parquet"])
@pytest.mark.parametrize("has_ledger", [True, False])
def test_an_output_that_has_lost_a_file_is_not_taken_for_whole(lost, has_ledger):
    write_lines("a.txt", TEXTS[:20])
    aste.mine("a.txt", "out")
    for path in [*Path("out").glob(lost), *([] if has_ledger else Path("out/.ledger").iterdir())]:
        path.unlink()

    with pytest.raises(aste.AsteError, match="removed from the tables"):
        aste.mine("a.txt", "out")


def test_format_1_opens_whole_and_goes_on_incrementally(mined_texts):
    shutil.copytree(FORMAT_1 / "mined", "out")
    summary = json.loads(Path("out/summary.json").read_text())
    summary["model"]["fingerprint"] = aste.extraction.locate.open_model(None).fingerprint()
    Path("out/summary.json").write_text(json.dumps(summary))
    reviews, triplets = rows("out/reviews"), rows("out/triplets")
    options = {"id_column": "id", "keep": ["place"]}
    Path("new.csv").write_text("id,review,place\n010,Rude staff.,Harbour\n")
    for other in ({"keep": []}, {"id_column": None}, {"text_column": ["id", "review"]}):
        with pytest.raises(aste.AsteError, match="--overwrite"):
            aste.mine("new.csv", "out", **options | other)

    assert aste.mine("new.csv", "out", **options)["format_version"] == 2
    assert rows("out/reviews")[:3] == reviews
    assert rows("out/triplets")[: len(triplets)] == triplets

    for expected in (3, 0):  # Format 1 kept no digests, so its reviews are mined once more.
        mined_texts.clear()
        assert aste.mine([FORMAT_1 / "reviews.csv", "new.csv"], "out", **options)["reviews"] == 4
        assert len(mined_texts) == expected
