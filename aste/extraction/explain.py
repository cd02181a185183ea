"""What a model sees in each sentence of a short text."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch.nn import functional as F

from aste.errors import AsteError
from aste.extraction.extractor import Extractor, Found
from aste.extraction.locate import open_model
from aste.extraction.picture import FORMATS, Explanation, draw
from aste.extraction.torch_engine import TorchEngine
from aste.formats.folder import ModelFolder
from aste.model.weights import load_network
from aste.records import PathLike, Region, Triplet
from aste.text.pieces import Batch, PieceSplitter, pad
from aste.text.segment import Window, segment

# More does not make a picture that anyone can read.
MAX_SENTENCES, MAX_WORDS = 6, 128


def _regions(window: Window, found: Sequence[Found]) -> Iterator[tuple[Region, Triplet]]:
    for sentence, triplet in found:
        aspect, opinion, _ = triplet.label
        aspect = aspect or opinion
        if sentence == window.span(0, -1):
            starts, ends = zip(*window.spans, strict=True)
            firsts = starts.index(aspect.start), starts.index(opinion.start)
            yield Region(*firsts, ends.index(aspect.end), ends.index(opinion.end)), triplet


@torch.inference_mode()
def explanations(text: str, folder: ModelFolder) -> list[Explanation]:
    """One for each sentence, computed in float32."""
    settings = folder.settings.model
    windows = segment(text, settings.max_sentence_words)
    if not windows:
        raise AsteError("The text has no word to explain.")
    count = sum(len(window.words) for window in windows)
    if len(windows) > MAX_SENTENCES or count > MAX_WORDS:
        raise AsteError(
            f"The text has {len(windows)} sentences and {count} words, and a picture holds at most "
            f"{MAX_SENTENCES} and {MAX_WORDS}. Explain a part of it."
        )
    network, splitter = load_network(folder), PieceSplitter(folder.tokenizer())
    (found,) = Extractor(TorchEngine(network), splitter, settings, folder.calibration).find([text])

    explained = []
    for window in windows:
        batch = Batch(*map(torch.from_numpy, pad([splitter(window.words, settings.template)])))
        decoded = network(batch)
        corners = F.pad(decoded.corner_logits.sigmoid(), (0, 0, 1, 0))[decoded.grid.cells[0]]
        maps = {}
        if network.graph is not None:
            scores = network.graph.attention(*network.encoder(batch), batch.is_word)[0]
            for name, (aspect, opinion) in zip(
                settings.channels, scores.permute(1, 2, 0), strict=True
            ):
                maps[name] = aspect.outer(opinion).sqrt().numpy()  # PT-GCN, section 4.9.
        sentence, regions = text[slice(*window.span(0, -1))], list(_regions(window, found))
        explained.append(Explanation(sentence, window.words, corners.numpy(), regions, maps))
    return explained


def explain(text: str, out: PathLike, model: PathLike | None = None) -> Path:
    """Draw each sentence's corner tables and regions and, for PT-GCN, its prompt heat maps.

    Args:
        out: The image to write: `.png`, `.svg` or `.pdf`.
        model: A folder or a Hugging Face id; by default the bundled model.
    """
    path = Path(out).expanduser()
    if path.suffix.lower() not in FORMATS:
        raise AsteError(f"Cannot write an image named {path}: end it in {', '.join(FORMATS)}.")
    explained = explanations(text, open_model(model))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draw(explained, path)
    except OSError as error:
        raise AsteError(f"Cannot write {path}: {error.strerror}.") from None
    return path
