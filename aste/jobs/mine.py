"""The main job: review files in, Parquet tables out, on Ray Data."""

import codecs
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from tempfile import TemporaryDirectory
from typing import Any, Literal

from botocore.exceptions import BotoCoreError

from aste.errors import AsteError
from aste.extraction.extractor import Extractor, check_min_confidence
from aste.extraction.locate import open_model
from aste.formats.folder import ModelFolder
from aste.formats.output import read_summary
from aste.formats.sources import Source, find_sources
from aste.formats.storage import Place
from aste.jobs.mining.intake import read_changed
from aste.jobs.mining.ledger import Ledger
from aste.jobs.mining.plan import planning
from aste.jobs.mining.pool import mine_shards
from aste.jobs.mining.publish import publish
from aste.jobs.mining.recipe import Recipe
from aste.jobs.mining.record import record, run_metrics
from aste.jobs.mining.shards import write_shards
from aste.jobs.mining.store import Store, holding
from aste.jobs.registry import resolve_model
from aste.jobs.reporting.options import given_options
from aste.jobs.reporting.refresh import plan_report, refresh_report
from aste.records import PathLike, listed_paths
from aste.text.language import check_codes


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))


def _languages(asked: list[str], model: ModelFolder) -> list[str]:
    if "any" in asked:
        return []
    check_codes(asked)
    return sorted(asked or model.languages())


def _codec(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name
    except LookupError:
        raise AsteError(f"There is no encoding {encoding!r}. Try cp1252 or utf-16.") from None


@dataclass
class _Run:
    """`named` holds the arguments that MLflow records beside the recipe."""

    sources: Sequence[Source]
    model: ModelFolder
    recipe: Recipe
    latest: bool
    workers: int | None
    named: Mapping[str, object]
    started: float

    def update(self, store: Store, ledger: Ledger) -> dict[str, Any]:
        """Bring the output up to date. Returns the ledger's own summary if no row has changed."""
        if ledger.summary:
            self.recipe = self.recipe.continuing(store.out, ledger.summary)
        intake = read_changed(self.sources, ledger.files, self.recipe, store.scratch)
        if ledger.summary and not intake.read:
            return ledger.summary
        with (
            ledger.rows(store.scratch) as rows,
            planning(intake, rows, self.latest, store.scratch) as plan,
        ):
            if not (ledger.summary or plan.changes_rows):
                raise AsteError("The input holds no review.")
            shards, mined = write_shards(plan.to_mine(intake), store.scratch), 0
            if shards:
                Extractor.load(self.model.path)  # Damage should show here, not in every worker.
            try:
                if shards:
                    self.recipe, mined = mine_shards(
                        shards, self.model, self.recipe, store, self.workers
                    )
                return publish(
                    store, ledger, intake, plan, self.recipe, shards, mined, self.started
                )
            except Exception as error:
                self.record({}, failed=True, error=error)
                raise

    def record(self, metrics: dict[str, float], failed: bool, **more: object) -> None:
        record({**self.named, **asdict(self.recipe), **more}, metrics, self.started, failed)


def mine(
    inputs: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    model: PathLike | None = None,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    latest: bool = False,
    keep: Sequence[str] = (),
    encoding: str = "utf-8-sig",
    language: str | Sequence[str] | None = None,
    engine: Literal["int8", "cuda"] | None = None,
    min_confidence: float = 0.0,
    workers: int | None = None,
    overwrite: bool = False,
    group_by: str | None = None,
    date_column: str | None = None,
    date_format: str | None = None,
    synonyms: PathLike | None = None,
) -> dict[str, Any]:
    """Mine the reviews that `out` lacks or that have changed, continuing an interrupted run.

    Args:
        inputs: Review files, folders or globs, local or `s3://`.
        out: A folder, local or `s3://`.
        model: A folder, a Hugging Face id or an MLflow URI; by default the bundled model.
        text_column: One or several. Needed unless one column is plainly the text.
        id_column: Supplies `review_id`, which is otherwise `file:number`.
        latest: Of rows with the same id, mine the last. Otherwise they are refused.
        keep: Columns to copy into both tables.
        language: Codes such as `en` in place of the model's languages, or `any`.
        engine: By default that of the existing output, or else `cuda` where Ray has a GPU.
        min_confidence: Triplets with a lower `confidence` are left out.
        workers: At most this many; by default one for each GPU, or else for each CPU.
        overwrite: Mine everything afresh, and then replace what `out` holds.
        group_by, date_column, date_format, synonyms: As for `report`. Their columns are kept.

    Returns:
        The content of `summary.json`.
    """
    started = time.perf_counter()
    inputs = listed_paths(inputs)
    if not inputs or (workers is not None and workers < 1):
        raise AsteError("Mining needs at least one input and at least one worker.")
    if engine not in (None, "int8", "cuda"):
        raise AsteError(f"Mining has no engine {engine!r}. Choose from: int8, cuda.")
    check_min_confidence(min_confidence)
    place = Place.of(out)
    try:
        with TemporaryDirectory() as downloads:
            sources = find_sources(inputs, without=place)
            folder = open_model(resolve_model(model, downloads))
            given = given_options(group_by, date_column, date_format, synonyms)
            texts = _listed(text_column)
            options, keep = plan_report(place, given, _listed(keep), texts, overwrite)
            columns = texts, id_column, keep
            languages = _languages(_listed(language), folder)
            reading = *columns, _codec(encoding), languages
            recipe = Recipe(folder.fingerprint(), engine, *reading, min_confidence)
            named = {"model": model or "bundled", "inputs": list(map(str, inputs)), "out": place}
            run = _Run(sources, folder, recipe, latest, workers, named, started)
            with holding(place) as store:
                ledger = Ledger.open(place, None if overwrite else read_summary(place))
                summary = run.update(store, ledger)
    except BotoCoreError as error:
        raise AsteError(f"Cannot use S3: {error}") from None

    last, has_changed = summary["last_run"], summary is not ledger.summary
    if ledger.summary:
        news = "{new:,} new, {changed:,} changed, {removed:,} removed.".format(**last)
        print(news if has_changed else "Nothing is new.", file=sys.stderr)
    run.record(run_metrics(summary, has_changed), failed=last["mostly_failed"])
    refresh_report(place, summary, options)
    return summary
