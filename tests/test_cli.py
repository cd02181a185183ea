import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from aste import cli
from tests.support import run

pytestmark = pytest.mark.usefixtures("in_empty_folder")
SOUP = "Great soup, slow service."


def test_extract_prints_one_object_for_each_line_of_input(extractor):
    texts = [SOUP, "", "😍 Lovely view"]

    result = run("extract", "--json", input="\ufeff" + "\r\n".join(texts))

    assert list(map(json.loads, result.stdout.splitlines())) == [
        {"text": text, "triplets": list(map(asdict, triplets))}
        for text, triplets in zip(texts, extractor.extract(texts), strict=True)
    ]
    assert not result.stderr


def test_extract_prints_a_table_and_needs_no_ray_mlflow_or_pytorch():
    blocked = "import sys; sys.modules.update(ray=None, mlflow=None, torch=None)"
    script = f"{blocked}; import aste.__main__"

    printed = subprocess.check_output(
        [sys.executable, "-c", script, "extract", "Hi", SOUP], text=True
    )

    assert [line.split("\t")[:4] for line in printed.splitlines()] == [
        ["2", "soup", "Great", "positive"],
        ["2", "service", "slow", "negative"],
    ]


def test_a_command_that_uses_pytorch_exits_in_silence():
    result = run("extract", SOUP, "--engine", "fp32")

    assert "soup" in result.stdout
    assert not result.stderr


def test_evaluate_prints_scores_in_percent():
    Path("test.txt").write_text("Great soup , slow service .####[([1], [0], 'POS')]")

    scores = json.loads(run("evaluate", "test.txt", "--json").stdout)

    assert list(scores) == [
        "triplet",
        "pair",
        "aspect_sentiment",
        "sentence",
        "overlap",
        "false_alarms",
        "calibration",
    ]
    assert scores["triplet"] == {"precision": 50.0, "recall": 100.0, "f1": 66.67}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("mine gone.csv --out out", "no file or folder gone.csv"),
        ("mine a.csv --out out --text-column body", "no column 'body'"),
        ("mine a.csv --out out --model gone", "no model folder gone"),
        ("mine a.csv --out a.csv", "Cannot write to"),
        ("extract soup --model models:/aste/1", "no mlflow.db"),
        ("evaluate gone.txt", "Cannot read gone.txt"),
        ("train --data gone --out out", "no data folder gone"),
        ("train --data bad --out out", "train.txt:1: the opinion points at word 5"),
        ("train --data good --out out --preset slow", "no preset 'slow'"),
        ("train --data good --out out --preset tt --set layers=3", "must be even"),
        ("train --data good --out out --set layers", "KEY=VALUE"),
        ("train --data good --out out --set encoder=./gone", "pretrained model './gone'"),
        ("extract soup --min-confidence 2", "between 0 and 1"),
        ("data fetch 17res", "no benchmark '17res'"),
    ],
)
def test_a_mistake_is_one_message_before_ray_starts(monkeypatch, command, cause):
    Path("a.csv").write_text("text\nsoup\n")
    for folder, index in (("good", 0), ("bad", 5)):
        Path(folder).mkdir()
        lines = (f"Great {food}####[([1], [{index}], 'POS')]\n" for food in ("soup", "tea"))
        Path(folder, "train.txt").write_text("".join(lines))
    monkeypatch.setattr(sys, "argv", ["aste", *command.split()])
    monkeypatch.setitem(sys.modules, "ray", None)

    with pytest.raises(SystemExit) as ended:
        cli.main()

    assert cause in ended.value.code
    assert "\n" not in ended.value.code
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "bad", "good"]
