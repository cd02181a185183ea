"""What to try next, by Optuna, and what to stop, by ASHA.

Both are decided afresh from the trials so far, so neither has a state that a kill could lose.
"""

from collections.abc import Collection
from types import SimpleNamespace
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState, create_trial
from ray.tune.schedulers import ASHAScheduler

from aste.jobs.checkpoint import METRIC, best_epoch
from aste.jobs.tuning.space import Point, Range, Space
from aste.jobs.tuning.trials import Trial

DRAWS_FOR_A_NEW_POINT = 1000


def _distribution(values: Range | list[Any]) -> BaseDistribution:
    if isinstance(values, list):
        return CategoricalDistribution(values)
    if isinstance(values.low, int):
        return IntDistribution(values.low, int(values.high), log=values.log)
    return FloatDistribution(values.low, values.high, log=values.log)


def _rounded(value: Any, values: Range | list[Any]) -> Any:
    """Three digits are enough for a setting that someone will type."""
    if isinstance(values, Range) and isinstance(value, float):
        return min(max(float(f"{value:.3g}"), values.low), values.high)
    return value


def propose(space: Space, trials: Collection[Trial]) -> Point | None:
    """A point that no trial has had, or `None` if there seems to be none left."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    distributions = {name: _distribution(values) for name, values in space.search.items()}
    at_random = min(10, max(2, space.file.trials // 2))
    sampler = optuna.samplers.TPESampler(n_startup_trials=at_random, seed=len(trials))
    study = optuna.create_study(direction="maximize", sampler=sampler)
    states = {"running": TrialState.RUNNING, "failed": TrialState.FAIL}
    study.add_trials(
        create_trial(
            state=states.get(trial.status, TrialState.COMPLETE),
            value=trial.score if trial.has_result else None,
            params=trial.point,
            distributions=distributions,
        )
        for trial in trials
    )
    if not trials:
        study.enqueue_trial(space.presets_own())
    tried = [trial.point for trial in trials]
    for draw in range(DRAWS_FOR_A_NEW_POINT):
        drawn = study.ask(distributions).params
        point = {name: _rounded(drawn[name], values) for name, values in space.search.items()}
        if point not in tried:
            return point
        if not draw:  # TPE would keep to its favourite.
            study.sampler = optuna.samplers.RandomSampler(seed=len(trials))
    return None


def should_stop(trial: Trial, trials: Collection[Trial], grace_epochs: int) -> bool:
    """Whether the trial has just reached a rung, with a score below the median of others there."""
    asha: Any = ASHAScheduler(
        "epoch", METRIC, "max", max_t=2**20, grace_period=grace_epochs, reduction_factor=2
    )
    others = [each for each in trials if each is not trial and each.status != "failed"]
    for each in [*others, trial]:
        stand_in = SimpleNamespace(trial_id=each.number)
        asha.on_trial_add(None, stand_in)
        for epoch in range(1, len(each.history) + 1):
            result = best_epoch(each.history[:epoch]) | {"epoch": epoch}
            decision = asha.on_trial_result(None, stand_in, result)
    return bool(decision == ASHAScheduler.STOP)
