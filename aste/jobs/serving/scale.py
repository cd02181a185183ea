"""How many replicas a cluster gets, and what each reserves."""

from typing import Any, Literal, NamedTuple

from aste.errors import AsteError
from aste.jobs.cluster import cpus, usable_gpus
from aste.jobs.serving.application import AUTOSCALING


class Scale(NamedTuple):
    """An engine, and Serve's options for the model's deployment."""

    engine: Literal["int8", "cuda"]
    options: dict[str, Any]


def scale(engine: Literal["int8", "cuda"] | None, least: int | None, most: int | None) -> Scale:
    engine = engine or ("cuda" if usable_gpus() else "int8")
    room, unit = (usable_gpus(), "GPU") if engine == "cuda" else (cpus(), "CPU")
    if (wanted := max(least or 1, most or 1)) > room:
        raise AsteError(f"Each replica needs a {unit}: Ray has {room} to use, and not {wanted}.")
    most = most or room
    limits = {"min_replicas": least or min(2, most), "max_replicas": most}
    options: dict[str, Any] = {"autoscaling_config": AUTOSCALING | limits}
    if engine == "cuda" and room == 1:  # A replica shares the GPU with its successor.
        options["ray_actor_options"] = {"num_cpus": 0.5, "num_gpus": 0.5}
    elif engine == "cuda" and most == room:  # No GPU is spare, so they are replaced in turn.
        options["max_surge_percent"] = 0
    return Scale(engine, options)
