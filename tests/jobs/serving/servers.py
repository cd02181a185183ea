"""A server in a process of its own, and clients for it."""

import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import requests
from prometheus_client.parser import text_string_to_metric_families

from tests.support import wait_until

SOUP = "Great soup, slow service."
KEY = "a-key-for-these-tests"
UNSET = ("RAY_ADDRESS", "MLFLOW_TRACKING_URI", "ASTE_API_KEY")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, process, port, output, key):
        self.process, self.port, self.output = process, port, output
        self.url = f"http://127.0.0.1:{port}"
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}

    def get(self, path):
        return requests.get(self.url + path, headers=self.headers, timeout=300)

    def post(self, texts=None, headers=None, **options):
        options = options or {"json": {"texts": texts}}
        headers = {"Content-Type": "application/json"} | self.headers | (headers or {})
        return requests.post(f"{self.url}/v1/extract", headers=headers, timeout=300, **options)

    def post_at_once(self, requests):
        with ThreadPoolExecutor(len(requests)) as clients:
            return list(clients.map(self.post, requests))

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def is_ready(self):
        with suppress(requests.ConnectionError):
            return self.get("/readyz").ok

    def wait_until(self, condition):
        wait_until(lambda: condition() or threading.Event().wait(0.2), self.process)

    def processes(self, named=""):
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [process] if named in "".join(process.cmdline()) else []
        return found

    @contextmanager
    def under_load(self, clients):
        """Yields the responses so far. A request that gets none fails the test."""
        responses, done = [], threading.Event()

        def client(number):
            while not done.is_set():
                responses.append(self.post([f"{SOUP} Table {number}, seat {n}." for n in range(8)]))

        with ThreadPoolExecutor(clients) as pool:
            ended = pool.map(client, range(clients))
            try:
                yield responses
            finally:
                done.set()
            list(ended)


@contextmanager
def running(command, port, folder, key=None):
    environment = {name: value for name, value in os.environ.items() if name not in UNSET}
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=environment | ({"ASTE_API_KEY": key} if key else {}),
            stdout=output,
            stderr=output,
        )
    try:
        server = Server(process, port, folder / "output", key)
        server.wait_until(server.is_ready)
        yield server
    finally:
        process.terminate()
        process.wait(300)
