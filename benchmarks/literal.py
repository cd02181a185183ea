"""T-T and PT-GCN as their equations are written: the yardstick for our own form of them.

Tables are dense, `[batch, aspect_word, opinion_word, width]`, and padded to the batch's longest
sentence. Whatever a paper defines for a cell is computed for each cell, the bilinear term too.
The weights, the encoder and the decoder are those of a `Network`.
"""

import math
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from aste.model.decoder import Decoded
from aste.model.graph import PromptGraph
from aste.model.grid import Grid, take
from aste.model.loss import Gold
from aste.model.network import Network
from aste.model.relation import StripeLayer, TableTransformer
from aste.model.table import BiaffineTable, TensorTable
from aste.text.pieces import Batch


def _pairs(rows: Tensor, columns: Tensor) -> tuple[Tensor, ...]:
    return torch.broadcast_tensors(rows[:, :, None], columns[:, None])


def _pooling(words: Tensor) -> Tensor:
    """The maximum over the words from i to j."""
    place = torch.arange(words.shape[1], device=words.device)
    is_ahead = (place[:, None] <= place)[:, :, None]
    upper = torch.where(is_ahead, words[:, None], -torch.inf).cummax(2).values
    return torch.where(is_ahead, upper, upper.transpose(1, 2))


def _bilinear(tensor: nn.Linear, left: Tensor, right: Tensor) -> Tensor:
    slices = tensor(left.contiguous()).unflatten(3, (-1, right.shape[3]))
    return (slices @ right[..., None]).squeeze(4)


def _dense(parts: list[Tensor], layers: list[nn.Linear]) -> Tensor:
    """One linear layer on a concatenation. The last of its parts holds the bias."""
    weight = torch.cat([layer.weight for layer in layers], 1)
    return F.linear(torch.cat(parts, 3), weight, layers[-1].bias)


def _biaffine_table(table: BiaffineTable, words: Tensor) -> Tensor:
    """T-T's Eq. 2 and 3."""
    aspect, opinion = _pairs(table.aspect(words), table.opinion(words))
    affine = _dense([aspect, opinion], [table.w1_aspect, table.w1_opinion])
    parts = [affine, _bilinear(table.w2, aspect, opinion), _pooling(words)]
    return _dense(parts, [table.dense_affine, table.dense_bilinear, table.dense_pooled])


def _tensor_table(table: TensorTable, words: Tensor) -> Tensor:
    """PT-GCN's Eq. 3.2 and 3.3."""
    left, right = _pairs(words, words)
    parts = [left, right, _bilinear(table.w1, left, right), _pooling(words)]
    layers = [table.dense_aspect, table.dense_opinion, table.dense_bilinear, table.dense_pooled]
    return _dense(parts, layers).relu()


def _stripe_layer(layer: StripeLayer, table: Tensor, is_cell: Tensor, b: int, w: int) -> Tensor:
    """T-T's Eq. 4 and 5 in a BERT layer, on tables whose side is a multiple of b."""
    side, reach = table.shape[1] // b, range(-(w // 2), w // 2 + 1)
    steps = sorted({(down * side + right) % side**2 for down in reach for right in reach})

    def blocks(cells: Tensor) -> Tensor:
        """To `[batch, l², b², width]`."""
        split = cells.unflatten(2, (side, b)).unflatten(1, (side, b))
        return split.transpose(2, 3).flatten(3, 4).flatten(1, 2)

    def neighbours(cells: Tensor) -> Tensor:
        own = blocks(cells)
        return torch.cat([own.roll(-step, 1) for step in steps], 2)

    def heads(values: Tensor) -> Tensor:
        return values.flatten(0, 1).unflatten(2, (layer.heads, -1)).transpose(1, 2)

    attended = F.scaled_dot_product_attention(
        heads(blocks(layer.query(table))),
        heads(neighbours(layer.key(table))),
        heads(neighbours(layer.value(table))),
        neighbours(is_cell).flatten(0, 1).transpose(1, 2)[:, None].contiguous(),
    )
    attended = attended.transpose(1, 2).reshape(len(table), side, side, b, b, -1).transpose(2, 3)
    table = layer.attention_norm(table + layer.dropout(layer.merge(attended.reshape(table.shape))))
    return layer.output_norm(table + layer.dropout(layer.contract(F.gelu(layer.expand(table)))))


def _stripe_layers(relation: TableTransformer, table: Tensor, is_cell: Tensor, side: int) -> Tensor:
    """All layers with the loop-shift between them, on tables of `side` blocks each way."""
    b, shift = relation.block_width, relation.shifts[-1]
    more = side * b - table.shape[1]
    table, is_cell = (F.pad(each, (0, 0, 0, more, 0, more)) for each in (table, is_cell))
    for index, layer in enumerate(relation.layers):
        assert isinstance(layer, StripeLayer)
        table = _stripe_layer(layer, table, is_cell, b, relation.window_width)
        step = shift if index % 2 else -shift
        table, is_cell = (each.roll((step, step), (1, 2)) for each in (table, is_cell))
    return F.pad(table, (0, 0, 0, -more, 0, -more))


def _table_transformer(relation: TableTransformer, table: Tensor, is_cell: Tensor) -> Tensor:
    """T-T's section 4.2. Neighbours depend on l, so sentences with the same l run together."""
    linear = relation.convolution.kernel
    kernel = linear.weight.unflatten(1, (3, 3, -1)).permute(0, 3, 1, 2)
    image = (table * is_cell).permute(0, 3, 1, 2)
    first = F.gelu(F.conv2d(image, kernel, linear.bias, padding=1)).permute(0, 2, 3, 1)

    lengths = is_cell[:, 0, :, 0].sum(1).tolist()
    sides = [math.ceil(length / relation.block_width) for length in lengths]
    last: dict[int, Tensor] = {}
    for side in set(sides):
        group = [row for row, each in enumerate(sides) if each == side]
        tables = _stripe_layers(relation, first[group], is_cell[group], side)
        last.update(zip(group, tables.unbind(), strict=True))
    gate = relation.gate.sigmoid()
    return gate * torch.stack([last[row] for row in range(len(sides))]) + (1 - gate) * first


def _graph(graph: PromptGraph, table: Tensor, is_cell: Tensor, scores: Tensor) -> Tensor:
    """PT-GCN's Eq. 3.4 to 3.7, with a shift of the table for each of the four directions."""
    outputs = []
    for channel, score in zip(graph.channels, scores.to(table.dtype).unbind(2), strict=True):
        vertical = score[:, :, None, :1] * is_cell
        sideways = score[:, None, :, 1:] * is_cell
        cells = table
        for layer in channel.get_submodule("layers").children():
            rows = F.pad(cells * vertical, (0, 0, 0, 0, 1, 1))
            columns = F.pad(cells * sideways, (0, 0, 1, 1))
            around = rows[:, :-2] + rows[:, 2:] + columns[:, :, :-2] + columns[:, :, 2:]
            cells = layer(cells + around).relu()
        outputs.append(channel.get_submodule("output")(cells))
    return torch.cat(outputs, 3)


class LiteralNetwork(Network):
    @classmethod
    def sharing(cls, network: Network) -> Self:
        """The literal form of a `tt` or `ptgcn` network, on the very same parameters."""
        with torch.device("meta"):
            literal = cls(network.encoder.transformer, network.settings)
        literal.load_state_dict(network.state_dict(keep_vars=True), assign=True)
        return literal.train(network.training)

    def forward(self, batch: Batch[Tensor], gold: Gold | None = None) -> Decoded:
        words, slots = self.encoder(batch)
        is_cell = (batch.is_word[:, :, None] & batch.is_word[:, None])[..., None]
        if isinstance(self.table, BiaffineTable) and self.relation is not None:
            table = _table_transformer(self.relation, _biaffine_table(self.table, words), is_cell)
        else:
            assert isinstance(self.table, TensorTable) and self.graph is not None
            scores = self.graph.attention(words, slots, batch.is_word)
            table = _graph(self.graph, _tensor_table(self.table, words), is_cell, scores)
        grid = Grid.of(batch.is_word)
        place = (grid.sentence * grid.words + grid.row) * grid.words + grid.column
        corners = gold.corners(grid) if gold else None
        return self.decoder(take(table.flatten(0, 2), place), grid, corners)
