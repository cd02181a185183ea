"""Real runs that are killed or find the disk full. For all 20 kills: ASTE_KILLS=20 pytest ..."""

import os
import random
import shlex
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import aste
from tests.jobs.mining.outputs import assert_holds, assert_is_readable, rows, write_csv
from tests.jobs.nodes import UNSHARE, require_namespaces
from tests.support import ASTE, examples, run, wait_until

pytestmark = pytest.mark.slow
KILLS = int(os.environ.get("ASTE_KILLS", 4))
# Few distinct sentences, so that many shards cost the model little.
TEXTS = [example.text for example in examples(100)]
OLD = {str(number): TEXTS[number % 100] for number in range(3000)}
NEW = {str(number): TEXTS[number % (100 if number % 7 else 99)] for number in range(25_000)}
MINE = ["mine", "a.csv", "--id-column", "id", "--out"]


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    """A folder with `old` output and newer input, and how long its `whole` update takes."""
    folder = tmp_path_factory.mktemp("faults")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name in ("RAY_ADDRESS", "MLFLOW_TRACKING_URI"):
            patch.delenv(name, raising=False)
        write_csv("a.csv", OLD)
        aste.mine("a.csv", "old", id_column="id")
        shutil.copytree("old", "whole")
        write_csv("a.csv", NEW)
        started = time.monotonic()
        assert run(*MINE, "whole").returncode == 0
        yield time.monotonic() - started


def workers(processes):
    return [each for each in processes if "MapWorker" in title(each)]


def title(process):
    """Empty for one that has ended."""
    try:
        return " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return ""


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_at_any_moment_loses_and_doubles_no_row(baseline, extractor, seed):
    """Publishing takes a hundredth of a run, so every fourth kill is timed from its start."""
    chance, out = random.Random(seed), Path(f"out-{seed}")
    victim = ["driver", "worker", "everything", "publishing driver"][seed % 4]
    if is_update := chance.random() < 0.7:
        shutil.copytree("old", out)

    with psutil.Popen([*ASTE, *MINE, out]) as job:
        if victim == "worker":
            wait_until(lambda: workers(job.children(recursive=True)), job)
            time.sleep(chance.uniform(0, baseline / 4))
        elif victim == "publishing driver":
            signs = out / ".unfinished/staged", out / f"reviews/part-{is_update:06}.parquet"
            wait_until(lambda: any(map(Path.exists, signs)), job)
            time.sleep(chance.uniform(0, 0.08))
        else:
            time.sleep(chance.uniform(0, 0.85 * baseline))
        family = job.children(recursive=True)
        killed = {"worker": workers(family)[:1], "everything": [job, *family]}
        for process in killed.get(victim, [job]):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        print(f"Killed {victim}, with {len(list(out.glob('.unfinished/mined/*/reviews/*')))} done.")
    assert_is_readable(out)

    if victim == "worker":
        assert job.returncode == 0
    else:
        assert run(*MINE, out).returncode == 0

    assert_holds(out, NEW, extractor)
    if is_update:
        assert rows(out / "triplets") == rows("whole/triplets")
    # Ray's two agents, if orphaned as they start, wait a while for their node before they end.
    assert not [name for name in map(title, family) if name and "agent" not in name.lower()]


def test_a_full_disk_is_one_message_and_the_next_run_continues(baseline, extractor):
    require_namespaces()
    mine = shlex.join([*ASTE, *MINE, "disk/out"])
    script = f"""
        ip link set lo up
        rm old/report.html  # Larger than the disk.
        mkdir disk && mount -t tmpfs -o size=800k tmpfs disk && cp -r old disk/out
        {mine} 2> full.log; echo $?
        cp -r disk/out when-full && mount -o remount,size=50m disk
        {mine} > /dev/null; echo $?
        cp -r disk/out after-full
    """

    result = subprocess.run(
        [*UNSHARE, "--mount", "sh", "-c", script], capture_output=True, text=True
    )

    assert result.stdout.split() == ["1", "0"], result.stderr
    assert "No space left on device" in Path("full.log").read_text().splitlines()[-1]
    assert "Traceback" not in Path("full.log").read_text()
    assert any(Path("when-full").glob(".unfinished/mined/*/reviews/*"))
    assert rows("when-full/triplets") == rows("old/triplets")
    assert_holds("after-full", NEW, extractor)
