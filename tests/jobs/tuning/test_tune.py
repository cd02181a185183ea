import csv
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import aste
from aste.extraction.locate import open_model
from aste.jobs.cluster import cluster
from aste.jobs.prepare import tables_key
from aste.jobs.registry import tracking_uri
from aste.settings import preset_settings
from tests.support import TINY, examples, wait_until, write_labels

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.fixture
def space(encoders):
    labelled = examples(81)
    write_labels(Path("data/train.jsonl"), labelled[:61])
    write_labels(Path("data/dev.jsonl"), labelled[61:])
    short = {"epochs": 4, "batch_size": 2, "encoder_learning_rate": 1e-3}
    content = {
        "trials": 2,
        "grace_epochs": 3,
        "fixed": TINY | short | {"encoder": encoders["bert"]},
        "search": {"weight_decay": [90, 0.01]},  # The preset's comes first; the other erases all.
    }
    Path("space.yaml").write_text(yaml.dump(content))
    return content


@pytest.mark.slow
def test_a_killed_sweep_resumes_stops_a_bad_trial_and_registers_the_best(space, monkeypatch):
    import mlflow
    import ray

    monkeypatch.setenv("RAY_TRAIN_HEALTH_CHECK_INTERVAL_S", "0.1")  # Else an epoch takes 2 s.
    monkeypatch.setenv("RAY_TRAIN_ENABLE_PREEMPTION_WATCHER", "0")
    program = "import aste; aste.tune('space.yaml', 'data', 'out')"
    with subprocess.Popen([sys.executable, "-c", program]) as job:
        wait_until(lambda: any(Path().glob(".out.unfinished/*/trials/2.json")), job)
        job.kill()
    assert not Path("out").exists()

    monkeypatch.setattr("ray.data.from_arrow", lambda *_, **__: pytest.fail("prepared again"))
    with cluster():
        tuned = aste.tune("space.yaml", "data", "out")
        groups = ray.util.placement_group_table().values()
        workers = [group["state"] for group in groups if "CPU" in group["bundles"][0]]
        assert workers == ["REMOVED"], "only the second trial ran, and it freed its worker"

    table = list(csv.DictReader(Path("out/trials.csv").read_text().splitlines()))
    assert table == [{key: str(value) for key, value in row.items()} for row in tuned.trials]
    shown = [(row["weight_decay"], row["status"], row["epochs_run"]) for row in tuned.trials]
    assert shown == [(0.01, "finished", 4), (90, "stopped", 3)]
    scores = aste.evaluate("data/dev.jsonl", aste.Extractor.load("out/model", engine="fp32"))
    assert scores["triplet"]["f1"] == tuned.trials[0]["dev_f1"] > 0
    options = shlex.split(Path("out/options.txt").read_text())
    changes = dict(option.removeprefix("--set=").split("=") for option in options)
    assert preset_settings("fast").override(changes) == open_model("out/model").settings
    assert Path("out/sensitivity.png").read_bytes().startswith(b"\x89PNG")
    assert not list(Path().glob(".out*"))

    client = mlflow.MlflowClient(tracking_uri(), tracking_uri())
    parent, *children = client.search_runs(["1"], order_by=["start_time"])
    assert [run.info.status for run in (parent, *children)] == ["FINISHED"] * 3
    assert {run.data.tags["mlflow.parentRunId"] for run in children} == {tuned.best.run_id}
    assert [run.data.params["weight_decay"] for run in children] == ["0.01", "90.0"]
    curves = [client.get_metric_history(run.info.run_id, "loss") for run in children]
    assert [sorted(point.step for point in curve) for curve in curves] == [[1, 2, 3, 4], [1, 2, 3]]
    registered = open_model(aste.resolve_model(tuned.best.uri))
    assert registered.fingerprint() == open_model("out/model").fingerprint()


def test_a_changed_space_or_changed_data_is_another_sweep(space, monkeypatch):
    def interrupted(name, parameters, id_file):
        raise KeyboardInterrupt

    def sweeps(**changes):
        Path("space.yaml").write_text(yaml.dump(space | changes))
        with pytest.raises(KeyboardInterrupt):
            aste.tune("space.yaml", "data", "out")
        return len(list(Path().glob(".out.unfinished/*/")))

    monkeypatch.setattr("aste.jobs.tracking.recording", interrupted)

    assert [sweeps(), sweeps()] == [1, 1]
    assert sweeps(search={"weight_decay": [90, 0.02]}) == 2
    assert sweeps(fixed=space["fixed"] | {"seed": 1}) == 3
    assert sweeps(grace_epochs=1) == 4
    write_labels(Path("data/train.jsonl"), examples(60))
    assert sweeps() == 5


@pytest.mark.parametrize("foreign", ["notes.txt", "model/notes.txt"])
def test_only_a_sweeps_own_results_can_be_replaced(space, foreign):
    shutil.copytree(open_model(None).path, "out/model")
    for name in ("trials.csv", "sensitivity.png", "options.txt"):
        Path("out", name).touch()
    with pytest.raises(aste.AsteError, match="holds a sweep"):
        aste.tune("space.yaml", "data", "out")

    Path("out", foreign).touch()
    with pytest.raises(aste.AsteError, match="not just a sweep"):
        aste.tune("space.yaml", "data", "out", overwrite=True)


def test_trials_share_tables_unless_a_setting_changes_them():
    def key(**changes):
        return tables_key(preset_settings("fast").override(changes))

    assert key() == key(layers=4, prune_below=0.1, alpha=0.3, top_k=0.5, epochs=1)
    assert key(variations=0) == key(variations=0, seed=1)
    different = key(encoder="other"), key(max_span_words=3), key(max_sentence_words=9)
    assert len({key(), key(seed=1), key(variations=2), *different}) == 6
