"""Raw text in, triplets out. Every interface calls this."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from typing import Literal, NamedTuple

from more_itertools import constrained_batches, unique_everseen

from aste.errors import AsteError
from aste.extraction.calibration import calibrate
from aste.extraction.engine import Engine, Prediction, plan_batches
from aste.extraction.locate import open_model
from aste.formats.folder import Calibration
from aste.records import Label, PathLike, Region, Sentiment, Span, Triplet
from aste.settings import ModelSettings
from aste.text.pieces import Pieces, PieceSplitter, pad
from aste.text.segment import Window, segment

EngineName = Literal["int8", "fp32", "cuda"]
Words = tuple[str, ...]

# Texts whose sentences are batched together. These bound memory and change no result.
BLOCK_TEXTS, BLOCK_CHARACTERS = 8192, 1_000_000


class Found(NamedTuple):
    """A triplet, and the sentence or window of the text that it was found in."""

    sentence: Span
    triplet: Triplet


class Candidate(NamedTuple):
    probability: float
    confidence: float
    region: Region
    sentiment: Sentiment | None


class Extractor:
    """Finds (aspect, opinion, sentiment) triplets in raw text.

    >>> Extractor.load().extract(["Great soup, slow service."])
    """

    def __init__(
        self,
        engine: Engine,
        splitter: PieceSplitter,
        settings: ModelSettings,
        calibration: Calibration | None = None,
        min_confidence: float = 0.0,
    ) -> None:
        self.engine, self.splitter, self.settings = engine, splitter, settings
        self.calibration, self.min_confidence = calibration, min_confidence

    @classmethod
    def load(
        cls,
        model: PathLike | None = None,
        *,
        engine: EngineName = "int8",
        threads: int | None = None,
        min_confidence: float = 0.0,
    ) -> Extractor:
        """Load a model.

        Args:
            model: A folder or a Hugging Face id; by default the bundled model.
            engine: `int8` is ONNX Runtime on the CPU; `fp32` and `cuda` are PyTorch.
            threads: For `int8`; by default one for each CPU that the process may use.
            min_confidence: Triplets with a lower `confidence` are left out.
        """
        check_min_confidence(min_confidence)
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
        splitter = PieceSplitter(folder.tokenizer())
        return cls(runner, splitter, folder.settings.model, folder.calibration, min_confidence)

    def extract(self, texts: Iterable[str | float | None]) -> list[list[Triplet]]:
        """One list of triplets for each text, in reading order. `None` and numbers have none."""
        return [[triplet for _, triplet in found] for found in self.find(texts)]

    def find(self, texts: Iterable[str | float | None]) -> Iterator[list[Found]]:
        """Like `extract`, but lazy, and with each triplet's sentence."""
        if isinstance(texts, str | bytes):
            raise AsteError("Expected a list of texts. For one text, pass [text].")
        strings = map(_as_text, texts)
        for block in constrained_batches(strings, BLOCK_CHARACTERS, BLOCK_TEXTS, strict=False):
            # Lazy, so that the engine's threads start while later texts are being split.
            ahead, windows = tee(segment(text, self.settings.max_sentence_words) for text in block)
            candidates = self._candidates(window.words for each in ahead for window in each)
            for text, each in zip(block, windows, strict=True):
                yield self._select(text, each, candidates)

    def predict(self, sentences: Iterable[Words]) -> Iterator[tuple[list[Words], Prediction]]:
        """Run each distinct sentence once. Yields each batch's sentences and its prediction."""
        distinct: list[Words] = []
        pieces: list[Pieces] = []

        def lengths() -> Iterator[int]:
            for words in unique_everseen(sentences):
                distinct.append(words)
                pieces.append(self.splitter(words, self.settings.template))
                yield len(pieces[-1].ids)

        ahead, batches = tee(plan_batches(lengths(), self.engine))
        predictions = self.engine.run(pad([pieces[i] for i in batch]) for batch in ahead)
        for prediction, batch in zip(predictions, batches, strict=True):
            yield [distinct[i] for i in batch], prediction

    def _candidates(self, sentences: Iterable[Words]) -> dict[Words, list[Candidate]]:
        """The triplets of each sentence that has any."""
        candidates: dict[Words, list[Candidate]] = {}
        sentiments = self.settings.classes
        for batch, (regions, probabilities) in self.predict(sentences):
            classes = probabilities.argmax(1)
            is_valid = classes < len(sentiments)
            best = probabilities[is_valid].max(1, initial=0)
            columns = regions[is_valid], classes[is_valid], best, calibrate(best, self.calibration)
            for (row, *corners), index, probability, confidence in zip(
                *(column.tolist() for column in columns), strict=True
            ):
                scores = round(probability, 4), round(confidence, 4)
                candidate = Candidate(*scores, Region(*corners), sentiments[index])
                candidates.setdefault(batch[row], []).append(candidate)
        return {words: self._without_rivals(each) for words, each in candidates.items()}

    def _is_implicit(self, region: Region) -> bool:
        return self.settings.implicit_aspects and region.is_diagonal

    def _without_rivals(self, candidates: list[Candidate]) -> list[Candidate]:
        """Of overlapping triplets the likelier wins, and a named aspect beats an implicit one."""
        kept: list[Candidate] = []
        ranked = sorted(
            candidates, key=lambda c: (not self._is_implicit(c.region), c), reverse=True
        )
        for candidate in ranked:
            region, earlier = candidate.region, (each.region for each in kept)
            if self._is_implicit(region):
                is_beaten = any(map(region.shares_columns, earlier))
            else:
                is_beaten = self.settings.suppress_overlaps and any(map(region.overlaps, earlier))
            if not is_beaten:
                kept.append(candidate)
        return kept

    def _select(
        self, text: str, windows: Sequence[Window], candidates: dict[Words, list[Candidate]]
    ) -> list[Found]:
        found = []
        for window in windows:
            for _, confidence, region, sentiment in candidates.get(window.words, ()):
                if confidence >= self.min_confidence and window.owns(region):
                    opinion = window.span(region.opinion_first, region.opinion_last)
                    aspect = window.span(region.aspect_first, region.aspect_last)
                    label = Label(None if self._is_implicit(region) else aspect, opinion, sentiment)
                    found.append(Found(window.span(0, -1), Triplet.of(text, label, confidence)))
        return sorted(found, key=_reading_order)


def _reading_order(found: Found) -> tuple[Span, Span, str]:
    aspect, opinion, sentiment = found.triplet.label
    return aspect or opinion, opinion, sentiment or ""


def check_min_confidence(value: float) -> None:
    if not 0 <= value <= 1:
        raise AsteError(f"The minimum confidence is {value}, but must lie between 0 and 1.")


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        raise AsteError(f"Expected text, not bytes: decode {value[:30]!r} first.")
    if isinstance(value, list | tuple | dict):
        raise AsteError(f"Expected a text, not a {type(value).__name__}: {str(value)[:40]}")
    return value if isinstance(value, str) else ""
