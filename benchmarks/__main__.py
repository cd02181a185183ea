"""Time each interface and each preset beside bare BERT-base, and print Markdown.

python -m benchmarks restaurants.csv clothing.csv.gz --data data/14res
"""

import argparse
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from joblib import cpu_count

from aste.extraction.locate import open_model
from aste.model.hardware import KEEP_FREED_MEMORY
from benchmarks import extract, interfaces, presets, steps
from benchmarks.inputs import labelled_texts, review_texts, sample
from benchmarks.timing import seconds

PRESET_SENTENCES = 100
Options = argparse.Namespace


def _python(options: Options) -> None:
    corpora = {file.name: sample(review_texts([file]), options.reviews) for file in options.files}
    extract.compare(corpora, {Path(options.model).name: options.model}, singles=100)


def _commands(options: Options) -> None:
    reviews = sample(review_texts(options.files), options.large)
    interfaces.time_commands(reviews, options.test, options.model)


def _training(options: Options) -> None:
    interfaces.time_training(options.train, options.model)


def _presets(options: Options) -> None:
    trained = {Path(options.model).name: options.model}
    models = trained | presets.write_untrained(Path.cwd(), options.presets)
    texts = sample(labelled_texts(options.test), PRESET_SENTENCES)
    extract.compare({options.test.name: texts}, models, singles=9)


def _script(name: str, *arguments: object, **variables: str) -> None:
    script = Path(__file__).with_name(name)
    environment = os.environ | variables | {"PYTHONPATH": str(script.parents[1])}
    subprocess.run([sys.executable, script, *map(str, arguments)], env=environment, check=True)


def _steps(options: Options) -> None:
    chosen = [preset for preset in options.presets if preset in steps.PRESETS]
    # With the allocator's settings that a training worker gets.
    _script("steps.py", options.train, "--presets", *chosen, **KEEP_FREED_MEMORY)


def _quoted(name: str, *arguments: object) -> None:
    print("\n```text", flush=True)
    _script(name, *arguments)
    print("```")


PARTS: dict[str, Callable[[Options], None]] = {
    "python": _python,
    "commands": _commands,
    "training": _training,
    "http": lambda options: _quoted("serve.py", options.files[0], "--model", options.model),
    "report": lambda _: _quoted("report.py"),
    "presets": _presets,
    "steps": _steps,
}


def _options() -> Options:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="files of raw reviews")
    parser.add_argument("--data", type=Path, default=Path("data/14res"), help="a V2 benchmark")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--presets", nargs="+", choices=presets.DENSE, default=presets.DENSE)
    parser.add_argument("--model", help="a folder; by default the bundled model")
    parser.add_argument("--reviews", type=int, default=300, help="of each file, for `python`")
    parser.add_argument("--large", type=int, default=4000, help="reviews, for `commands`")
    options = parser.parse_args()
    options.files = [file.resolve() for file in options.files]
    options.train = options.data.resolve() / "train_triplets.txt"
    options.test = options.data.resolve() / "test_triplets.txt"
    for file in (*options.files, options.train, options.test):
        if not file.is_file():
            parser.error(f"there is no file {file}")
    options.model = str(open_model(options.model).path)
    return options


def _run(part: str, options: Options) -> None:
    print(f"\n## {part}", flush=True)
    # Each part works in an empty folder, and so with an MLflow database of its own.
    with TemporaryDirectory() as folder, chdir(folder):
        taken = seconds(lambda: PARTS[part](options))
    print(f"The part `{part}` took {taken:.0f} s.", file=sys.stderr)


def main() -> None:
    options = _options()
    for name in ("MLFLOW_TRACKING_URI", "RAY_ADDRESS"):
        os.environ.pop(name, None)
    processor = torch.cpu.get_capabilities().get("cpu_name", platform.machine())
    print(
        f"{cpu_count()} CPUs of {processor}, with a load of {os.getloadavg()[0]:.1f} at the start; "
        f"PyTorch {version('torch')}, ONNX Runtime {version('onnxruntime')}."
    )
    for part in options.parts:
        _run(part, options)


if __name__ == "__main__":
    main()
