import subprocess
import sys

import pytest
import torch
from transformers import AutoModel

from aste import AsteError
from aste.formats.folder import ModelFolder
from aste.model.stripes import plan_stripes
from aste.model.weights import encoder_config, load_network, new_network
from aste.text.pieces import Batch, PieceSplitter, pad
from tests.model.packing import grid_of
from tests.support import TINY_PTGCN, TINY_TT, tiny_settings


@pytest.mark.parametrize("changes", [{}, TINY_TT, TINY_PTGCN])
@pytest.mark.parametrize("kind", ["bert", "roberta", "modernbert"])
def test_a_saved_network_gives_the_same_result_in_any_batch(encoders, kind, changes, tmp_path):
    settings = tiny_settings(encoders[kind], **changes)
    network, tokenizer = new_network(settings)
    folder = ModelFolder(tmp_path, settings, encoder_config(network))
    folder.write({name: w.numpy() for name, w in network.state_dict().items()}, tokenizer)
    sentences = ["the", "soups"] * 4, ["great", "bread"] * 9
    short, long = (PieceSplitter(tokenizer)(words, settings.model.template) for words in sentences)

    alone = network.eval()(Batch(*map(torch.from_numpy, pad([short]))))
    batched = load_network(folder)(Batch(*map(torch.from_numpy, pad([short, long]))))

    torch.testing.assert_close(batched.corner_logits[:64], alone.corner_logits)


def test_t_t_layers_start_as_berts_last_layers(encoders):
    sizes = {"table_width": 64, "heads": 2, "feed_forward_width": 256}
    network, _ = new_network(
        tiny_settings(encoders["bert"], layers_from=encoders["bert"], **TINY_TT | sizes)
    )
    bert = AutoModel.from_pretrained(encoders["bert"])
    table, full_attention = torch.randn(25, 64), plan_stripes(grid_of([5]), 2, 3, 0)

    for ours, theirs in zip(network.relation.layers, bert.encoder.layer[-2:], strict=True):
        torch.testing.assert_close(ours(table, full_attention), theirs(table[None])[0])


def test_layers_of_another_size_are_refused(encoders):
    with pytest.raises(AsteError, match="layers_from=random"):
        new_network(tiny_settings(encoders["bert"], layers_from=encoders["bert"], **TINY_TT))


def test_the_model_imports_without_ray_mlflow_or_spacy():
    blocked = "import sys; sys.modules.update(ray=None, mlflow=None, spacy=None)"

    assert subprocess.call([sys.executable, "-c", f"{blocked}; import aste.model.weights"]) == 0
