"""The jobs' commands are ones that the image's programs accept."""

import shlex
import subprocess
import sys

import pytest
from typer.main import get_command

from aste.cli import app
from tests.infra.manifests import NAMED, ROOT, containers


@pytest.mark.parametrize("job", ["train", "tune"])
def test_aste_accepts_a_ray_jobs_entrypoint(job, monkeypatch):
    monkeypatch.chdir(ROOT)
    program, name, *arguments = shlex.split(NAMED[f"RayJob/{job}"]["spec"]["entrypoint"])

    parsed = get_command(app).commands[name].make_context(name, arguments[:]).params

    assert (program, name) == ("aste", job)
    assert str(parsed["out"]).startswith("/shared/")
    assert all((ROOT / word).is_file() for word in arguments if word.endswith(".yaml"))


def test_the_nightly_pipeline_has_the_options_that_the_schedule_gives():
    [container] = containers(NAMED["CronJob/nightly"])
    _, script, _, *options = container["args"]

    usage = subprocess.check_output([sys.executable, ROOT / script, "--help"], text=True)

    assert {option.partition("=")[0] for option in options} <= set(usage.split())
