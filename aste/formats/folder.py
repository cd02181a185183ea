"""A model folder. Nothing in it is pickled, and reading it needs no PyTorch."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter
from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from tokenizers import Tokenizer

from aste.errors import AsteError
from aste.formats.compact import compact, expand
from aste.settings import Settings

FORMAT_VERSION = 1
CONFIG = "config.json"
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
GRAPH = "engine.onnx"
CARD = "README.md"
LANGUAGES = "languages.json"
MODEL_FILES = (CONFIG, WEIGHTS, TOKENIZER, GRAPH)


class Calibration(NamedTuple):
    """A line that maps the logit of the classifier's probability to that of `confidence`."""

    slope: float
    intercept: float


@dataclass(frozen=True)
class ModelFolder:
    """A model on disk.

    Attributes:
        encoder_config: The encoder's Hugging Face configuration, so that it needs no download.
    """

    path: Path
    settings: Settings
    encoder_config: dict[str, Any]
    calibration: Calibration | None = None

    @classmethod
    def open(cls, path: Path) -> ModelFolder:
        if missing := [name for name in MODEL_FILES if not (path / name).is_file()]:
            raise AsteError(f"{path} is not an aste model: it has no {', '.join(missing)}.")
        try:
            config = json.loads((path / CONFIG).read_text(encoding="utf-8"))
            if config["format_version"] != FORMAT_VERSION:
                raise AsteError(
                    f"{path} has model format {config['format_version']}, and this release reads "
                    f"format {FORMAT_VERSION}. Upgrade aste."
                )
            line = TypeAdapter(Calibration | None).validate_python(config.get("calibration"))
            return cls(path, Settings.model_validate(config["settings"]), config["encoder"], line)
        except ValueError, KeyError, TypeError:
            raise damaged(path / CONFIG) from None

    def write(self, weights: Mapping[str, np.ndarray], tokenizer: Tokenizer) -> None:
        """Write the configuration, the weights and the tokenizer."""
        stored = compact(weights) if self.settings.training.compact else dict(weights)
        self.path.mkdir(parents=True, exist_ok=True)
        self.write_config()
        (self.path / WEIGHTS).write_bytes(save(stored))
        tokenizer.save(str(self.path / TOKENIZER), pretty=False)

    def write_config(self) -> None:
        config = {
            "format_version": FORMAT_VERSION,
            "settings": self.settings.model_dump(),
            "calibration": self.calibration and self.calibration._asdict(),
            "encoder": self.encoder_config,
        }
        (self.path / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")

    def weights(self) -> dict[str, np.ndarray]:
        """The network's parameters in float32, however they are stored."""
        try:
            return expand(load_file(self.path / WEIGHTS))
        except SafetensorError:
            raise damaged(self.path / WEIGHTS) from None

    def tokenizer(self) -> Tokenizer:
        try:
            return Tokenizer.from_file(str(self.path / TOKENIZER))
        except Exception:  # The library raises nothing narrower.
            raise damaged(self.path / TOKENIZER) from None

    def languages(self) -> list[str]:
        """The ISO 639-1 codes of the training data's languages; none if the folder does not say."""
        try:
            return TypeAdapter(list[str]).validate_json((self.path / LANGUAGES).read_bytes())
        except FileNotFoundError:
            return []
        except ValueError:
            raise damaged(self.path / LANGUAGES) from None

    def write_languages(self, languages: Iterable[str]) -> None:
        (self.path / LANGUAGES).write_text(json.dumps(sorted(languages)) + "\n", encoding="utf-8")

    def fingerprint(self) -> str:
        """A hash of every file that decides the model's output."""
        digest = hashlib.sha256()
        for name in MODEL_FILES:
            with (self.path / name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]


def damaged(path: Path) -> AsteError:
    return AsteError(f"{path} is damaged or is not aste's. Copy or download the model again.")
