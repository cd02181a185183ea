"""Raw customer reviews in, (aspect, opinion, sentiment) triplets out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aste.errors import AsteError
    from aste.extraction.evaluate import evaluate
    from aste.extraction.explain import explain
    from aste.extraction.extractor import Extractor
    from aste.jobs.distill import distill
    from aste.jobs.fetch import fetch
    from aste.jobs.mine import mine
    from aste.jobs.registry import resolve_model
    from aste.jobs.reporting.report import report
    from aste.jobs.serving.serve import serve
    from aste.jobs.train import train
    from aste.jobs.tuning.tune import tune
    from aste.records import Triplet

__all__ = [
    "AsteError",
    "Extractor",
    "Triplet",
    "distill",
    "evaluate",
    "explain",
    "fetch",
    "mine",
    "report",
    "resolve_model",
    "serve",
    "train",
    "tune",
]

# Imported on first use, so that each layer loads only what it needs.
_MODULES = {
    "AsteError": "aste.errors",
    "Extractor": "aste.extraction.extractor",
    "Triplet": "aste.records",
    "distill": "aste.jobs.distill",
    "evaluate": "aste.extraction.evaluate",
    "explain": "aste.extraction.explain",
    "fetch": "aste.jobs.fetch",
    "mine": "aste.jobs.mine",
    "report": "aste.jobs.reporting.report",
    "resolve_model": "aste.jobs.registry",
    "serve": "aste.jobs.serving.serve",
    "train": "aste.jobs.train",
    "tune": "aste.jobs.tuning.tune",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'aste' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
