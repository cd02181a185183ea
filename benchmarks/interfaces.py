"""Whole `aste` commands, start-up included."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from statistics import median_high
from tempfile import TemporaryDirectory

from benchmarks.bert import bert_rate, sentences_of
from benchmarks.command import measure
from benchmarks.inputs import labelled_texts, sample
from benchmarks.timing import print_header, print_row
from benchmarks.warm import SHORT_REVIEW

BERT_SENTENCES = 500
"""The yardstick reads a sample of this many of a command's sentences."""
ON_RAY = ("mine", "train")
SMALL, SMALL_RUNS = 10, 5
"""Start-up times scatter, so a command on this few reviews gives the median of several runs."""


def _run(arguments: Sequence[object], lines: Sequence[str]) -> tuple[float, dict[str, float]]:
    """Run a command in a new folder, with `lines` on its standard input and in `reviews.txt`."""
    command = shlex.join([sys.executable, "-m", "aste", *map(str, arguments)])
    interval = 1 if arguments[0] in ON_RAY else 0.1  # Reading many processes' memory slows them.
    with TemporaryDirectory(dir=Path.cwd()) as folder, chdir(folder):
        Path("reviews.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return measure(["sh", "-c", f"exec {command} <reviews.txt >/dev/null"], interval)


def _report(name: str, arguments: Sequence[object], texts: Sequence[str]) -> None:
    lines = [" ".join(text.split()) for text in texts]
    runs = dict(_run(arguments, lines) for _ in range(SMALL_RUNS if len(texts) <= SMALL else 1))
    seconds = median_high(runs)
    peaks = runs[seconds]
    sentences = sentences_of(lines)
    rate, ratio = len(sentences) / seconds, ""
    if len(sentences) >= BERT_SENTENCES // 2:
        ratio = f"{rate / bert_rate(sample(sentences, BERT_SENTENCES)):.2f}x"
    figures = f"{len(sentences):,}", f"{seconds:.1f}", f"{rate:,.0f}", ratio
    print_row(f"`aste {arguments[0]}`, {name}", *figures, *(f"{p:.2f}" for p in peaks.values()))


def _header() -> None:
    print_header("Command", "Sentences", "Seconds", "Sentences/s", "Ratio", "RSS, GB", "PSS, GB")


def time_commands(reviews: Sequence[str], test: Path, model: str) -> None:
    _header()
    _report("one short review", ["extract", SHORT_REVIEW, "--model", model], [SHORT_REVIEW])
    _report(f"{len(reviews):,} reviews", ["extract", "--model", model], reviews)
    for texts in (reviews[:SMALL], reviews):
        arguments = ["mine", "reviews.txt", "--out", "out", "--model", model]
        _report(f"{len(texts):,} reviews", arguments, texts)
    _report(test.name, ["evaluate", test, "--model", model], labelled_texts(test))


def time_training(train: Path, model: str) -> None:
    _header()
    settings = ["--set", "epochs=1", "--set", "variations=0", "--set", "min_steps=0"]
    arguments = ["train", "--data", train.parent, "--out", "tuned", "--model", model, *settings]
    _report(f"fine-tuning for one epoch of {train.parent.name}", arguments, labelled_texts(train))
