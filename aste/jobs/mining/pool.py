"""Running the miners on Ray Data."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from typing import Any

import pyarrow as pa

from aste.errors import AsteError
from aste.formats.folder import MODEL_FILES, ModelFolder
from aste.jobs.cluster import cluster, cpus, usable_gpus
from aste.jobs.mining.recipe import Recipe
from aste.jobs.mining.record import load_mlflow
from aste.jobs.mining.shards import Shard
from aste.jobs.mining.store import Store
from aste.jobs.progress import progress_bar
from aste.jobs.registry import tracking_uri

# Starts of the pool in a row that may end with no shard finished.
ATTEMPTS = 3


def _results(
    shards: Sequence[Shard], model: ModelFolder, recipe: Recipe, workers: int | None
) -> Iterator[dict[str, Any]]:
    """Each shard's name and tables, as they are finished."""
    import ray.data

    from aste.jobs.mining.miner import Miner

    on_gpu = recipe.engine == "cuda"
    if not (available := usable_gpus() if on_gpu else cpus()):
        raise AsteError(
            "The engine is cuda, and Ray has no GPU that PyTorch can use. For the CPU, pass "
            "--engine int8 and a new --out."
        )
    files = {name: ray.put((model.path / name).read_bytes()) for name in MODEL_FILES}
    if model.fingerprint() != recipe.fingerprint:
        raise AsteError(f"The model in {model.path} has changed since this run began.")
    contents = {shard.file.name: ray.put(shard.file.read_bytes()) for shard in shards}
    names = ray.data.from_items(list(contents), override_num_blocks=len(shards))
    actors = min(workers or available, available, len(shards))
    with warnings.catch_warnings(action="ignore"):  # Of the form in which max_restarts is passed.
        results = names.map_batches(
            Miner,
            fn_constructor_args=(files, contents, recipe),
            compute=ray.data.ActorPoolStrategy(size=actors),
            batch_size=None,
            num_cpus=int(not on_gpu),
            num_gpus=int(on_gpu),
            # Ray would hold a dead actor's shards until a node replaced it, perhaps for ever.
            max_restarts=0,
        )
    batch: pa.Table
    for batch in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        yield from batch.to_pylist()


@contextmanager
def _cluster_beside_mlflow() -> Iterator[None]:
    """MLflow takes seconds to get ready for the run's record, so it starts while Ray does."""
    with cluster(meanwhile=load_mlflow) as embedded, ThreadPoolExecutor(1) as pool:
        if embedded:
            pool.submit(tracking_uri)  # Builds a new database. The record reports any error.
        yield


def mine_shards(
    shards: Sequence[Shard], model: ModelFolder, recipe: Recipe, store: Store, workers: int | None
) -> tuple[Recipe, int]:
    """Mine what `store` lacks. Returns the recipe with its engine, and the rows mined."""
    with redirect_stdout(sys.stderr), _cluster_beside_mlflow():  # Ray prints when a worker dies.
        from ray.exceptions import RayError

        recipe = replace(recipe, engine=recipe.engine or ("cuda" if usable_gpus() else "int8"))
        done = store.mined(recipe)
        left = {shard.file.name: shard for shard in shards if shard.file.name not in done}
        total, to_mine = (sum(shard.rows for shard in each) for each in (shards, left.values()))
        failures = 0
        with progress_bar("Mining", "reviews", total - to_mine, total) as progress:
            while left:
                try:
                    for tables in _results(list(left.values()), model, recipe, workers):
                        name = tables.pop("shard")
                        store.save_mined(recipe, name, tables)
                        progress.update(left.pop(name).rows)
                        failures = 0
                except RayError as error:
                    if (failures := failures + 1) == ATTEMPTS:
                        raise AsteError(f"Workers failed {ATTEMPTS} times. {error}") from None
    return recipe, to_mine
