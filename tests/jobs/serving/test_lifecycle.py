"""A server that scales, loses a replica, is given a new model, and is stopped."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from mlflow import MlflowClient

from aste.extraction.locate import BUNDLED, open_model
from aste.jobs.registry import tracking_uri
from aste.jobs.tracking import recording
from tests.jobs.nodes import PROJECT, UNSHARE, Cluster, require_namespaces
from tests.jobs.serving.servers import SOUP, free_port, running
from tests.support import ASTE, examples

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_empty_folder")]
CLIENT = f"""
import contextlib, pathlib, time, requests
while not pathlib.Path("answer").exists():
    time.sleep(0.5)
    with contextlib.suppress(requests.ConnectionError):
        response = requests.post("http://127.0.0.1:8000/v1/extract", json={{"texts": [{SOUP!r}]}})
        if response.ok:
            pathlib.Path("answer").write_text(response.text)
"""


def register_versions():
    """Version 1 is the bundled model, 2 has another fingerprint, and 3 is damaged."""
    folder, fingerprints = Path(shutil.copytree(BUNDLED, "model")), []
    with recording("versions", {}) as recorder:
        for ending in ("", "\n", "damage"):
            fingerprints.append(open_model(folder).fingerprint())
            with (folder / "config.json").open("a") as config:
                config.write(ending)
            recorder.register(folder, "aste")
    return fingerprints[1:]


def test_no_request_fails_through_scaling_a_promotion_a_bad_model_a_kill_and_a_stop(tmp_path):
    first, second = register_versions()
    registry, port = MlflowClient(tracking_uri(), tracking_uri()), free_port()
    registry.set_registered_model_alias("aste", "champion", 1)
    options = f"--port {port} --model models:/aste@champion --min-replicas 1 --max-replicas 2"

    def promote(version, said):
        registry.set_registered_model_alias("aste", "champion", version)
        server.process.send_signal(signal.SIGHUP)
        server.wait_until(lambda: said in server.output.read_text())

    with running([*ASTE, "serve", *options.split()], port, tmp_path) as server:
        with server.under_load(clients=24) as responses:
            server.wait_until(lambda: server.metric("aste_replicas") == 2)
            promote(2, said="Serving models:/aste/2")
            promote(3, said="not redeployed")
            server.wait_until(lambda: len(server.processes(":aste:Model")) == 2)
            assert server.get("/v1/model").json()["name"] == "models:/aste/2"

            for replica in server.processes(":aste:Model"):
                replica.kill()
            server.wait_until(lambda: not server.is_ready())
            server.wait_until(server.is_ready)
            assert server.metric("aste_retries_total")

        with ThreadPoolExecutor(1) as client:
            last = client.submit(server.post, [example.text for example in examples(1000)])
            server.wait_until(lambda: server.metric("aste_ongoing_requests") or last.done())
            server.process.terminate()
        responses.append(last.result())
        assert server.process.wait(300) == 0

    assert {response.status_code for response in responses} == {200}
    models = [response.headers["Aste-Model"] for response in responses]
    assert (models[0], models[-1]) == (first, second)
    assert "Traceback" not in server.output.read_text()


def test_a_server_keeps_to_loopback_and_leaves_no_process_after_ctrl_c(tmp_path):
    require_namespaces()
    watch = [sys.executable, Path(__file__).parents[1] / "watch.py", "report.json", "answer"]
    both = ["sh", "-c", '"$1" -c "$0" & exec "$@" serve --max-replicas 1', CLIENT, *ASTE]
    environment = {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin", "HOME": str(tmp_path)}
    environment["PYTHONPATH"] = str(PROJECT)

    result = subprocess.run(
        [*UNSHARE, *watch, *both], env=environment, capture_output=True, text=True, timeout=600
    )

    facts = json.loads(Path("report.json").read_text())
    assert set(facts.pop("listening")) <= {"127.0.0.1", "::ffff:127.0.0.1"}
    assert facts == {"exit": 130, "unroutable": 0, "left": []}, result.stderr
    assert "Traceback" not in result.stderr


def test_a_cluster_serves_a_model_that_only_the_driver_can_see():
    require_namespaces()
    with TemporaryDirectory(dir="/tmp") as folder, Cluster(Path(folder)) as cluster:
        cluster.fill()
        model = shutil.copytree(BUNDLED, cluster.private / "model")
        server = cluster.start(*ASTE, "serve", "--model", model, "--max-replicas", 1)

        assert "Serving" in server.stderr.readline()
        assert cluster.start(sys.executable, "-c", CLIENT).wait(300) == 0

        assert '"aspect":"soup"' in (cluster.private / "answer").read_text()
        assert cluster.unroutable_packets() == 0
