"""A Ray cluster of several nodes on this machine, in a network namespace with only loopback.

Each node is the first process of a PID namespace, so all its processes end with it; and it ends
with its standard input, so none outlives the tests. The workers' namespaces lie inside the head's.
Run as a module, this file is one node, `head` or `worker`.
"""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from aste.jobs.embedded import EMBEDDED_ENVIRONMENT, on_loopback

PROJECT = Path(__file__).parents[2]
ROOT = os.geteuid() == 0
UNSHARE = ["unshare", "--net", *([] if ROOT else ["--map-root-user"])]
OWN_PROCESSES = ["--pid", "--fork", "--kill-child", "--mount-proc"]
PORT = 6379
ADDRESS = f"127.0.0.1:{PORT}"
READY = "The node is ready.\n"
NOTICE_DEATHS_SOON = {
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "300",
    "RAY_health_check_failure_threshold": "3",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.2",
}


def require_namespaces():
    possible = sys.platform == "linux" and subprocess.call([*UNSHARE, "ip", "link"]) == 0
    if not possible and not os.environ.get("CI"):
        pytest.skip("needs Linux network namespaces and iproute2")


class Cluster(ExitStack):
    """A head with no CPU. Commands run beside it, in `private`, which no worker node can see."""

    def __init__(self, folder):
        super().__init__()
        self.private, self.shared = folder / "private", folder / "shared"
        self.private.mkdir()
        self.shared.mkdir()
        self.workers = []
        self.environment = {
            **EMBEDDED_ENVIRONMENT,
            **NOTICE_DEATHS_SOON,
            "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin",
            "HOME": str(folder),
            "PYTHONPATH": str(PROJECT),
            "TMPDIR": str(self.private),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": os.urandom(16).hex(),
            "HF_HUB_OFFLINE": "1",
        }
        # Between nodes, PyTorch asks DNS for its peers' names. This network has no DNS.
        (folder / "nsswitch.conf").write_text("hosts: files\n")
        setup = 'ip link set lo up; mount --bind "$HOME/nsswitch.conf" /etc/nsswitch.conf'
        self.head = self._first_process(self._start(UNSHARE, setup, "head"))

    def _start(self, namespaces, setup, role):
        node = [sys.executable, "-m", __name__, role]
        process = subprocess.Popen(
            [*namespaces, *OWN_PROCESSES, "sh", "-ec", f'{setup}; "$@"; exit', "node", *node],
            cwd=PROJECT,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        return self.enter_context(process)

    def _first_process(self, started):
        assert READY in started.stdout, "the node did not start"
        descendants = psutil.Process(started.pid).children(recursive=True)
        return next(process for process in descendants if process.name() == "sh")

    def _inside(self, folder):
        user = [] if ROOT else ["--user", "--preserve-credentials"]
        kinds = ["--net", "--pid", "--mount", *user]
        return ["nsenter", f"--target={self.head.pid}", *kinds, "env", f"--chdir={folder}"]

    def fill(self):
        """Start nodes of one CPU until there are two."""
        namespaces = [*self._inside(PROJECT), "unshare"]
        hide = 'mount -t tmpfs tmpfs "$TMPDIR"'
        started = [self._start(namespaces, hide, "worker") for _ in range(2 - len(self.workers))]
        self.workers += map(self._first_process, started)

    def kill(self, worker):
        """SIGKILL every process of a node at once."""
        self.workers.remove(worker)
        worker.kill()

    def unroutable_packets(self):
        count = "from tests.jobs.watch import unroutable_packets as count; print(count())"
        return int(subprocess.check_output([*self._inside(PROJECT), sys.executable, "-c", count]))

    def start(self, *command):
        process = subprocess.Popen(
            [*self._inside(self.private), *map(str, command)],
            env=self.environment | {"RAY_ADDRESS": ADDRESS},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.callback(process.kill)
        return process


def be_node(head):
    """`ray start` takes no worker into a cluster on loopback, so do as `ray.cluster_utils` does."""
    with on_loopback():
        from ray._private.node import Node
        from ray._private.parameter import RayParams

        role = {"gcs_server_port": PORT, "no_monitor": True} if head else {"gcs_address": ADDRESS}
        parameters = RayParams(
            num_cpus=0 if head else 1,
            num_gpus=0,
            object_store_memory=300_000_000,
            include_log_monitor=False,
            temp_dir=os.path.join(os.environ["TMPDIR"], "ray"),
            **role,
        )
        Node(parameters, head=head, shutdown_at_exit=False, spawn_reaper=False)
        print(READY, end="", flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    be_node(head=sys.argv[1] == "head")
