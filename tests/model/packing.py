"""Between packed tables and one square table a sentence."""

import torch

from aste.model.grid import Grid


def grid_of(lengths):
    return Grid.of(torch.arange(max(lengths)) < torch.tensor(lengths)[:, None])


def unpack(table, lengths):
    parts = table.split([n * n for n in lengths])
    return [part.unflatten(0, (n, n)) for part, n in zip(parts, lengths, strict=True)]
