"""The replicas of the model, as the gateway calls them."""

import asyncio
import time
from typing import Any

from fastapi import HTTPException
from ray import serve
from ray.exceptions import RayActorError
from ray.serve.exceptions import BackPressureError, DeploymentUnavailableError
from ray.serve.handle import DeploymentHandle

from aste.jobs.serving.metrics import Metrics

ATTEMPTS = 3
RETRY_SECONDS = 1
COUNT_SECONDS = 1
LATER = {"Retry-After": str(RETRY_SECONDS)}


class Pool:
    def __init__(self, model: DeploymentHandle[Any], metrics: Metrics) -> None:
        self.model, self.metrics = model, metrics
        self.methods = {name: model.options(method_name=name) for name in ("extract", "identity")}
        self.replicas, self.counted = 0, float("-inf")
        self.calls, self.closed = 0, False

    async def call(self, method: str, *arguments: object) -> Any:
        if self.closed:
            raise HTTPException(503, "The server is stopping.", LATER)
        self.calls += 1
        try:
            return await self._retried(method, *arguments)
        finally:
            self.calls -= 1

    async def close(self) -> None:
        """Take no more calls, and wait for those under way."""
        self.closed = True
        while self.calls:
            await asyncio.sleep(0.05)

    async def _retried(self, method: str, *arguments: object) -> Any:
        """Calls change nothing, so one that dies with its replica is sent to another."""
        for _ in range(ATTEMPTS):
            try:
                return await self.methods[method].remote(*arguments)
            except BackPressureError:
                raise HTTPException(429, "The server is at capacity.", LATER) from None
            except DeploymentUnavailableError:
                break
            except RayActorError:
                self.metrics.retries.inc()
        raise HTTPException(503, "No replica of the model could answer.", LATER)

    async def running(self) -> int:
        """The number of replicas. Serve's controller is asked at most once a second."""
        if time.monotonic() > self.counted + COUNT_SECONDS:
            self.counted = time.monotonic()
            application = (await asyncio.to_thread(serve.status)).applications[self.model.app_name]
            states = application.deployments[self.model.deployment_name].replica_states
            self.replicas = sum(count for state, count in states.items() if state == "RUNNING")
        return self.replicas
