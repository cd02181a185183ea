"""The deployment that speaks HTTP. It holds no model, so it answers however busy the model is."""

from typing import Any

from fastapi import FastAPI
from ray import serve
from ray.serve.handle import DeploymentHandle

from aste.jobs.embedded import keep_replica_on_loopback
from aste.jobs.serving.access import Access
from aste.jobs.serving.api import api
from aste.jobs.serving.metrics import Metrics
from aste.jobs.serving.pool import Pool


class Gateway:
    def __init__(self, model: DeploymentHandle[Any], access: Access) -> None:
        keep_replica_on_loopback()
        self.metrics = Metrics(serve.get_replica_context().replica_id.unique_id)
        self.pool, self.access = Pool(model, self.metrics), access

    def __serve_build_asgi_app__(self) -> FastAPI:
        return api(self.pool, self.metrics, self.access)

    async def close(self) -> None:
        await self.pool.close()
