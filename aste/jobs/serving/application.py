"""The Ray Serve application: its two deployments, their queues and their scaling."""

from typing import Any

from pydantic import BaseModel, ConfigDict
from ray import serve

from aste.extraction.extractor import EngineName
from aste.jobs.registry import pinned
from aste.jobs.serving.access import Access
from aste.jobs.serving.gateway import Gateway
from aste.jobs.serving.pool import RETRY_SECONDS
from aste.jobs.serving.replica import Model
from aste.jobs.serving.scale import AUTOSCALING
from aste.jobs.serving.source import Source

COMMON: dict[str, Any] = {
    # In a redeployment, an old replica stops only once a new one runs.
    "max_surge_percent": 100,
    "health_check_period_s": 2,
    "graceful_shutdown_wait_loop_s": 0.5,
    "graceful_shutdown_timeout_s": 120,
    "max_constructor_retry_count": 3,
    "max_queued_requests": 64,
    "backpressure_config": {"status_code": 429, "retry_after_s": RETRY_SECONDS},
    "logging_config": {"enable_access_log": False},
}


def application(source: Source, engine: EngineName, access: Access, **changes: Any) -> Any:
    """`changes` are Serve's options for the model's deployment."""
    options: dict[str, Any] = {
        "max_ongoing_requests": 32,
        # Half of the core that a replica uses, which leaves room for its successor.
        "ray_actor_options": {"num_cpus": 0.5, "num_gpus": int(engine == "cuda")},
        "autoscaling_config": AUTOSCALING,
    }
    model = serve.deployment(Model, **COMMON | options | changes)
    gateway = serve.deployment(
        serve.ingress()(Gateway),
        max_ongoing_requests=512,
        ray_actor_options={"num_cpus": 0},
        **COMMON,
    )
    return gateway.bind(model.bind(source, engine), access)


class Arguments(BaseModel):
    """The `args` of a config file."""

    model_config = ConfigDict(extra="forbid")

    model: str = "bundled"
    engine: EngineName = "int8"
    no_auth: bool = False
    revision: int | str = 0
    """Means nothing. Serve deploys a config again only if it has changed."""


def build(arguments: Arguments) -> Any:
    """The `import_path` of a config file."""
    access = Access.from_environment(arguments.no_auth)
    return application(Source(pinned(arguments.model)), arguments.engine, access)
