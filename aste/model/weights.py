"""Where a network's weights come from: pretrained models, or a model folder."""

from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedConfig

from aste.errors import AsteError
from aste.formats.folder import ModelFolder
from aste.model.network import Network
from aste.model.relation import TableTransformer
from aste.settings import Settings
from aste.text.pieces import PieceSplitter

ENCODER_TYPES = ("bert", "roberta", "xlm-roberta", "modernbert")
# Each part of a `StripeLayer`, and its name in a BERT layer.
BERT_PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "merge": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}


def _pretrained(loader: Any, name: str, **options: Any) -> Any:
    try:
        return loader.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise AsteError(
            f"Cannot load the pretrained model {name!r}, as a folder or from Hugging Face: "
            f"{str(error).splitlines()[0]}"
        ) from None


def _copy_last_layers(relation: TableTransformer, settings: Settings) -> None:
    name, wanted = settings.training.layers_from, settings.model
    config = _pretrained(AutoConfig, name)
    needed = "bert", wanted.table_width, wanted.heads, wanted.feed_forward_width
    sizes = "model_type", "hidden_size", "num_attention_heads", "intermediate_size"
    found = tuple(getattr(config, size, None) for size in sizes)
    if found != needed or config.num_hidden_layers < wanted.layers:
        raise AsteError(
            f"The T-T layers cannot start from {name}: its type, width, heads and feed-forward "
            f"width are {found}, and the settings need {wanted.layers} layers of {needed}. "
            "Set layers_from=random, or match table_width, heads and feed_forward_width."
        )
    sources = _pretrained(AutoModel, name, dtype=torch.float32).encoder.layer[-wanted.layers :]
    for layer, source in zip(relation.layers, sources, strict=True):
        for ours, theirs in BERT_PARTS.items():
            layer.get_submodule(ours).load_state_dict(source.get_submodule(theirs).state_dict())


def new_network(settings: Settings) -> tuple[Network, Tokenizer]:
    """An untrained network on its pretrained encoder, and that encoder's tokenizer."""
    name = settings.model.encoder
    if (kind := _pretrained(AutoConfig, name).model_type) not in ENCODER_TYPES:
        raise AsteError(f"{name} is a {kind} model; the encoder must be one of {ENCODER_TYPES}.")
    torch.manual_seed(settings.training.seed)
    network = Network(_pretrained(AutoModel, name, dtype=torch.float32), settings.model)
    if network.relation and settings.model.layers and settings.training.layers_from != "random":
        _copy_last_layers(network.relation, settings)
    tokenizer = _pretrained(AutoTokenizer, name).backend_tokenizer
    if settings.model.channels:
        PieceSplitter(tokenizer).mask_id()  # Refused here, and not later in a worker.
    return network, tokenizer


def load_network(folder: ModelFolder) -> Network:
    """The network that a folder holds, in float32 and in evaluation mode."""
    config = AutoConfig.for_model(**folder.encoder_config)
    network = Network(AutoModel.from_config(config, dtype=torch.float32), folder.settings.model)
    network.load_state_dict({name: torch.from_numpy(w) for name, w in folder.weights().items()})
    return network.eval()


def encoder_config(network: Network) -> dict[str, Any]:
    config: PreTrainedConfig = network.encoder.transformer.config
    return {key: value for key, value in config.to_dict().items() if not key.startswith("_")}
