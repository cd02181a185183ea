"""The training job: labelled folders in, a model folder and an MLflow run out."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aste.errors import AsteError
from aste.extraction.evaluate import score_examples
from aste.extraction.extractor import EngineName, Extractor
from aste.extraction.locate import open_model
from aste.formats.folder import CARD, GRAPH, LANGUAGES, MODEL_FILES, ModelFolder
from aste.jobs.card import model_card
from aste.jobs.cluster import cluster
from aste.jobs.progress import Log
from aste.jobs.registry import resolve_model
from aste.jobs.storage import check_shared
from aste.jobs.workspace import fingerprint, workspace
from aste.learning.splits import Splits, pool
from aste.metrics import Scores
from aste.records import PathLike
from aste.settings import SHAPE_SETTINGS, Settings, preset_settings
from aste.text.language import languages_of


@dataclass(frozen=True)
class Trained:
    """A finished model: its folder, its MLflow URI and run, and its dev scores on `int8`."""

    path: Path
    uri: str
    run_id: str
    dev_scores: Scores


def _settings(preset: str | None, base: ModelFolder | None, changes: Mapping[str, Any]) -> Settings:
    if base is None:
        return preset_settings(preset or "fast").override(changes)
    # The architecture is the base model's; a preset can only bring its way of training.
    training = preset_settings(preset).training if preset else base.settings.training.gentler()
    settings = Settings(model=base.settings.model, training=training).override(changes)
    for name in SHAPE_SETTINGS:
        if settings.flat()[name] != base.settings.flat()[name]:
            raise AsteError(f"{name} cannot change when training starts from an existing model.")
    return settings


def _check_is_free(out: Path, overwrite: bool) -> None:
    names = {path.name for path in out.iterdir()} if out.is_dir() else set()
    if out.is_file() or (names and names - {CARD, LANGUAGES} != set(MODEL_FILES)):
        raise AsteError(f"{out} exists and is not just a model. Give --out a new folder.")
    if names and not overwrite:
        raise AsteError(f"{out} holds a model. Give --out a new folder, or pass --overwrite.")


def _write_start(path: Path, settings: Settings, base: ModelFolder | None) -> ModelFolder:
    """The untrained model as a folder, so that workers download nothing."""
    from aste.model.weights import encoder_config, new_network

    if base is None:
        network, tokenizer = new_network(settings)
        weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
        folder = ModelFolder(path, settings, encoder_config(network))
    else:
        weights, tokenizer = base.weights(), base.tokenizer()
        folder = ModelFolder(path, settings, base.encoder_config)
    folder.write(weights, tokenizer)
    if base and base.settings.model == settings.model:  # A graph depends on nothing else.
        shutil.copyfile(base.path / GRAPH, path / GRAPH)
    return folder


def _learn(start: ModelFolder, splits: Splits, workers: int | None, log: Log) -> dict[str, Any]:
    with cluster() as embedded:
        from aste.jobs.prepare import prepare
        from aste.jobs.trainer import fit

        storage = start.path.parent
        tables = prepare(splits.train, start, storage)
        return fit(
            start, tables, splits.dev, storage=storage, workers=workers, embedded=embedded, log=log
        )


def _finish(
    start: ModelFolder, state: dict[str, Any], splits: Splits, base: ModelFolder | None, origin: str
) -> tuple[Path, Scores]:
    """Write the best weights as a whole model folder, and score that folder."""
    from aste.extraction.export import export_graph
    from aste.jobs.train_worker import best_epoch

    folder = ModelFolder(start.path.with_name("model"), start.settings, start.encoder_config)
    folder.write(
        {name: tensor.numpy() for name, tensor in state["best"].items()}, start.tokenizer()
    )
    inherited = base.languages() if base else []
    if inherited or not base:  # A base model that names no language may know any.
        folder.write_languages({*inherited, *languages_of(e.text for e in splits.train)})
    if (start.path / GRAPH).exists():
        shutil.copyfile(start.path / GRAPH, folder.path / GRAPH)
    else:
        print("Generating the int8 engine.", file=sys.stderr)
        export_graph(folder)
    engines: tuple[EngineName, ...] = "fp32", "int8"
    scores = {
        str(engine): score_examples(splits.dev, Extractor.load(folder.path, engine=engine))
        for engine in engines
    }
    epoch = int(best_epoch(state["history"])["epoch"])
    card = model_card(start.settings, splits, origin, epoch, scores)
    (folder.path / CARD).write_text(card, encoding="utf-8")
    return folder.path, scores["int8"]


def train(
    data: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    model: PathLike | None = None,
    workers: int | None = None,
    name: str = "aste",
    overwrite: bool = False,
) -> Trained:
    """Train a model and register it in MLflow. Called again, it resumes an interrupted run.

    Args:
        data: Folders of `train`, `dev` and `test` files, which are pooled.
        preset: `fast`, the default, or `tt`.
        settings: Changes to the preset.
        model: A model to start from: `bundled`, a folder, a Hugging Face id or an MLflow URI.
        workers: By default one for each GPU, or else one that uses all CPUs.
        name: The registered model that gets a new version.
        overwrite: Replace a model in `out`, once the new one is finished.
    """
    out = Path(out).resolve()
    if workers is not None and workers < 1:
        raise AsteError(f"workers is {workers}, but must be at least 1.")
    if not name or set(name) & set("/:@"):
        raise AsteError(f"{name!r} cannot name a registered model: leave out / : and @.")
    base = None if model is None else open_model(resolve_model(model))
    chosen = _settings(preset, base, settings or {})
    splits = pool([Path(data)] if isinstance(data, str | os.PathLike) else list(map(Path, data)))
    _check_is_free(out, overwrite)
    origin = f"the model `{base.fingerprint()}`" if base else f"`{chosen.model.encoder}`"
    parameters = chosen.flat() | {"data_fingerprint": splits.fingerprint(), "origin": origin}

    from aste.jobs.tracking import recording

    with workspace(out.with_name(f".{out.name}.unfinished"), out) as work:
        check_shared(work)
        job = work / fingerprint(parameters)
        start = _write_start(job / "start", chosen, base)
        with recording(out.name, parameters, job / "run-id") as recorder:
            state = _learn(start, splits, workers, recorder.log)
            finished, scores = _finish(start, state, splits, base, origin)
            recorder.log({f"final_dev_{view}_f1": s["f1"] for view, s in scores.items()}, 0)
            uri = recorder.register(finished, name)
        _check_is_free(out, overwrite)
        out.mkdir(exist_ok=True)
        (out / LANGUAGES).unlink(missing_ok=True)
        for path in finished.iterdir():
            shutil.move(path, out / path.name)
    return Trained(out, uri, recorder.run_id, scores)
