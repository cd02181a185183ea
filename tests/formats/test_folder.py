import json
import shutil

import numpy as np
import pytest

from aste import AsteError, Extractor
from aste.extraction.locate import BUNDLED
from aste.formats.folder import CONFIG, MODEL_FILES, ModelFolder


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


def test_the_bundled_model_is_under_40_megabytes():
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) < 40e6
