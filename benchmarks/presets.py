"""Time the papers' models at their published sizes, beside bare BERT-base on the same sentences.

    python benchmarks/presets.py data/14res/test_triplets.txt

Each model runs from raw text to finished triplets. All that follows its encoder is untrained. The
decoder still keeps k corners of each kind and classifies every region between them; the output
counts those regions. `--model` times trained models instead.
"""

import argparse
import random
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from aste import Extractor
from aste.extraction.engine import Engine, Prediction
from aste.extraction.export import export_graph
from aste.formats.folder import ModelFolder
from aste.formats.labels import read_labels
from aste.model.weights import encoder_config, new_network
from aste.settings import preset_settings
from aste.text.pieces import Batch
from benchmarks.extract import bare_bert_seconds, seconds

PRESETS = ("ptgcn", "tt")


class CountingEngine:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.batch_pieces, self.regions = engine, engine.batch_pieces, 0

    def run(self, batches: Iterable[Batch[np.ndarray]]) -> Iterator[Prediction]:
        for regions, probabilities in self.engine.run(batches):
            self.regions += len(regions)
            yield regions, probabilities


def write_untrained(parent: Path, preset: str) -> Path:
    settings = preset_settings(preset).override({"layers_from": "random"})
    network, tokenizer = new_network(settings)
    folder = ModelFolder(parent / preset, settings, encoder_config(network))
    folder.write({name: w.numpy() for name, w in network.state_dict().items()}, tokenizer)
    export_graph(folder)
    return folder.path


def compare(models: list[Path], texts: list[str]) -> None:
    count, bert = len(texts), bare_bert_seconds(texts)
    print("| Model | Sentences/s | Ratio | Regions a sentence |")
    print("| --- | --- | --- | --- |")
    print(f"| Bare BERT-base, {count} sentences | {count / bert:.1f} | 1x | |", flush=True)
    for model in models:
        extractor = Extractor.load(model)
        extractor.extract(["Warm up."])
        extractor.engine = engine = CountingEngine(extractor.engine)
        ours = seconds(partial(extractor.extract, texts))
        figures = f"{count / ours:.1f} | {bert / ours:.3f}x | {engine.regions / count:.1f}"
        print(f"| {model.name} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a labelled file")
    parser.add_argument("--sentences", type=int, default=500, help="how many to sample at most")
    parser.add_argument("--model", type=Path, action="append", help="a folder; may be repeated")
    options = parser.parse_args()

    texts = list(dict.fromkeys(example.text for example in read_labels(options.file)))
    texts = random.Random(0).sample(texts, min(options.sentences, len(texts)))
    with TemporaryDirectory() as folder:
        # Exporting takes longer than the timing, and uses one core.
        with ProcessPoolExecutor(len(PRESETS), get_context("spawn")) as pool:
            write = partial(write_untrained, Path(folder))
            models = options.model or list(pool.map(write, PRESETS))
        compare(models, texts)


if __name__ == "__main__":
    main()
