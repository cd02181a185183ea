import pytest
import torch

from aste.model.weights import new_network
from aste.settings import preset_settings
from aste.text.pieces import Batch, PieceSplitter, pad
from benchmarks.literal import LiteralNetwork

SMALL = {
    "tt": {"heads": 2, "feed_forward_width": 16, "block_width": 3},
    "ptgcn": {"channel_width": 4},
}


@pytest.mark.parametrize("preset", SMALL)
def test_the_literal_form_finds_the_same_corners(preset, encoders):
    changes = {"encoder": encoders["bert"], "layers_from": "random", "table_width": 8}
    settings = preset_settings(preset).override(changes | SMALL[preset])
    network, tokenizer = new_network(settings)
    split, words = PieceSplitter(tokenizer), ["great", "soup", "but", "slow", "service"] * 3
    sentences = [split(words[:count], settings.model.template) for count in (5, 13, 1, 6, 10)]
    batch = Batch(*map(torch.from_numpy, pad(sentences)))

    ours, literal = network.eval()(batch), LiteralNetwork.sharing(network)(batch)

    torch.testing.assert_close(literal.corner_logits, ours.corner_logits)
