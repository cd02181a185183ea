import numpy as np
import pytest

from aste.extraction.export import export_graph
from aste.extraction.int8_engine import Int8Engine
from aste.extraction.torch_engine import TorchEngine
from aste.formats.folder import GRAPH, ModelFolder
from aste.model.weights import encoder_config, new_network
from aste.text.pieces import MARKER, Pieces, pad
from tests.support import TINY_TT, tiny_settings


def sentence(words, pieces, random):
    word_of_piece = sorted([*range(words), *random.integers(words, size=pieces - words)])
    return Pieces(random.integers(4, 300, pieces + 2), [MARKER, *word_of_piece, MARKER], words)


def by_region(prediction):
    regions, probabilities = prediction
    return dict(zip(map(tuple, regions.tolist()), probabilities, strict=True))


# The graph for BERT is that of the bundled model, and of every training test.
@pytest.mark.parametrize(
    ("kind", "changes"), [("roberta", TINY_TT), ("modernbert", {"prune_below": 0.15})]
)
def test_the_graph_computes_what_pytorch_does_at_any_shape(encoders, kind, changes, tmp_path):
    settings, random = tiny_settings(encoders[kind], **changes), np.random.default_rng(0)
    network, tokenizer = new_network(settings)
    folder = ModelFolder(tmp_path, settings, encoder_config(network))
    folder.write({name: w.numpy() for name, w in network.state_dict().items()}, tokenizer)
    shapes = [([1], 1), ([2, 1], 3), ([9, 14, 11, 14], 14), ([60, 33], 300)]
    batches = [pad([sentence(n, pieces, random) for n in counts]) for counts, pieces in shapes]

    export_graph(folder, int8=False)

    results = Int8Engine(folder).run(batches), TorchEngine(network).run(batches)
    for ours, reference in zip(*(map(by_region, each) for each in results), strict=True):
        assert ours.keys() == reference.keys()
        np.testing.assert_allclose(
            [ours[key] for key in reference], list(reference.values()), atol=1e-4
        )
    assert b"site-packages" not in (tmp_path / GRAPH).read_bytes()
