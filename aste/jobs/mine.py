"""The main job: review files in, Parquet tables out, on Ray Data."""

import json
import os
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow.parquet as pq

from aste.errors import AsteError
from aste.extraction.extractor import EngineName, Extractor
from aste.extraction.locate import open_model
from aste.formats import output
from aste.formats.folder import MODEL_FILES
from aste.formats.output import REVIEWS, SUMMARY, TRIPLETS
from aste.formats.reviews import Columns, find_files, read_reviews
from aste.jobs.cluster import cluster, cpus, usable_gpus
from aste.jobs.miner import Miner
from aste.jobs.progress import progress_bar
from aste.jobs.registry import resolve_model
from aste.jobs.shards import Shards, write_shards
from aste.jobs.workspace import fingerprint, workspace
from aste.records import PathLike

WORK = ".unfinished"


def _check_is_ours(out: Path) -> None:
    if out.is_dir() and output.read_summary(out) is None:
        # A run that died while it moved its tables into place left its summary behind.
        ours = {REVIEWS, TRIPLETS} if (out / WORK / SUMMARY).exists() else set()
        names = {path.name for path in out.iterdir() if not path.name.startswith(".")} - ours
        if names:
            raise AsteError(f"{out} holds other files, such as {min(names)}. Choose a new --out.")


def _run(
    shards: Shards, model: Path, work: Path, kept: list[str], workers: int | None
) -> tuple[Path, EngineName, int]:
    """Mine the shards that have no part yet. Returns the parts, the engine and the rows mined."""
    with cluster():
        import ray.data

        gpus = usable_gpus()
        engine: EngineName = "cuda" if gpus else "int8"
        parts = work / engine
        for table in (REVIEWS, TRIPLETS):
            (parts / table).mkdir(parents=True, exist_ok=True)
        left = [path for path in shards.sizes if not (parts / REVIEWS / path.name).exists()]
        if not left:
            return parts, engine, 0

        # Workers on other machines see the output folder, but perhaps not the model's.
        (work / "model").mkdir(exist_ok=True)
        for name in MODEL_FILES:
            shutil.copyfile(model / name, work / "model" / name)
        available = gpus or cpus()
        actors = min(workers or available, available, len(left))
        paths = ray.data.from_items(list(map(str, left)), override_num_blocks=len(left))
        counts = paths.map_batches(
            Miner,
            fn_constructor_args=(work / "model", engine, parts, kept),
            compute=ray.data.ActorPoolStrategy(size=actors),
            batch_size=None,
            num_cpus=0 if gpus else 1,
            num_gpus=1 if gpus else 0,
        )
        total, mined = shards.statuses.total(), sum(shards.sizes[path] for path in left)
        with progress_bar("Mining", "reviews", total - mined, total) as progress:
            for batch in counts.iter_batches(batch_size=None, prefetch_batches=0):
                progress.update(int(batch["reviews"].sum()))
        return parts, engine, mined


def _publish(parts: Path, summary: dict[str, Any], out: Path) -> None:
    """Move finished tables into place. While `summary.json` exists, it describes them."""
    (out / WORK / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    (out / SUMMARY).unlink(missing_ok=True)
    for table in (REVIEWS, TRIPLETS):  # Without its reviews, a part counts as still to be mined.
        if (out / table).exists():
            shutil.rmtree(out / table)
        (parts / table).rename(out / table)
    (out / WORK / SUMMARY).rename(out / SUMMARY)


def mine(
    inputs: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    model: PathLike | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    keep: Sequence[str] = (),
    encoding: str = "utf-8-sig",
    workers: int | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Mine review files into `out`. Called again, it resumes an interrupted run.

    Args:
        inputs: CSV, TSV, JSON Lines, Parquet or text files, or folders of them.
        model: A folder, a Hugging Face id or an MLflow URI; by default the bundled model.
        text_column: Needed unless exactly one column has a name such as `review` or `text`.
        id_column: Supplies `review_id`, which is otherwise `file:number`.
        keep: Columns to copy into both tables.
        workers: At most this many; by default one for each GPU, or else for each CPU.
        overwrite: Replace finished output that came from other input, options or another model.

    Returns:
        The content of `summary.json`.
    """
    started, out = time.perf_counter(), Path(out).absolute()
    paths = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(map(Path, inputs))
    if not paths or (workers is not None and workers < 1):
        raise AsteError("Mining needs at least one input and at least one worker.")
    files = find_files(paths, without=out)
    keep = [keep] if isinstance(keep, str) else list(dict.fromkeys(keep))
    columns, kept = Columns(text_column, id_column, keep), output.kept_names(keep)
    folder = open_model(resolve_model(model))
    Extractor.load(folder.path)  # A damaged model should fail here, and not in every worker.
    _check_is_ours(out)

    with workspace(out / WORK, out) as work, TemporaryDirectory(dir=work) as staged:
        rows = (row for file in files.items() for row in read_reviews(*file, columns, encoding))
        shards = write_shards(rows, Path(staged))
        job = fingerprint(shards.digest, kept, folder.fingerprint())
        if not overwrite and (previous := output.read_summary(out)):
            is_whole = (out / REVIEWS).is_dir() and (out / TRIPLETS).is_dir()
            if is_whole and previous.get("job") == job:
                return previous
            raise AsteError(
                f"{out} holds the results of other input, options or another model. Give --out a "
                "new folder, or replace them with --overwrite."
            )

        parts, engine, mined = _run(shards, folder.path, work / job, kept, workers)
        seconds = time.perf_counter() - started
        triplet_files = [parts / TRIPLETS / shard.name for shard in shards.sizes]
        summary = {
            "format_version": output.FORMAT_VERSION,
            "job": job,
            "model": {"fingerprint": folder.fingerprint(), "engine": engine},
            "reviews": shards.statuses.total(),
            "statuses": {status: shards.statuses[status] for status in output.STATUSES},
            "triplets": sum(pq.read_metadata(file).num_rows for file in triplet_files),
            "seconds": round(seconds, 1),
            "reviews_per_second": round(mined / seconds, 1),
        }
        _publish(parts, summary, out)
    return summary
