"""The embedded Ray and MLflow keep to this machine, with no help from the environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.jobs.nodes import UNSHARE, require_namespaces
from tests.support import ASTE, examples, write_labels

pytestmark = pytest.mark.usefixtures("in_empty_folder")
COUNT_CPUS = """
from aste.jobs.cluster import cluster, cpus

with cluster():
    print("CPUs:", cpus())
"""


@pytest.fixture(scope="module", autouse=True)
def namespaces():
    require_namespaces()


@pytest.mark.parametrize(
    ("command", "interrupt_when"),
    [
        ("mine few.txt", ""),
        ("mine many.txt", "out/.unfinished/mined/*/reviews/*"),
        ("train --data data --model bundled --workers 2 --set epochs=1 --set min_steps=0", ""),
        ("train --data data --model bundled --set epochs=500", ".out*/**/state.pt"),
    ],
)
def test_a_job_keeps_to_loopback_and_leaves_no_process(tmp_path, command, interrupt_when):
    Path("few.txt").write_text("Great soup.")
    Path("many.txt").write_text("\n".join(f"Great soup at table {n}." for n in range(60_000)))
    write_labels(Path("data/train.jsonl"), examples(20))
    watch = [sys.executable, Path(__file__).with_name("watch.py"), "report.json", interrupt_when]

    result = subprocess.run(
        [*UNSHARE, *watch, *ASTE, *command.split(), "--out", "out"],
        env={"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin", "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=600,
    )

    facts = json.loads(Path("report.json").read_text())
    listening = {address.removeprefix("::ffff:") for address in facts.pop("listening")}
    assert facts == {"exit": 130 if interrupt_when else 0, "unroutable": 0, "left": []}, (
        result.stderr
    )
    assert listening - {"::1"} == {"127.0.0.1"}
    assert "Traceback" not in result.stderr


def test_a_job_that_embeds_ray_does_not_need_mlflow_to_load():
    Path("few.txt").write_text("Great soup.")

    result = subprocess.run(
        [*ASTE, "mine", "few.txt", "--out", "out"],
        env=os.environ | {"RAY_ADDRESS": "", "MLFLOW_LOGGING_LEVEL": "no such level"},
        capture_output=True,
        text=True,
        timeout=600,
    )

    assert result.returncode == 0, result.stderr
    assert "not recorded in MLflow" in result.stderr
    assert json.loads(Path("out/summary.json").read_text())["triplets"] == 1


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ([sys.executable, "-c", COUNT_CPUS], "CPUs: 1\n"),
        ([*ASTE, "serve", "--min-replicas", "2"], "there are 1, not 2"),
    ],
)
def test_an_embedded_ray_has_only_the_cpus_that_the_process_may_use(command, answer):
    result = subprocess.run(
        ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *command],
        env=os.environ | {"RAY_ADDRESS": ""},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )

    assert answer in result.stdout
