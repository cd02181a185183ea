"""The whole model: encoder, table, relation encoder and decoder."""

from torch import Tensor, nn
from transformers import PreTrainedModel

from aste.model.decoder import BoundaryDecoder, Decoded
from aste.model.encoder import WordEncoder
from aste.model.graph import PromptGraph
from aste.model.grid import Grid
from aste.model.relation import TableTransformer
from aste.model.table import BiaffineTable, TensorTable
from aste.settings import ModelSettings
from aste.text.pieces import Batch


class Network(nn.Module):
    def __init__(self, transformer: PreTrainedModel, settings: ModelSettings) -> None:
        super().__init__()
        self.table_width = settings.table_width
        self.encoder = WordEncoder(transformer, settings)
        width, is_tt = self.encoder.width, settings.architecture == "tt"
        self.table = (BiaffineTable if is_tt else TensorTable)(width, settings)
        self.relation = TableTransformer(settings) if is_tt else None
        self.graph = PromptGraph(width, settings) if settings.channels else None
        self.decoder = BoundaryDecoder(settings)

    def forward(self, batch: Batch[Tensor], gold_corners: Tensor | None = None) -> Decoded:
        grid = Grid.of(batch.is_word)
        words, slots = self.encoder(batch)
        table = self.table(words, grid)
        if self.relation is not None:
            table = self.relation(table, grid)
        if self.graph is not None:
            table = self.graph(table, grid, self.graph.attention(words, slots, batch.is_word))
        return self.decoder(table, grid, gold_corners)

    def predict(self, batch: Batch[Tensor]) -> tuple[Tensor, Tensor]:
        """The candidate regions, as in `Decoded`, and their class probabilities."""
        decoded = self(batch)
        return decoded.regions, decoded.region_logits.softmax(1)
