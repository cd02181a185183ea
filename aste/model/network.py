"""The whole model: encoder, table, relation encoder and decoder."""

from torch import Tensor, nn
from transformers import PreTrainedModel

from aste.model.decoder import BoundaryDecoder, Decoded
from aste.model.encoder import WordEncoder
from aste.model.grid import Grid
from aste.model.relation import TableTransformer
from aste.model.table import BiaffineTable
from aste.settings import ModelSettings
from aste.text.pieces import Batch


class Network(nn.Module):
    def __init__(self, transformer: PreTrainedModel, settings: ModelSettings) -> None:
        super().__init__()
        self.table_width = settings.table_width
        self.encoder = WordEncoder(transformer, settings)
        self.table = BiaffineTable(self.encoder.width, settings)
        self.relation = TableTransformer(settings)
        self.decoder = BoundaryDecoder(settings)

    def forward(self, batch: Batch[Tensor], gold_corners: Tensor | None = None) -> Decoded:
        grid = Grid.of(batch.is_word)
        table = self.relation(self.table(self.encoder(batch), grid), grid)
        return self.decoder(table, grid, gold_corners)

    def predict(self, batch: Batch[Tensor]) -> tuple[Tensor, Tensor]:
        """The candidate regions, as in `Decoded`, and their class probabilities."""
        decoded = self(batch)
        return decoded.regions, decoded.region_logits.softmax(1)
