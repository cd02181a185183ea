"""Model folders for the presets that ship no weights. All that follows the encoder is untrained.

Their tables are dense, and their decoders keep k corners of each kind, so they cost what trained
ones do, but for the number of regions. A pruned table's cost depends on what it has learnt.
"""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from aste.extraction.export import export_graph
from aste.formats.folder import ModelFolder
from aste.model.weights import encoder_config, new_network
from aste.settings import PRESETS

DENSE = [name for name, each in PRESETS.items() if each.model.architecture != "pruned"]


def _write(parent: Path, preset: str) -> str:
    settings = PRESETS[preset].override({"layers_from": "random"})
    network, tokenizer = new_network(settings)
    folder = ModelFolder(parent / preset, settings, encoder_config(network))
    folder.write({name: w.numpy() for name, w in network.state_dict().items()}, tokenizer)
    export_graph(folder)
    return str(folder.path)


def write_untrained(parent: Path, presets: Sequence[str]) -> dict[str, str]:
    """Each preset's folder."""
    # Exporting takes longer than the timing, and uses one core.
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        return dict(zip(presets, pool.map(partial(_write, parent), presets), strict=True))
