"""MLflow as a source of models."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from aste.errors import AsteError
from aste.extraction.locate import MLFLOW_SCHEMES
from aste.formats.folder import CONFIG
from aste.records import PathLike

DEFAULT_DATABASE = "mlflow.db"


def tracking_uri() -> str:
    """`MLFLOW_TRACKING_URI`, or else a SQLite file in the working directory."""
    if uri := os.environ.get("MLFLOW_TRACKING_URI"):
        return uri
    database = Path(DEFAULT_DATABASE).absolute()
    if not database.exists():
        from mlflow import MlflowClient

        # MLflow builds it in many steps, and cannot open one that a kill has left half built.
        with TemporaryDirectory(prefix=".mlflow-", dir=database.parent) as folder:
            MlflowClient(f"sqlite:///{folder}/new").search_experiments()
            if not database.exists():
                Path(folder, "new").rename(database)
    return f"sqlite:///{database}"


@contextmanager
def _fetching(model: str) -> Iterator[str]:
    """Yields the URI of the registry."""
    if not os.environ.get("MLFLOW_TRACKING_URI") and not Path(DEFAULT_DATABASE).exists():
        raise AsteError(
            f"Cannot fetch {model}: there is no {DEFAULT_DATABASE} in this directory, and "
            "MLFLOW_TRACKING_URI is not set."
        )
    from mlflow.exceptions import MlflowException

    try:
        yield tracking_uri()
    except (MlflowException, OSError) as error:
        raise AsteError(f"Cannot fetch {model} from MLflow: {error}") from None


def aliased_version(name: str, alias: str) -> str:
    """The version of a registered model that an alias points to now."""
    with _fetching(f"models:/{name}@{alias}") as uri:
        from mlflow import MlflowClient

        return str(MlflowClient(uri, uri).get_model_version_by_alias(name, alias).version)


def pinned(model: str) -> str:
    """Replace an MLflow alias with the version that it points to now."""
    if alias := re.fullmatch(r"models:/([^/@]+)@([^/@]+)", model):
        return f"models:/{alias[1]}/{aliased_version(*alias.groups())}"
    return model


def resolve_model(model: PathLike | None, into: str | None = None) -> PathLike | None:
    """Turn an MLflow URI into a local folder for `Extractor.load`; pass anything else through.

    Only files are fetched, `into` a folder or else a new temporary one: none of the code that
    MLflow stores with a model is run.
    """
    if not (isinstance(model, str) and model.startswith(MLFLOW_SCHEMES)):
        return model
    with _fetching(model) as uri:
        from mlflow.artifacts import download_artifacts

        files = Path(download_artifacts(model, dst_path=into, tracking_uri=uri, registry_uri=uri))
    return next((path.parent for path in files.rglob(CONFIG)), files)
