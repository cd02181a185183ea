"""The commands that run a model on a text, a labelled file or requests."""

import json
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from importlib import import_module
from itertools import tee
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import aste
from aste.cli.common import MinConfidence, Model, print_scores
from aste.errors import AsteError
from aste.formats.terminal import printable, show
from aste.text.segment import import_spacy_alone

Engine = Annotated[
    Literal["int8", "fp32", "cuda"], Option(help="ONNX Runtime, or PyTorch on the CPU or a GPU.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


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
    print_scores(scores)
    print(f"\nCalibration error: {calibration['error']:.3f}")
    if alarms["texts"]:
        print("False alarms: {count} of {texts} texts with no triplet ({rate}%)".format(**alarms))
    for title, rows in groups.items():
        print()
        print_scores(rows, title)


def explain(
    text: str,
    out: Annotated[Path, Option(help="A .png, .svg or .pdf to write.")] = Path("explain.png"),
    model: Model = None,
) -> None:
    """Draw each sentence's corner tables and regions, and PT-GCN's prompt heat maps."""
    print(aste.explain(text, out, model=aste.resolve_model(model)))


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
