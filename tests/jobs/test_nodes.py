"""The commands on an existing cluster, whose workers have their own disks and can die."""

import json
import os
import shutil
import socket
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq
import pytest

from aste import Extractor
from aste.extraction.locate import BUNDLED
from tests.jobs.nodes import Cluster, require_namespaces
from tests.support import ASTE, TINY, examples, run, set_options, wait_until, write_labels


@pytest.fixture(scope="module")
def running_cluster():
    require_namespaces()
    # Ray's sockets lie in this folder, and their paths must be short.
    with TemporaryDirectory(dir="/tmp") as folder, Cluster(Path(folder)) as cluster:
        write_labels(cluster.private / "data/train.jsonl", examples(40))
        yield cluster
        assert cluster.unroutable_packets() == 0


@pytest.fixture
def cluster(running_cluster):
    running_cluster.fill()
    return running_cluster


def finish(job):
    errors = job.communicate(timeout=600)[1]
    assert "Traceback" not in errors, errors
    return job.returncode, errors


def train(cluster, encoder, out, **changes):
    options = set_options(TINY | changes | {"encoder": encoder})
    return cluster.start(*ASTE, "train", "--data=data", f"--out={out}", "--workers=2", *options)


def test_training_refuses_a_folder_that_workers_cannot_see(cluster, encoders):
    code, errors = finish(train(cluster, encoders["bert"], "unseen"))

    [message] = errors.splitlines()
    assert code == 1
    assert "cannot see" in message
    assert not list(cluster.private.glob("*unseen*"))


@pytest.mark.slow
def test_training_finishes_when_a_node_is_replaced(cluster, encoders):
    from mlflow import MlflowClient

    out, epochs = cluster.shared / "model", 6
    job = train(cluster, encoders["bert"], out, epochs=epochs, batch_size=2)

    def has_checkpoint():
        indexes = cluster.shared.rglob("checkpoint_manager_snapshot.json")
        return any("checkpoint_dir_name" in index.read_text() for index in indexes)

    def logged_epochs():
        client = MlflowClient(f"sqlite:///{cluster.private}/mlflow.db")
        [recorded] = client.search_runs(["1"])
        return [m.step for m in client.get_metric_history(recorded.info.run_id, "seconds")]

    wait_until(has_checkpoint, job)
    cluster.kill(cluster.workers[0])
    assert epochs not in logged_epochs(), "the node was killed too late"
    cluster.fill()
    code, errors = finish(job)

    assert code == 0, errors
    assert set(logged_epochs()) == set(range(1, epochs + 1))
    assert logged_epochs().count(1) == 1, "training started over"
    assert len(Extractor.load(out).extract(["the soup was great."])) == 1


@pytest.mark.slow
def test_mining_needs_no_shared_disk_and_outlives_a_node(cluster, extractor):
    sentences = [example.text.capitalize() for example in examples(40)]
    texts = [" ".join(sentences[start : start + 8]) for start in range(32)]
    rows = [{"id": str(number), "text": texts[number % 32]} for number in range(5_000)]
    (cluster.private / "reviews.jsonl").write_text("\n".join(map(json.dumps, rows)))
    shutil.copytree(BUNDLED, cluster.private / "model")
    out = cluster.private / "out"

    def shards():
        return len(list(out.glob(".unfinished/mined/*/triplets/*")))

    job = cluster.start(
        *ASTE, "mine", "reviews.jsonl", "--id-column=id", "--model=model", "--out=out"
    )
    wait_until(lambda: shards() >= 2, job)
    cluster.kill(cluster.workers[0])
    assert 2 <= shards() < 8, "the node was killed too late"
    code, errors = finish(job)

    assert code == 0, errors
    found = dict(zip(texts, extractor.extract(texts), strict=True))
    expected = [{"review_id": row["id"], **asdict(t)} for row in rows for t in found[row["text"]]]
    mined = pq.read_table(out / "triplets", columns=list(expected[0])).to_pylist()
    assert sorted(mined, key=lambda triplet: int(triplet["review_id"])) == expected


@pytest.mark.usefixtures("in_empty_folder")
def test_an_address_where_nothing_listens_gives_one_message():
    Path("reviews.txt").write_text("Great soup.")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*closed.getsockname())
        result = run("mine", "reviews.txt", "--out=out", env=os.environ | {"RAY_ADDRESS": address})

    [message] = result.stderr.splitlines()
    assert result.returncode == 1
    assert f"Cannot join the Ray cluster at RAY_ADDRESS={address}" in message
    assert "Connection refused" in message
