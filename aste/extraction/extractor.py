"""Raw text in, triplets out. Every interface calls this."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from more_itertools import constrained_batches

from aste.errors import AsteError
from aste.extraction.engine import Engine
from aste.extraction.locate import open_model
from aste.records import PathLike, Region, Sentiment, Span, Triplet
from aste.settings import ModelSettings
from aste.text.pieces import Pieces, PieceSplitter, pad
from aste.text.segment import Window, segment

EngineName = Literal["int8", "fp32", "cuda"]

# Texts whose sentences are batched together. These bound memory and change no result.
BLOCK_TEXTS, BLOCK_CHARACTERS = 8192, 1_000_000


class Found(NamedTuple):
    """A triplet, and the sentence or window of the text that it was found in."""

    sentence: Span
    triplet: Triplet


class Candidate(NamedTuple):
    confidence: float
    region: Region
    sentiment: Sentiment | None


class Extractor:
    """Finds (aspect, opinion, sentiment) triplets in raw text.

    >>> Extractor.load().extract(["Great soup, slow service."])
    """

    def __init__(self, engine: Engine, splitter: PieceSplitter, settings: ModelSettings) -> None:
        self.engine, self.splitter, self.settings = engine, splitter, settings

    @classmethod
    def load(
        cls,
        model: PathLike | None = None,
        *,
        engine: EngineName = "int8",
        threads: int | None = None,
    ) -> "Extractor":
        """Load a model.

        Args:
            model: A folder or a Hugging Face id; by default the bundled model.
            engine: `int8` is ONNX Runtime on the CPU; `fp32` and `cuda` are PyTorch.
            threads: For `int8`; by default one for each CPU that the process may use.
        """
        folder = open_model(model)
        runner: Engine
        if engine == "int8":
            from aste.extraction.int8_engine import Int8Engine

            runner = Int8Engine(folder, threads)
        elif engine in ("fp32", "cuda"):
            from aste.extraction.torch_engine import TorchEngine

            runner = TorchEngine.load(folder, "cuda" if engine == "cuda" else "cpu")
        else:
            raise AsteError(f"There is no engine {engine!r}. Choose from: int8, fp32, cuda.")
        return cls(runner, PieceSplitter(folder.tokenizer()), folder.settings.model)

    def extract(self, texts: Iterable[str | float | None]) -> list[list[Triplet]]:
        """One list of triplets for each text, in reading order. `None` and numbers have none."""
        return [[triplet for _, triplet in found] for found in self.find(texts)]

    def find(self, texts: Iterable[str | float | None]) -> Iterator[list[Found]]:
        """Like `extract`, but lazy, and with each triplet's sentence."""
        if isinstance(texts, str | bytes):
            raise AsteError("Expected a list of texts. For one text, pass [text].")
        strings = map(_as_text, texts)
        for block in constrained_batches(strings, BLOCK_CHARACTERS, BLOCK_TEXTS, strict=False):
            windows = [segment(text, self.settings.max_sentence_words) for text in block]
            candidates = self._predict(window.words for each in windows for window in each)
            for text, each in zip(block, windows, strict=True):
                yield self._select(text, each, candidates)

    def _predict(
        self, sentences: Iterable[tuple[str, ...]]
    ) -> dict[tuple[str, ...], list[Candidate]]:
        """Run each distinct sentence once, beside others with exactly as many pieces."""
        candidates: dict[tuple[str, ...], list[Candidate]] = {words: [] for words in sentences}
        by_length: dict[int, list[tuple[Pieces, list[Candidate]]]] = defaultdict(list)
        for words, found in candidates.items():
            pieces = self.splitter(words, self.settings.template)
            by_length[len(pieces.ids)].append((pieces, found))
        batches = []
        for length, group in sorted(by_length.items(), reverse=True):
            size = max(1, self.engine.batch_pieces // length)
            batches += [group[start : start + size] for start in range(0, len(group), size)]

        sentiments = self.settings.classes
        predictions = self.engine.run(pad([pieces for pieces, _ in batch]) for batch in batches)
        for batch, (regions, probabilities) in zip(batches, predictions, strict=True):
            classes = probabilities.argmax(1)
            for index in np.flatnonzero(classes < len(sentiments)):
                row, *corners = regions[index].tolist()
                confidence = round(float(probabilities[index, classes[index]]), 4)
                candidate = Candidate(confidence, Region(*corners), sentiments[classes[index]])
                batch[row][1].append(candidate)
        return candidates

    def _select(
        self,
        text: str,
        windows: Sequence[Window],
        candidates: dict[tuple[str, ...], list[Candidate]],
    ) -> list[Found]:
        found = []
        for window in windows:
            kept: list[Region] = []
            for confidence, region, sentiment in sorted(candidates[window.words], reverse=True):
                if self.settings.suppress_overlaps and any(map(region.overlaps, kept)):
                    continue
                kept.append(region)
                if window.owns(region):
                    aspect = window.span(region.aspect_first, region.aspect_last)
                    opinion = window.span(region.opinion_first, region.opinion_last)
                    words = text[slice(*aspect)], text[slice(*opinion)]
                    triplet = Triplet(*words, sentiment, confidence, *aspect, *opinion)
                    found.append(Found(window.span(0, -1), triplet))
        return sorted(found, key=lambda each: each.triplet.label)


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        raise AsteError(f"Expected text, not bytes: decode {value[:30]!r} first.")
    if isinstance(value, list | tuple | dict):
        raise AsteError(f"Expected a text, not a {type(value).__name__}: {str(value)[:40]}")
    return value if isinstance(value, str) else ""
