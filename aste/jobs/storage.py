"""Checking that the nodes of a cluster share a job's folder."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

from aste.errors import AsteError
from aste.jobs.cluster import cluster, would_embed


def _blind_nodes(token: Path) -> list[str]:
    """The live nodes that could take a worker and do not find `token`."""
    import ray
    from ray.exceptions import RayError
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    @ray.remote(num_cpus=0)
    def finds(path: str) -> bool:
        return os.access(path, os.R_OK)

    answers = {
        f"{node['NodeManagerAddress']} (id {node['NodeID'][:8]})": finds.options(
            scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        ).remote(str(token))
        for node in ray.nodes()
        if node["Alive"] and node["Resources"].get("CPU")
    }
    blind = []
    for name, answer in answers.items():
        with suppress(RayError):  # A node that has just died takes no worker.
            if not ray.get(answer):
                blind.append(name)
    return blind


def check_shared(folder: Path) -> None:
    """Refuse a `folder` that some node of an existing cluster lacks. Embeds no Ray."""
    if would_embed():
        return
    token = folder / f"token-{uuid.uuid4().hex}"
    token.touch()
    try:
        with cluster():
            blind = _blind_nodes(token)
    finally:
        token.unlink()
    if blind:
        raise AsteError(
            f"The Ray node{'s' * (len(blind) > 1)} {', '.join(blind)} cannot see {folder}, where "
            "workers read their tables and write checkpoints. Put --out on storage that every "
            "node mounts under the same path."
        )
