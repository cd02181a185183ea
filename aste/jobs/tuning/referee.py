"""Telling a trial's worker, after each epoch, whether to go on.

Ray Tune stops a trial by killing its driver, and only Ray's API server would then free the
worker's GPU. A worker that is asked to stop ends by itself, and Ray Train frees it as usual.
"""

import asyncio
from collections import defaultdict
from typing import Any

import ray
from ray.exceptions import RayActorError


class Referee:
    """An actor that holds each verdict until, and after, a worker asks for it."""

    def __init__(self) -> None:
        self.verdicts: dict[tuple[int, int], asyncio.Future[bool]] = defaultdict(asyncio.Future)

    async def tell(self, trial: int, epoch: int, go_on: bool) -> None:
        if not (verdict := self.verdicts[trial, epoch]).done():
            verdict.set_result(go_on)

    async def ask(self, trial: int, epoch: int) -> bool:
        return await asyncio.shield(self.verdicts[trial, epoch])


def may_go_on(referee: Any, trial: int, epoch: int) -> bool:
    try:
        return ray.get(referee.ask.remote(trial, epoch))
    except RayActorError:  # The sweep was interrupted.
        return False
