"""Time `tt` and `ptgcn` in PyTorch, beside their literal form and the arithmetic floor.

    python -m benchmarks.steps data/14res/test_triplets.txt --device cuda --model aste/bundled

Both forms share their weights, batches, precision and optimiser. The floor is the time that our
form's matrix products would take at the rate of one large product. `--model` adds the rate of a
model folder from token ids. Sentences keep the words of their file, so spaCy is not needed.
"""

import argparse
import random
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from aste.extraction.engine import plan_batches
from aste.extraction.torch_engine import TorchEngine
from aste.formats.folder import ModelFolder
from aste.formats.labels import read_labels
from aste.formats.labels.fields import given_words
from aste.learning.learner import Learner
from aste.learning.tables import Table
from aste.model.weights import new_network
from aste.records import SENTIMENTS, Example, Region
from aste.settings import ModelSettings, preset_settings
from aste.text.pieces import Pieces, PieceSplitter, pad
from benchmarks.literal import LiteralNetwork
from benchmarks.timing import print_header, print_row, seconds

PRESETS = ("tt", "ptgcn")


class Sizes(NamedTuple):
    steps: int
    sentences: int
    model_sentences: int
    repeats: int
    matrix_side: int


SIZES = {"cpu": Sizes(3, 6, 500, 1, 2048), "cuda": Sizes(10, 4000, 60_000, 2, 8192)}


def tables_of(
    examples: Sequence[Example], splitter: PieceSplitter, settings: ModelSettings
) -> list[Table]:
    tables = []
    for text, labels, _ in examples:
        words, shares = given_words(text), {}
        for aspect, opinion, sentiment in labels:
            rows, columns = (
                [index for index, word in enumerate(words) if word.overlaps(span)]
                for span in (aspect or opinion, opinion)
            )
            region = Region(rows[0], columns[0], rows[-1], columns[-1])
            shares[region] = np.array([each == sentiment for each in SENTIMENTS])
        if len(words) <= settings.max_sentence_words:
            pieces = splitter([text[slice(*word)] for word in words], settings.template)
            tables.append(Table.of(pieces, shares, True, len(labels)))
    return tables


def infer(engine: TorchEngine, sentences: Sequence[Pieces]) -> None:
    batches = plan_batches([len(each.ids) for each in sentences], engine)
    list(engine.run(pad([sentences[index] for index in batch]) for batch in batches))


def learn(learner: Learner, steps: int) -> None:
    list(islice(learner.run_epoch(0), steps))


def warm_seconds(work: Callable[[], object], repeats: int) -> float:
    """The best time after a first run. The work must wait for its device."""
    work()
    return min(seconds(work) for _ in range(repeats))


@cache
def operations_a_second(device: str, bf16: bool) -> float:
    side, count = SIZES[device].matrix_side, 10
    matrix = torch.randn(side, side, device=device, dtype=torch.bfloat16 if bf16 else torch.float32)

    def multiply() -> None:
        for _ in range(count):
            product = matrix @ matrix
        product[0, 0].item()

    return 2 * side**3 * count / warm_seconds(multiply, 2)


def compare(
    name: str, forms: Sequence[Callable[[], object]], count: int, device: str, bf16: bool
) -> None:
    """Print one row, for our form and the literal one, which each do `count` units of work."""
    with FlopCounterMode(display=False) as counter:
        forms[0]()
    operations, rate = counter.get_total_flops(), operations_a_second(device, bf16)
    ours = min(seconds(forms[0]) for _ in range(SIZES[device].repeats))
    literal, floor = warm_seconds(forms[1], SIZES[device].repeats), operations / rate
    print_row(
        name,
        "bf16" if bf16 else "fp32",
        *(f"{1000 * each / count:,.2f}" for each in (ours, literal)),
        f"{literal / ours:.2f}x",
        f"{operations / count / 1e9:,.1f}",
        f"{rate / 1e9:,.0f}",
        f"{ours / floor:.2f}x",
    )


def time_preset(preset: str, examples: Sequence[Example], device: str) -> None:
    settings, sizes = preset_settings(preset).override({"layers_from": "random"}), SIZES[device]
    network, tokenizer = new_network(settings)
    forms = network.to(device), LiteralNetwork.sharing(network)
    tables = tables_of(examples, PieceSplitter(tokenizer), settings.model)

    some = random.Random(0).sample(tables, min(len(tables), sizes.sentences))
    sample = [table.pieces for table in islice(cycle(some), sizes.sentences)]
    engines = [TorchEngine(form) for form in forms]
    work = [partial(infer, engine, sample) for engine in engines]
    compare(f"`{preset}`, inferring a sentence", work, len(sample), device, engines[0].bf16)

    ours, literal = (Learner(form, tables, settings.training) for form in forms)
    literal.values_at_once = sys.maxsize  # The papers learn from a whole batch at once.
    literal.optimizer, literal.schedule = ours.optimizer, ours.schedule
    steps = [partial(learn, learner, sizes.steps) for learner in (ours, literal)]
    compare(f"`{preset}`, a training step", steps, sizes.steps, device, ours.bf16)


def time_presets(presets: Sequence[str], examples: Sequence[Example], device: str) -> None:
    print_header(
        "Work", "Precision", "Ours, ms", "Literal, ms", "Speed-up", "Our GFLOP", "GFLOP/s at best",
        "Ours over the floor",
    )  # fmt: skip
    for preset in presets:
        time_preset(preset, examples, device)


def time_model(folder: ModelFolder, examples: Sequence[Example], device: str) -> None:
    engine, sizes = TorchEngine.load(folder, device), SIZES[device]
    tables = tables_of(examples, PieceSplitter(folder.tokenizer()), folder.settings.model)
    sentences = list(islice(cycle(table.pieces for table in tables), sizes.model_sentences))
    print_header("Model, from token ids", "Precision", "Sentences", "Sentences/s")
    for bf16 in dict.fromkeys([engine.bf16, False]):
        engine.bf16 = bf16
        rate = len(sentences) / warm_seconds(partial(infer, engine, sentences), 1)
        precision = "bf16" if bf16 else "fp32"
        print_row(folder.path.name, precision, f"{len(sentences):,}", f"{rate:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a labelled file")
    parser.add_argument("--device", choices=SIZES, default="cpu")
    parser.add_argument("--model", type=Path, help="a model folder")
    parser.add_argument("--presets", nargs="*", choices=PRESETS, default=PRESETS)
    options = parser.parse_args()

    if options.device == "cuda":
        print(torch.cuda.get_device_name(), flush=True)
    examples = read_labels(options.file)
    if options.model:
        time_model(ModelFolder.open(options.model), examples, options.device)
    if options.presets:
        time_presets(options.presets, examples, options.device)


if __name__ == "__main__":
    main()
