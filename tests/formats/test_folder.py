import json
import shutil

import numpy as np
import pytest

from aste import AsteError, Extractor
from aste.extraction.locate import BUNDLED
from aste.formats.folder import CONFIG, LANGUAGES, MODEL_FILES, ModelFolder


def test_compact_weights_come_back_close(tmp_path):
    bundled, random = ModelFolder.open(BUNDLED), np.random.default_rng(0)
    weights = {
        name: random.normal(size=(9, 5)).astype("f") for name in ("word_embeddings.weight", "w")
    }
    folder = ModelFolder(tmp_path, bundled.settings, {})

    folder.write(weights, bundled.tokenizer())

    assert folder.weights().keys() == weights.keys()
    for name, weight in folder.weights().items():
        np.testing.assert_allclose(weight, weights[name], atol=0.012)


@pytest.mark.parametrize("name", MODEL_FILES)
def test_a_damaged_or_missing_file_is_named(tmp_path, name):
    shutil.copytree(BUNDLED, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes((BUNDLED / name).read_bytes()[:200])
    with pytest.raises(AsteError, match=f"{name} is damaged"):
        Extractor.load(tmp_path)

    (tmp_path / name).unlink()
    with pytest.raises(AsteError, match=f"has no {name}"):
        Extractor.load(tmp_path)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    shutil.copytree(BUNDLED, tmp_path, dirs_exist_ok=True)
    (tmp_path / CONFIG).write_text(json.dumps({"format_version": 99}))

    with pytest.raises(AsteError, match="Upgrade aste"):
        Extractor.load(tmp_path)


def test_languages_are_optional_and_outside_the_fingerprint(tmp_path):
    shutil.copytree(BUNDLED, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(LANGUAGES))
    folder, bundled = ModelFolder.open(tmp_path), ModelFolder.open(BUNDLED)
    assert (folder.languages(), bundled.languages()) == ([], ["en"])

    folder.write_languages({"pl", "de"})

    assert folder.languages() == ["de", "pl"]
    assert folder.fingerprint() == bundled.fingerprint()


@pytest.mark.parametrize("content", [b'["en"', b'"en"', b"[1]", b"\xff"])
def test_damaged_languages_are_named(tmp_path, content):
    (tmp_path / LANGUAGES).write_bytes(content)
    folder = ModelFolder(tmp_path, ModelFolder.open(BUNDLED).settings, {})

    with pytest.raises(AsteError, match=f"{LANGUAGES} is damaged"):
        folder.languages()


def test_the_bundled_model_is_under_40_megabytes():
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) < 40e6


def test_a_config_without_the_later_keys_keeps_its_meaning(tmp_path):
    shutil.copytree(BUNDLED, tmp_path, dirs_exist_ok=True)
    settings = {"model": {"table_width": 64, "heads": 2}, "training": {}}
    config = {"format_version": 1, "settings": settings, "encoder": {}}
    (tmp_path / CONFIG).write_text(json.dumps(config))

    folder = ModelFolder.open(tmp_path)

    model = folder.settings.model
    assert (model.architecture, model.implicit_aspects, folder.calibration) == ("tt", False, None)
