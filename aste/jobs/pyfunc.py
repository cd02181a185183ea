"""The file that MLflow stores, in place of a pickle, to load a model with `mlflow.pyfunc`."""

from dataclasses import asdict
from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from aste import Extractor


class ExtractorModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.extractor = Extractor.load(context.artifacts["model"])

    def predict(
        self, context: PythonModelContext, model_input: list[str], params: Any = None
    ) -> list[list[dict[str, Any]]]:
        return [list(map(asdict, triplets)) for triplets in self.extractor.extract(model_input)]


set_model(ExtractorModel())
