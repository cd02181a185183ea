"""The yardstick: bare BERT-base.

It is the encoder alone, in the faster of bf16 and fp32, on length-sorted batches of 32, with
tokenizing not counted.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from more_itertools import chunked
from transformers import AutoModel, AutoTokenizer

from aste.text.segment import segment
from benchmarks.timing import seconds

BERT = "google-bert/bert-base-uncased"


def sentences_of(texts: Sequence[str]) -> list[str]:
    # 128 words is the widest window: BERT is spared the overlap that the extractor reads twice.
    return [" ".join(window.words) for text in texts for window in segment(text, 128)]


@torch.inference_mode()
def _seconds(model: Any, batches: Sequence[Any]) -> float:
    return seconds(lambda: [model(**batch).last_hidden_state.shape for batch in batches])


@cache
def _faster_model() -> Any:
    models = [
        AutoModel.from_pretrained(BERT, dtype=dtype, add_pooling_layer=False).eval()
        for dtype in (torch.float32, torch.bfloat16)
    ]
    trial = [{"input_ids": torch.ones(32, 10, dtype=torch.long)}]
    return min(models, key=lambda model: min(_seconds(model, trial), _seconds(model, trial)))


def bert_rate(sentences: list[str]) -> float:
    """Sentences a second."""
    tokenizer = AutoTokenizer.from_pretrained(BERT)
    ids = sorted(tokenizer(sentences, truncation=True)["input_ids"], key=len)
    batches = [tokenizer.pad({"input_ids": each}, return_tensors="pt") for each in chunked(ids, 32)]
    return len(sentences) / _seconds(_faster_model(), batches)
