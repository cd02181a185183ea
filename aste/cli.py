"""The `aste` command. Each subcommand is a thin call to a public function."""

import gc
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from importlib import import_module
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option
from typer.core import TyperCommand

import aste
from aste.errors import AsteError
from aste.formats.terminal import printable, show
from aste.text.segment import import_spacy_alone

if TYPE_CHECKING:
    from aste.jobs.stages import Trained

app = typer.Typer(
    help="Raw customer reviews in, (aspect, opinion, sentiment) triplets out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
data_app = typer.Typer(help="Public benchmarks.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(data_app, name="data")

MODEL_KINDS = "a folder, a Hugging Face id or an MLflow URI"
Model = Annotated[str | None, Option(help=f"In place of the bundled model, {MODEL_KINDS}.")]
Engine = Annotated[
    Literal["int8", "fp32", "cuda"], Option(help="ONNX Runtime, or PyTorch on the CPU or a GPU.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results in --out.")]
Data = Annotated[list[Path], Option(help="Folders of train, dev and test files.")]
MoreData = Annotated[list[Path] | None, Argument(hidden=True, metavar="")]
Base = Annotated[str | None, Option(help=f"Start from `bundled`, {MODEL_KINDS}.")]
Name = Annotated[str, Option(help="The name to register in MLflow.")]
MinConfidence = Annotated[float, Option(help="Leave out triplets with a lower confidence.")]
ModelOut = Annotated[Path, Option(help="The model folder to write.")]
Preset = Annotated[str | None, Option(help="fast (the default), accurate, tt or ptgcn.")]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting; may be repeated.")
]
Trainers = Annotated[int | None, Option(help="By default, one for each GPU, or else 1.")]
Encoding = Annotated[str, Option(help="The encoding of text files.")]
GroupBy = Annotated[str | None, Option(help="A column to filter the report by.")]
DateColumn = Annotated[str | None, Option(help="A column of dates, for the report's trends.")]
DateFormat = Annotated[str | None, Option(help="Such as %d/%m/%Y, if the dates are ambiguous.")]
Synonyms = Annotated[str | None, Option(help="A file of lines `aspect, synonym, synonym`.")]


class ListOptions(TyperCommand):
    """Reads `--data a b` as `--data a --data b`, in a command that has several such options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        lists = {name for param in self.params if param.multiple for name in param.opts}
        spelt: list[str] = []
        for argument in args:
            if not argument.startswith("-") and len(spelt) > 1 and spelt[-2] in lists:
                spelt.append(spelt[-2])
            spelt.append(argument)
        return super().parse_args(ctx, spelt)


def _load(model: str | None, engine: Engine, min_confidence: float) -> aste.Extractor:
    from aste.extraction.locate import open_model

    folder = open_model(aste.resolve_model(model)).path
    load = partial(aste.Extractor.load, folder, engine=engine, min_confidence=min_confidence)
    if engine != "int8":
        return load()
    import_module("aste.extraction.int8_engine")  # So that only one thread imports.
    with ThreadPoolExecutor(1) as pool:  # ONNX Runtime quantizes the weights without the GIL.
        loading = pool.submit(load)
        import_spacy_alone()
        return loading.result()


def _standard_input() -> Iterator[str]:
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as lines:
            yield from (line.removesuffix("\n") for line in lines)
    except UnicodeDecodeError:
        raise AsteError("Standard input is not UTF-8 text.") from None


@app.command()
def extract(
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...")] = None,
    as_json: Json = False,
    model: Model = None,
    engine: Engine = "int8",
    min_confidence: MinConfidence = 0.0,
) -> None:
    """Print the triplets of each TEXT, or of each line of standard input."""
    extractor = _load(model, engine, min_confidence)
    source = texts or _standard_input()
    typed = not texts and sys.stdin.isatty()  # Then each line is answered as it comes.
    blocks: Iterable[Iterable[str]] = ([text] for text in source) if typed else [source]
    number = 0
    for block in blocks:
        shown, read = tee(block)
        for text, found in zip(shown, extractor.find(read), strict=True):
            number += 1
            triplets = [triplet for _, triplet in found]
            if as_json:
                print(json.dumps({"text": text, "triplets": list(map(asdict, triplets))}))
                continue
            if sys.stdout.isatty():
                show(text, triplets)
                continue
            for t in triplets:
                words = map(printable, (t.aspect, t.opinion))
                print(number, *words, t.sentiment or "", f"{t.confidence:.2f}", sep="\t")


@app.command()
def mine(
    inputs: Annotated[list[str], Argument(metavar="INPUT...")],
    out: Annotated[str, Option(help="The folder to write, local or s3://.")],
    text_column: Annotated[
        list[str] | None, Option(help="A column with review text; may be repeated.")
    ] = None,
    id_column: Annotated[str | None, Option(help="The column to use as review_id.")] = None,
    latest: Annotated[
        bool, Option("--latest", help="Of rows with the same id, mine the last.")
    ] = False,
    keep: Annotated[list[str] | None, Option(help="A column to copy; may be repeated.")] = None,
    encoding: Encoding = "utf-8-sig",
    language: Annotated[
        list[str] | None,
        Option(help="In place of the model's, a code such as en, or `any`; may be repeated."),
    ] = None,
    model: Model = None,
    engine: Annotated[
        Literal["int8", "cuda"] | None,
        Option(help="By default that of --out, or else cuda where Ray has a GPU."),
    ] = None,
    min_confidence: MinConfidence = 0.0,
    workers: Annotated[int | None, Option(help="By default, one for each GPU or CPU.")] = None,
    overwrite: Overwrite = False,
    group_by: GroupBy = None,
    date_column: DateColumn = None,
    date_format: DateFormat = None,
    synonyms: Synonyms = None,
) -> None:
    """Mine what is new in files, folders, globs or s3:// addresses into Parquet and a report.

    Reads CSV, TSV, JSON, JSON Lines, Parquet, Excel and text. Exits with 3 if most of the new
    reviews could not be mined.
    """
    summary = aste.mine(
        inputs,
        out,
        model=model,
        text_column=text_column,
        id_column=id_column,
        latest=latest,
        keep=keep or (),
        encoding=encoding,
        language=language,
        engine=engine,
        min_confidence=min_confidence,
        workers=workers,
        overwrite=overwrite,
        group_by=group_by,
        date_column=date_column,
        date_format=date_format,
        synonyms=synonyms,
    )
    triplets, reviews, last = summary["triplets"], summary["reviews"], summary["last_run"]
    print(f"{triplets:,} triplets from {reviews:,} reviews ({_counted(summary)}) in {out}")
    if last["mostly_failed"]:
        print(f"aste: most of the latest reviews failed ({_counted(last)}).", file=sys.stderr)
        raise typer.Exit(3)


@app.command()
def report(
    out: Annotated[str, Argument(metavar="DIR")],
    group_by: GroupBy = None,
    date_column: DateColumn = None,
    date_format: DateFormat = None,
    synonyms: Synonyms = None,
    csv: Annotated[str | None, Option(help="A folder to export counts and triplets to.")] = None,
) -> None:
    """Write DIR/report.html from what `aste mine` wrote to DIR, local or s3://.

    DIR remembers the options, except --csv. An empty value, as in --group-by '', turns one off.
    """
    page = aste.report(
        out,
        group_by=group_by,
        date_column=date_column,
        date_format=date_format,
        synonyms=synonyms,
        csv=csv,
    )
    print(page)


def _counted(counts: dict[str, Any]) -> str:
    return ", ".join(f"{n:,} {status}" for status, n in counts["statuses"].items() if n)


def _print_scores(rows: Mapping[str, Mapping[str, Any]], title: str = "") -> None:
    print(f"{title:16}", *(f"{column:>9}" for column in next(iter(rows.values()))))
    for name, row in rows.items():
        cells = (
            f"{value:9.2f}" if type(value) is float else f"{value:9}" for value in row.values()
        )
        print(f"{name:16}", *cells)


def _settings(changes: list[str] | None) -> dict[str, str]:
    if bad := [change for change in changes or () if "=" not in change]:
        raise AsteError(f"--set takes KEY=VALUE, not {bad[0]!r}.")
    return dict(change.split("=", 1) for change in changes or ())


def _print_trained(trained: Trained, out: Path) -> None:
    print(f"Wrote {out} and registered it as {trained.uri}. On dev:")
    _print_scores(trained.dev_scores)
    for number, scores in enumerate(trained.teacher_scores, 1):
        print()
        _print_scores(scores, f"teacher {number}")


@app.command()
def train(
    data: Data,
    out: ModelOut,
    more_data: MoreData = None,
    preset: Preset = None,
    changes: Changes = None,
    model: Base = None,
    workers: Trainers = None,
    name: Name = "aste",
    overwrite: Overwrite = False,
) -> None:
    """Train a model on Ray and record it in MLflow. Run it again to resume."""
    trained = aste.train(
        [*data, *(more_data or ())],
        out,
        preset=preset,
        settings=_settings(changes),
        model=model,
        workers=workers,
        name=name,
        overwrite=overwrite,
    )
    _print_trained(trained, out)


@app.command(cls=ListOptions)
def distill(
    teacher: Annotated[list[str], Option(help=f"`bundled`, {MODEL_KINDS}; or several.")],
    corpus: Annotated[list[str], Option(help="Unlabelled review files, folders or globs.")],
    data: Data,
    out: ModelOut,
    text_column: Annotated[str | None, Option(help="The corpus's column of review text.")] = None,
    encoding: Encoding = "utf-8-sig",
    preset: Preset = None,
    changes: Changes = None,
    model: Base = None,
    workers: Trainers = None,
    name: Name = "aste",
    overwrite: Overwrite = False,
) -> None:
    """Train a fast model on what a teacher finds in raw reviews. Run it again to resume."""
    trained = aste.distill(
        teacher,
        corpus,
        data,
        out,
        preset=preset,
        settings=_settings(changes),
        model=model,
        text_column=text_column,
        encoding=encoding,
        workers=workers,
        name=name,
        overwrite=overwrite,
    )
    _print_trained(trained, out)


@app.command()
def tune(
    space: Path,
    data: Data,
    out: Annotated[Path, Option(help="The folder for the ranked trials and the best model.")],
    more_data: MoreData = None,
    model: Base = None,
    workers: Annotated[
        int | None, Option(help="Trials at once; by default, one for each GPU, or else 1.")
    ] = None,
    name: Name = "aste",
    overwrite: Overwrite = False,
) -> None:
    """Search the settings in the YAML file SPACE on Ray Tune. Run it again to resume."""
    folders = [*data, *(more_data or ())]
    tuned = aste.tune(
        space, folders, out, model=model, workers=workers, name=name, overwrite=overwrite
    )
    rows = [list(tuned.trials[0]), *(row.values() for row in tuned.trials)]
    cells = [["-" if value is None else str(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(*map(str.rjust, row, widths, strict=True), sep="  ")
    print(f"Wrote {out} and registered the best model as {tuned.best.uri}. For aste train:")
    print(tuned.options)


@app.command()
def evaluate(
    file: Path,
    as_json: Json = False,
    breakdown: Annotated[
        bool, Option("--breakdown", help="Also by distance, span length and kind of error.")
    ] = False,
    explicit: Annotated[bool, Option("--explicit", help="Leave implicit aspects out.")] = False,
    model: Model = None,
    engine: Engine = "int8",
    min_confidence: MinConfidence = 0.0,
) -> None:
    """Score a model on a labelled FILE, from its raw text."""
    extractor = _load(model, engine, min_confidence)
    scores = aste.evaluate(file, extractor, breakdown=breakdown, explicit=explicit)
    if as_json:
        print(json.dumps(scores))
        return
    groups = scores.pop("breakdown", {})
    alarms, calibration = scores.pop("false_alarms"), scores.pop("calibration")
    _print_scores(scores)
    print(f"\nCalibration error: {calibration['error']:.3f}")
    if alarms["texts"]:
        print("False alarms: {count} of {texts} texts with no triplet ({rate}%)".format(**alarms))
    for title, rows in groups.items():
        print()
        _print_scores(rows, title)


@app.command()
def explain(
    text: str,
    out: Annotated[Path, Option(help="A .png, .svg or .pdf to write.")] = Path("explain.png"),
    model: Model = None,
) -> None:
    """Draw each sentence's corner tables and regions, and PT-GCN's prompt heat maps."""
    print(aste.explain(text, out, model=aste.resolve_model(model)))


@app.command()
def serve(
    port: int = 8000,
    host: Annotated[str, Option(help="Any but loopback needs ASTE_API_KEY.")] = "127.0.0.1",
    no_auth: Annotated[
        bool, Option("--no-auth", help="Answer anyone who can reach --host, with no key.")
    ] = False,
    model: Model = None,
    engine: Annotated[
        Literal["int8", "cuda"] | None, Option(help="By default cuda where Ray has a GPU.")
    ] = None,
    min_replicas: Annotated[int | None, Option(help="By default two, if there is room.")] = None,
    max_replicas: Annotated[int | None, Option(help="By default, one for each GPU or CPU.")] = None,
) -> None:
    """Serve POST /v1/extract and a page to try it, on Ray Serve. SIGHUP reloads the model."""
    aste.serve(
        model,
        host=host,
        port=port,
        no_auth=no_auth,
        engine=engine,
        min_replicas=min_replicas,
        max_replicas=max_replicas,
    )


@data_app.command()
def fetch(
    name: str,
    out: Annotated[Path, Option(help="The benchmark goes to OUT/NAME.")] = Path("data"),
    mirror: Annotated[str | None, Option(help="A URL that serves NAME/FILE.")] = None,
) -> None:
    """Download a benchmark, such as 14res, 14lap, 15res or 16res, and check its hash."""
    print(aste.fetch(name, out, mirror=mirror))


def main() -> None:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        app(prog_name="aste")
    except (AsteError, OSError) as error:
        sys.exit(f"aste: {error}")
    finally:
        # Exiting would take over a second to search Ray's and MLflow's objects for garbage.
        if "torch" not in sys.modules:  # Its Triton would report each of its own as a leak.
            gc.freeze()
