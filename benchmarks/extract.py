"""Time `Extractor.extract` on raw reviews, beside bare BERT-base on the same sentences.

    python benchmarks/extract.py reviews.csv other.jsonl

Bare BERT-base is the encoder alone, in the faster of bf16 and fp32, on length-sorted batches of
32, with tokenizing not counted. The extractor is timed from raw text to finished triplets.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from aste import Extractor
from aste.formats.reviews import Columns, read_reviews
from aste.text.segment import segment

BERT = "google-bert/bert-base-uncased"


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@torch.inference_mode()
def bare_bert_seconds(sentences: list[str]) -> float:
    tokenizer = AutoTokenizer.from_pretrained(BERT)
    ids = sorted(tokenizer(sentences, truncation=True)["input_ids"], key=len)
    batches = [
        tokenizer.pad({"input_ids": ids[start : start + 32]}, return_tensors="pt")
        for start in range(0, len(ids), 32)
    ]

    def run(model: Any, chosen: list[Any]) -> float:
        return seconds(lambda: [model(**batch).last_hidden_state.shape for batch in chosen])

    models = [
        AutoModel.from_pretrained(BERT, dtype=dtype, add_pooling_layer=False).eval()
        for dtype in (torch.float32, torch.bfloat16)
    ]
    trial = [batches[len(batches) // 4]]
    faster = min(models, key=lambda model: min(run(model, trial), run(model, trial)))
    return run(faster, batches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--reviews", type=int, default=300, help="how many to sample from each")
    parser.add_argument("--text-column", action="append", default=[])
    parser.add_argument("--model")
    options = parser.parse_args()

    print(
        "| File | Sentences | BERT-base, sentences/s | aste, sentences/s | Ratio | One review, ms |"
    )
    print("| --- | --- | --- | --- | --- | --- |")
    for path in options.files:
        rows = read_reviews(path, Columns(options.text_column), "utf-8", str(path))
        distinct = list(dict.fromkeys(text for row in rows for text in row.texts or () if text))
        reviews = random.Random(0).sample(distinct, min(options.reviews, len(distinct)))
        extractor = Extractor.load(options.model)
        extractor.extract(["Warm up."])

        ours = seconds(partial(extractor.extract, reviews))
        alone = statistics.median(seconds(partial(extractor.extract, [r])) for r in reviews[:100])
        # 128 words is the widest window: BERT is spared the overlap that the extractor reads twice.
        sentences = [" ".join(window.words) for text in reviews for window in segment(text, 128)]
        bert, count = bare_bert_seconds(sentences), len(sentences)
        print(
            f"| {path.name} | {count:,} | {count / bert:.1f} | {count / ours:.0f} "
            f"| {bert / ours:.1f}x | {1000 * alone:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
