"""How many replicas a cluster gets, and what each reserves."""

from typing import Any, Literal, NamedTuple

from joblib import cpu_count

from aste.errors import AsteError
from aste.jobs.cluster import cpus, usable_gpus, would_embed

AUTOSCALING = {
    "target_ongoing_requests": 8,
    "look_back_period_s": 10,
    "metrics_interval_s": 2,
    "upscale_delay_s": 5,
    "downscale_delay_s": 300,
}


class Scale(NamedTuple):
    """An engine, and Serve's options for the model's deployment."""

    engine: Literal["int8", "cuda"]
    options: dict[str, Any]


def _check_room(room: int, unit: str, least: int | None, most: int | None) -> None:
    if not room:
        raise AsteError("The cuda engine needs a GPU and a CUDA build of PyTorch; use int8.")
    if (wanted := max(least or 1, most or 1)) > room:
        raise AsteError(f"Each replica needs a {unit}, and there are {room}, not {wanted}.")


def check_scale(engine: str | None, least: int | None, most: int | None) -> None:
    """Refuse what can be refused before Ray starts."""
    for option, count in (("--min-replicas", least), ("--max-replicas", most)):
        if count is not None and count < 1:
            raise AsteError(f"{option} is {count}, but must be at least 1.")
    if least and most and least > most:
        raise AsteError(f"--min-replicas is {least}, more than --max-replicas, {most}.")
    if would_embed() and engine == "cuda":
        import torch

        _check_room(torch.cuda.device_count(), "GPU", least, most)
    elif would_embed():
        _check_room(cpu_count(), "CPU", least, most)


def scale(engine: Literal["int8", "cuda"] | None, least: int | None, most: int | None) -> Scale:
    engine = engine or ("cuda" if usable_gpus() else "int8")
    room, unit = (usable_gpus(), "GPU") if engine == "cuda" else (cpus(), "CPU")
    _check_room(room, unit, least, most)
    most = most or room
    limits = {"min_replicas": least or min(2, most), "max_replicas": most}
    options: dict[str, Any] = {"autoscaling_config": AUTOSCALING | limits}
    if engine == "cuda" and room == 1:  # A replica shares the GPU with its successor.
        options["ray_actor_options"] = {"num_cpus": 0.5, "num_gpus": 0.5}
    elif engine == "cuda" and most == room:  # No GPU is spare, so they are replaced in turn.
        options["max_surge_percent"] = 0
    return Scale(engine, options)
