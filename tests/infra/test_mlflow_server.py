"""The manifest's MLflow server, run on a real PostgreSQL and a local S3 server."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import boto3
import psutil
import psycopg
import pytest
import requests

from aste import Extractor, resolve_model
from tests.infra.manifests import NAMED, ROOT, containers, environment, expand, require

PASSWORD = "needs/URL@escaping"
SECRETS = {
    "postgres": {"password": PASSWORD},
    "object-store": {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"},
}
CLIENT = NAMED["ConfigMap/mlflow-client"]["data"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, log, ready, **options):
    """Start a server, wait until it is `ready`, and afterwards end it with its children."""
    with log.open("w") as output:
        server = psutil.Popen(command, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + 180
        while not ready():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            processes = [server, *server.children(recursive=True)]
            server.terminate()
            for survivor in psutil.wait_procs(processes, timeout=5)[1]:
                survivor.kill()


@pytest.fixture
def postgres(tmp_path):
    """The port of a PostgreSQL with the StatefulSet's user, password and database."""
    debian = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    programs = Path(require(debian or shutil.which("initdb"), "PostgreSQL")).resolve().parent
    wanted = environment(*containers(NAMED["StatefulSet/postgres"]), SECRETS)
    user, port = wanted["POSTGRES_USER"], free_port()
    address = ["--host=127.0.0.1", f"--port={port}", f"--username={user}"]
    # PostgreSQL refuses to run as root, and other users cannot enter pytest's folders.
    with tempfile.TemporaryDirectory() as folder:
        owner = {"cwd": folder, "user": "nobody" if os.geteuid() == 0 else None}
        shutil.chown(folder, owner["user"] or os.geteuid())
        password = Path(folder, "password")
        password.write_text(wanted["POSTGRES_PASSWORD"])
        password.chmod(0o644)
        login = [f"--username={user}", f"--pwfile={password}", "--auth=scram-sha-256"]
        subprocess.check_call([programs / "initdb", "data", "-E", "UTF8", "-N", *login], **owner)
        with serving(
            [programs / "postgres", "-D", "data", "-h", "127.0.0.1", f"-p{port}", "-F", "-k", ""],
            tmp_path / "postgres.log",
            lambda: subprocess.call([programs / "pg_isready", "--quiet", *address]) == 0,
            **owner,
        ):
            create = [programs / "createdb", *address, wanted["POSTGRES_DB"]]
            subprocess.run(create, check=True, env={"PGPASSWORD": wanted["POSTGRES_PASSWORD"]})
            yield port


@pytest.fixture
def server(postgres, s3, tmp_path):
    """The URL of the Deployment's container, run with only its addresses changed."""
    [container] = containers(NAMED["Deployment/mlflow"])
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    variables = environment(container, SECRETS) | {
        "MLFLOW_HOST": "127.0.0.1",
        "MLFLOW_PORT": str(port),
        "PGHOST": "127.0.0.1",
        "PGPORT": str(postgres),
        "BUCKET": urlsplit(s3).netloc,
        "AWS_ENDPOINT_URL": os.environ["AWS_ENDPOINT_URL"],
        "AWS_EC2_METADATA_DISABLED": "true",
        "HOME": str(tmp_path),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
    }

    def ready():
        with suppress(requests.RequestException):
            return requests.get(url + container["readinessProbe"]["httpGet"]["path"], timeout=5).ok

    command = expand(container["command"], variables)
    with serving(command, tmp_path / "mlflow.log", ready, env=variables, cwd=tmp_path):
        yield url


@pytest.mark.usefixtures("in_empty_folder")
def test_a_promoted_model_comes_back_from_the_server(server, postgres, s3, monkeypatch, extractor):
    from aste.jobs.tracking import recording

    for name, value in (CLIENT | {"MLFLOW_TRACKING_URI": server}).items():
        monkeypatch.setenv(name, value)
    texts = ["Great soup, slow service."]

    with recording("deployed", {}) as recorder:
        assert recorder.register(ROOT / "aste/bundled", "aste") == "models:/aste/1"
        recorder.client.set_registered_model_alias("aste", "champion", "1")
    champion = Extractor.load(resolve_model("models:/aste@champion"))

    assert champion.extract(texts) == extractor.extract(texts) != [[]]
    listing = boto3.Session().client("s3").list_objects_v2(Bucket=urlsplit(s3).netloc)
    [weights] = [file["Key"] for file in listing["Contents"] if "safetensors" in file["Key"]]
    with psycopg.connect(host="127.0.0.1", port=postgres, user="mlflow", password=PASSWORD) as db:
        aliases = db.execute("select name, alias, version from registered_model_aliases").fetchall()
    assert aliases == [("aste", "champion", 1)]
    # The weights passed through the server both ways.
    proxied = f"/api/2.0/mlflow-artifacts/artifacts/{weights.removeprefix('mlflow/')}"
    log = Path("mlflow.log").read_text()
    assert f"PUT {proxied}" in log and f"GET {proxied}" in log
    # It answers to the name that the cluster knows it by, and not to others.
    for host, status in [(urlsplit(CLIENT["MLFLOW_TRACKING_URI"]).netloc, 200), ("other", 403)]:
        search = f"{server}/api/2.0/mlflow/registered-models/search"
        assert requests.get(search, headers={"Host": host}, timeout=30).status_code == status
