import os
import uuid

import pytest
from hypothesis import settings

from aste import Extractor
from tests import support
from tests.browser import browser, page  # noqa: F401

os.environ["HF_HUB_OFFLINE"] = "1"
# Ray removes pytest's handler along with its own, and a crash after its shutdown would say nothing.
os.environ["RAY_DISABLE_FAILURE_SIGNAL_HANDLER"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def extractor():
    return Extractor.load()


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """A tiny untrained encoder folder of each supported kind."""
    return {
        kind: str(support.write_encoder(kind, tmp_path_factory.mktemp(kind)))
        for kind in ("bert", "roberta", "modernbert")
    }


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("RAY_ADDRESS", "MLFLOW_TRACKING_URI"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def s3_server():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def s3(s3_server, monkeypatch):
    """The URL of a new bucket on a local server, which the AWS variables point to."""
    import boto3

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_server)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    bucket = uuid.uuid4().hex
    boto3.Session().client("s3").create_bucket(Bucket=bucket)
    return f"s3://{bucket}"
