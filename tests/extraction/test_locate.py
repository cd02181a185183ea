import shutil

import huggingface_hub.constants
import pytest

from aste import AsteError
from aste.extraction.locate import BUNDLED, open_model


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    return tmp_path


def test_a_hugging_face_id_opens_its_snapshot(hub_cache):
    repository, commit = hub_cache / "models--team--reviews", "a" * 40
    shutil.copytree(BUNDLED, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)

    assert open_model("team/reviews").fingerprint() == open_model(None).fingerprint()


def test_a_download_brings_the_languages(tmp_path, monkeypatch):
    def download(name, allow_patterns):
        for pattern in allow_patterns:
            shutil.copy(BUNDLED / pattern, tmp_path)
        return tmp_path

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)

    assert open_model("team/reviews").languages() == ["en"]


@pytest.mark.parametrize("name", ["nowhere", "/no/where", "team/unknown"])
def test_an_unknown_model_is_named(hub_cache, name):
    with pytest.raises(AsteError, match=f"no model folder {name}"):
        open_model(name)
