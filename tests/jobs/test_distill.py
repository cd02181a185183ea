import sys
from pathlib import Path

import pytest

import aste
from aste.extraction.locate import open_model
from aste.jobs.registry import tracking_uri
from tests.support import TINY, examples, run, set_options, write_labels

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.fixture
def labelled():
    labelled = examples(440)
    write_labels(Path("data/train.jsonl"), labelled[:2])
    write_labels(Path("data/dev.jsonl"), labelled[2:40])
    return labelled


def test_a_student_with_two_labels_learns_from_its_teacher(labelled, encoders):
    import mlflow

    Path("a.txt").write_text("\n".join(each.text for each in labelled[:200]))
    Path("b.txt").write_text("\n".join(each.text for each in labelled[150:]))
    options = set_options(TINY | {"encoder": encoders["bert"], "epochs": 7, "variations": 2})

    result = run(
        *("distill", "--teacher", "bundled", "--corpus", "a.txt", "b.txt"),
        *("--data", "data", "--out", "student", *options),
    )

    assert result.returncode == 0, result.stderr
    scores = aste.evaluate("data/dev.jsonl", aste.Extractor.load("student"))
    [recorded] = mlflow.MlflowClient(tracking_uri()).search_runs(["1"])
    metrics, card = recorded.data.metrics, Path("student/README.md").read_text()
    assert scores["triplet"]["f1"] == metrics["final_dev_triplet_f1"] > 60
    assert metrics["teacher_1_dev_triplet_f1"] == aste.evaluate("data/dev.jsonl")["triplet"]["f1"]
    # The corpus's 38 dev sentences are left out; gold adds 2, and its variations at most 4.
    assert 404 <= metrics["sentences"] <= 408
    assert open_model("student").calibration
    assert "models:/aste/1" in result.stdout and "teacher 1" in result.stdout
    assert "| b.txt | 240 |" in card and "model-labelled" in card


@pytest.mark.parametrize(
    ("teacher", "corpus", "cause"),
    [
        ("gone", "a.txt", "no model folder gone"),
        ("bundled", "gone.csv", "no file or folder gone.csv"),
        ("bundled", "a.txt", "no review in a teacher's language"),
    ],
)
def test_a_mistake_is_refused_before_ray_starts(labelled, monkeypatch, teacher, corpus, cause):
    Path("a.txt").write_text("Die Suppe war leider kalt, und der Kellner hat uns lange vergessen.")
    monkeypatch.setitem(sys.modules, "ray", None)

    with pytest.raises(aste.AsteError, match=cause):
        aste.distill(teacher, corpus, "data", "student")
