"""A sweep's trials on disk. A sweep resumes from these files alone."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from aste.formats.storage import Place
from aste.jobs.checkpoint import METRIC, best_epoch


class Trial(BaseModel):
    number: int
    point: dict[str, Any]
    status: Literal["running", "finished", "stopped", "failed"] = "running"
    history: list[dict[str, float]] = []
    checkpoint: str = ""
    """The last one, relative to the trial's folder."""
    error: str = ""

    @property
    def has_result(self) -> bool:
        return self.status in ("finished", "stopped")

    @property
    def score(self) -> float:
        """The best dev F1 so far."""
        return best_epoch(self.history)[METRIC]


def ranked(trials: Iterable[Trial]) -> list[Trial]:
    """Those with a result, best first; of equals, the earlier."""
    return sorted((t for t in trials if t.has_result), key=lambda t: (-t.score, t.number))


class Ledger:
    def __init__(self, job: Path) -> None:
        self.root = job / "trials"
        self.root.mkdir(parents=True, exist_ok=True)
        found = (Trial.model_validate_json(path.read_bytes()) for path in self.root.glob("*.json"))
        self.trials = {trial.number: trial for trial in sorted(found, key=lambda t: t.number)}

    def folder(self, trial: Trial) -> Path:
        """Where the trial's first weights and checkpoints lie."""
        return self.root / str(trial.number)

    def save(self, trial: Trial) -> None:
        """Note the trial's state, and drop the weights of all that can no longer win."""
        self.trials[trial.number] = trial
        Place.of(self.root / f"{trial.number}.json").write(trial.model_dump_json().encode())
        if trial.status != "running":
            failed = [each for each in self.trials.values() if each.status == "failed"]
            for loser in [*ranked(self.trials.values())[1:], *failed]:
                shutil.rmtree(self.folder(loser), ignore_errors=True)
