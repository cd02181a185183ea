import os

import pytest
from hypothesis import settings

from aste import Extractor
from tests import support

os.environ["HF_HUB_OFFLINE"] = "1"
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
