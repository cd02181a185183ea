import os
import shutil
import subprocess
from dataclasses import asdict
from pathlib import Path

import pytest

import aste
from aste.extraction.locate import open_model
from aste.formats.folder import LANGUAGES
from aste.jobs.registry import tracking_uri
from aste.learning.learner import Learner
from aste.learning.splits import pool
from aste.learning.tables import build_tables
from aste.model.weights import new_network
from aste.text.pieces import PieceSplitter
from tests.support import (
    ASTE,
    TINY,
    examples,
    run,
    set_options,
    tiny_settings,
    wait_until,
    write_labels,
)

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def client():
    import mlflow

    return mlflow.MlflowClient(tracking_uri(), tracking_uri())


def curve(run_id, name):
    return {metric.step: metric.value for metric in client().get_metric_history(run_id, name)}


def single_process_losses(settings, epochs):
    network, tokenizer = new_network(settings)
    splitter = PieceSplitter(tokenizer)
    labelled = pool([Path("data")]).train
    tables = [t for example in labelled for t in build_tables(example, splitter, settings.model)]
    learner = Learner(network, tables, settings.training)
    return [sum(loss for _, loss in learner.run_epoch(e)) / len(tables) for e in range(epochs)]


@pytest.mark.slow
def test_two_workers_train_resume_after_a_kill_and_register_the_model(encoders):
    labelled = examples(141)  # Enough on dev to choose the epoch.
    write_labels(Path("data/train.jsonl"), labelled[:61])
    dev = write_labels(Path("held/dev.jsonl"), labelled[61:])
    write_labels(Path("data/dev.jsonl"), labelled[61:])
    # With 61 sentences in twos, one batch leaves the second worker without a share.
    changes = {"batch_size": 2, "epochs": 10, "encoder_learning_rate": 1e-3}
    options = set_options(TINY | changes | {"encoder": encoders["bert"]})
    command = ["train", "--data", "data", "held", "--out", "model", "--workers", "2", *options]

    def checkpoints():
        return {path.parent for path in Path().glob(".model.unfinished/**/state.pt")}

    with subprocess.Popen([*ASTE, *command]) as job:
        wait_until(lambda: len(checkpoints()) >= 2, job)
        wait_until(lambda: curve(client().search_runs(["1"])[0].info.run_id, "loss"), job)
        job.kill()
    assert not Path("model").exists()
    result = run(*command)
    assert result.returncode == 0, result.stderr

    [recorded] = client().search_runs(["1"])
    run_id = recorded.info.run_id
    assert recorded.info.status == "FINISHED"
    assert recorded.data.params["data_fingerprint"] == pool([Path("data")]).fingerprint()
    assert recorded.data.params["batch_size"] == "2"
    assert curve(run_id, "sentences") == dict.fromkeys(range(1, 11), 61)
    first_epoch = [m for m in client().get_metric_history(run_id, "seconds") if m.step == 1]
    assert len(first_epoch) == 1, "the first epoch was trained twice"
    [expected] = single_process_losses(tiny_settings(encoders["bert"], **changes), 1)
    assert curve(run_id, "loss")[1] == pytest.approx(expected, rel=0.02)

    best = max(curve(run_id, "dev_triplet_f1").values())
    assert aste.evaluate(dev, aste.Extractor.load("model", engine="fp32"))["triplet"]["f1"] == best
    assert aste.evaluate(dev, aste.Extractor.load("model"))["triplet"]["f1"] > 50
    assert "61 training texts" in Path("model/README.md").read_text()
    assert open_model("model").languages() == ["en"]
    assert not list(Path().glob(".model*"))

    client().set_registered_model_alias("aste", "champion", "1")
    fetched = open_model(aste.resolve_model("models:/aste@champion"))
    assert fetched.fingerprint() == open_model("model").fingerprint()
    with pytest.raises(aste.AsteError, match="Cannot fetch models:/aste/9"):
        aste.resolve_model("models:/aste/9")


def test_fine_tuning_on_a_hundred_sentences_gives_a_model_that_finds_triplets():
    import mlflow

    write_labels(Path("data/train.jsonl"), examples(100))

    # The base names no language, and the model that is replaced does.
    shutil.copytree(open_model(None).path, "model")
    shutil.copytree("model", "base", ignore=shutil.ignore_patterns(LANGUAGES))

    trained = aste.train("data", "model", model="base", name="tuned", overwrite=True)

    assert trained.dev_scores["triplet"]["f1"] > 90
    assert open_model("model").settings.training.min_steps == 150
    assert not Path("model", LANGUAGES).exists()
    assert open_model("model").fingerprint() != open_model(None).fingerprint()
    texts = ["The staff was friendly but the pool was dirty."]
    [found] = aste.Extractor.load("model").extract(texts)
    assert [triplet.aspect for triplet in found] == ["staff", "pool"]
    assert mlflow.pyfunc.load_model(trained.uri).predict(texts) == [list(map(asdict, found))]
    assert not list(Path("mlruns").rglob("*.pkl"))
    with pytest.raises(aste.AsteError, match="holds a model"):
        aste.train("data", "model", model="bundled")


def test_fine_tuning_cannot_change_the_networks_shape():
    with pytest.raises(aste.AsteError, match="table_width cannot change"):
        aste.train("data", "model", model="bundled", settings={"table_width": 32})


def test_someone_elses_folder_is_never_replaced():
    write_labels(Path("data/train.jsonl"), examples(20))

    with pytest.raises(aste.AsteError, match="not just a model"):
        aste.train("data", "data", overwrite=True)
    assert os.listdir("data") == ["train.jsonl"]
