import json
import shutil
from pathlib import Path

import pytest

import aste
from aste.jobs.fetch import BENCHMARKS
from pipelines import reproduce
from pipelines.reproduce import PAPERS, TABLES, Cell
from tests.support import examples, write_labels

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.fixture
def trained(monkeypatch, extractor):
    """The `(benchmark, settings)` of each training, which gives the bundled model at once."""
    calls = []

    def fetch(name, out):
        for seed, split in enumerate(("dev", "test")):
            write_labels(out / name / f"{split}.jsonl", examples(3, seed))
        return out / name

    def train(data, out, *, settings, **_):
        calls.append((data.name, settings))
        out.mkdir(parents=True)

    monkeypatch.setitem(vars(aste), "fetch", fetch)
    monkeypatch.setitem(vars(aste), "train", train)
    monkeypatch.setattr(aste.Extractor, "load", lambda *_, **__: extractor)
    return calls


def main(command):
    reproduce.main(command.split())


def test_every_row_has_valid_settings_a_benchmark_and_a_figure_for_each_set():
    for table, fields in TABLES.items():
        for row in fields["rows"].values():
            assert row.keys() <= {"settings", "published"}
            assert {len(figures) for figures in row["published"].values()} == {4}
        for name in PAPERS["sets"]:
            cells = [Cell.of(table, row, name, {}) for row in fields["rows"]]
            assert len({cell.name for cell in cells}) == len(cells)
            assert cells[0].benchmark in BENCHMARKS


def test_a_change_overrides_the_paper_but_not_what_makes_the_row():
    extra = {"block_width": "2", "layers": "4"}

    assert Cell.of("tt-main", "full", "14lap", {}).settings["block_width"] == 5
    changed = Cell.of("tt-ablation", "no-relation-encoder", "14lap", extra).settings
    assert (changed["block_width"], changed["layers"]) == (2, 0)


def test_shared_rows_train_once_15res_first_and_a_rerun_adds_only_what_is_new(trained):
    command = "ptgcn-v2 ptgcn-errors ptgcn-ablation --rows full --sets 14res 15res"
    main(command)
    main(f"{command} --seeds 2")

    order = [(benchmark, settings["seed"]) for benchmark, settings in trained]
    assert order == [("15res", 0), ("14res", 0), ("15res", 1), ("14res", 1)]
    assert not any(Path("models").iterdir())


def test_a_model_that_was_not_scored_is_not_trained_again(trained, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setitem(vars(aste), "evaluate", lambda *_: 1 / 0)
        main("tt-pair --sets 15res")
    main("tt-pair --sets 15res")

    assert len(trained) == len(list(Path("results/full-size").glob("*.json"))) == 1


def test_a_table_joins_the_results_of_other_machines(trained, capsys):
    main("tt-pair --sets 15res")
    main("tt-pair --first-seed 1 --out elsewhere")
    shutil.copytree("elsewhere", "results", dirs_exist_ok=True)
    for path in Path("results/full-size").glob("*.json"):
        result = json.loads(path.read_text())
        result["test"]["pair"]["f1"] = 70 if result["settings"]["seed"] else 60
        path.write_text(json.dumps(result))
    capsys.readouterr()

    main("tt-pair --seeds 0")

    table = Path("results/full-size/tt-pair.md").read_text(encoding="utf-8")
    assert "| ours | 70.00 (1) | 70.00 (1) | 65.00 ± 7.07 (2) | 70.00 (1) | 68.75 |" in table
    assert "| published | 79.97 | 73.40 | 74.35 | 80.11 | 76.96 |" in table
    assert capsys.readouterr().out == table


def test_changed_settings_are_kept_apart_and_labelled(trained, capsys):
    main("ptgcn-subtasks --sets 15res --set table_width=64")
    changed = capsys.readouterr().out
    main("ptgcn-subtasks --seeds 0")

    assert [(name, s["table_width"]) for name, s in trained] == [("v1-15res", 64)] * 2
    assert "Not the paper's settings.** Our runs change `table_width=64`" in changed
    assert changed.count("not run") == 6
    assert capsys.readouterr().out.count("not run") == 8


def test_a_result_from_before_a_preset_changed_is_refused(trained, monkeypatch):
    main("tt-pair --sets 15res")
    monkeypatch.setitem(PAPERS["per_set"]["tt"], "15res", {"epochs": 3})

    with pytest.raises(SystemExit, match="trained with epochs=15, which is now 3"):
        main("tt-pair --sets 15res")


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--rows single", "no row 'single'"), ("--set layers=3", "even"), ("--set seed=1", "--seeds")],
)
def test_a_mistake_is_refused_before_anything_is_written(trained, options, cause):
    with pytest.raises(SystemExit, match=cause):
        main(f"tt-main {options}")
    assert not any(Path().iterdir())
