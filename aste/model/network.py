"""The whole model: encoder, table, relation encoder and decoder."""

from torch import Tensor, nn
from transformers import PreTrainedModel

from aste.model.decoder import BoundaryDecoder, Decoded
from aste.model.encoder import WordEncoder
from aste.model.graph import PromptGraph
from aste.model.grid import Grid
from aste.model.loss import Gold
from aste.model.pruning import CellTable, WordPicker
from aste.model.relation import TableTransformer
from aste.model.table import BiaffineTable, TensorTable
from aste.settings import ModelSettings
from aste.text.pieces import Batch

TABLE_COPIES = 16
"""A T-T layer holds about this many numbers for each value of its table."""
TABLES = {"tt": BiaffineTable, "ptgcn": TensorTable, "pruned": CellTable}


class Network(nn.Module):
    def __init__(self, transformer: PreTrainedModel, settings: ModelSettings) -> None:
        super().__init__()
        self.settings = settings
        self.encoder = WordEncoder(transformer, settings)
        width, architecture = self.encoder.width, settings.architecture
        self.picker = WordPicker(width, settings) if architecture == "pruned" else None
        self.table = TABLES[architecture](width, settings)
        self.relation = TableTransformer(settings) if architecture == "tt" else None
        self.graph = PromptGraph(width, settings) if settings.channels else None
        self.decoder = BoundaryDecoder(settings)

    def table_values(self, words: int) -> int:
        """What a sentence costs in memory, as the values of a T-T table that costs as much."""
        values = words * words * self.settings.table_width
        if self.settings.attention == "full":
            return max(values, self.settings.heads * words**4 // TABLE_COPIES)
        return 1 + values // 4 if self.picker else values  # It is whole until the picker learns.

    def forward(self, batch: Batch[Tensor], gold: Gold | None = None) -> Decoded:
        """In training, the `gold` regions are always among the candidates."""
        words, slots = self.encoder(batch)
        if self.picker is None:
            word_logits, grid = None, Grid.of(batch.is_word)
        else:
            needed = gold.roles(batch.is_word.shape[1]) if gold else None
            word_logits, grid = self.picker(words, batch.is_word, needed)
        table = self.table(words, grid)
        if self.relation is not None:
            table = self.relation(table, grid)
        if self.graph is not None:
            table = self.graph(table, grid, self.graph.attention(words, slots, batch.is_word))
        decoded = self.decoder(table, grid, gold.corners(grid) if gold else None)
        return decoded._replace(word_logits=word_logits)

    def predict(self, batch: Batch[Tensor]) -> tuple[Tensor, Tensor]:
        """The candidate regions, as in `Decoded`, and their class probabilities."""
        decoded = self(batch)
        return decoded.regions, decoded.region_logits.softmax(1)
