"""From a model's name to its folder."""

import os
import re
from pathlib import Path

from aste.errors import AsteError
from aste.formats.folder import CARD, LANGUAGES, MODEL_FILES, ModelFolder
from aste.records import PathLike

BUNDLED = Path(__file__).parents[1] / "bundled"
MLFLOW_SCHEMES = ("models:/", "runs:/")


def open_model(model: PathLike | None) -> ModelFolder:
    """Open a folder, a Hugging Face repository, or with `None` or `bundled` the bundled model."""
    if model is None or model == "bundled":
        return ModelFolder.open(BUNDLED)
    name, path = os.fspath(model), Path(model).expanduser()
    if name.startswith(MLFLOW_SCHEMES):
        raise AsteError(f"{name} is an MLflow URI: pass aste.resolve_model({name!r}) instead.")
    if path.is_dir():
        return ModelFolder.open(path.resolve())
    # A mistyped local path is not sent to the hub.
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or path.parent.is_dir():
        raise AsteError(f"There is no model folder {name}.")

    from huggingface_hub import snapshot_download

    try:
        downloaded = snapshot_download(name, allow_patterns=[*MODEL_FILES, CARD, LANGUAGES])
    except Exception as error:  # The hub client's errors share no narrower base.
        raise AsteError(
            f"There is no model folder {name}, and Hugging Face did not supply a model of that "
            f"name ({type(error).__name__})."
        ) from None
    return ModelFolder.open(Path(downloaded))
