import itertools

import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from aste.model.table import BiaffineTable, TensorTable
from aste.settings import ModelSettings
from tests.model.packing import grid_of, unpack


def equation_3(table, words, i, j):
    width = words.shape[1]
    aspect, opinion = table.aspect(words[i]), table.opinion(words[j])
    w1 = torch.cat([table.w1_aspect.weight, table.w1_opinion.weight], 1)
    w2 = table.w2.weight.reshape(table.slices, width, width).permute(2, 0, 1)
    r = torch.cat(
        [
            w1 @ torch.cat([aspect, opinion]),
            torch.einsum("a,aso,o->s", aspect, w2, opinion),
            words[min(i, j) : max(i, j) + 1].amax(0),
        ]
    )
    parts = table.dense_affine, table.dense_bilinear, table.dense_pooled
    return torch.cat([part.weight for part in parts], 1) @ r + table.dense_pooled.bias


def equations_3_2_and_3_3(table, words, i, j):
    width = words.shape[1]
    w1 = table.w1.weight.reshape(64, width, width).permute(2, 0, 1)
    pooled = words[min(i, j) : max(i, j) + 1].amax(0)
    h = torch.cat([words[i], words[j], pooled, torch.einsum("a,ato,o->t", words[i], w1, words[j])])
    parts = table.dense_aspect, table.dense_opinion, table.dense_pooled, table.dense_bilinear
    return (torch.cat([part.weight for part in parts], 1) @ h + table.dense_pooled.bias).relu()


@pytest.mark.parametrize(
    ("kind", "formula"), [(BiaffineTable, equation_3), (TensorTable, equations_3_2_and_3_3)]
)
@given(lengths=st.lists(st.integers(1, 7), min_size=1, max_size=3))
@example(lengths=[16, 9])
@torch.no_grad()
def test_the_factored_table_equals_its_papers_formula(kind, formula, lengths):
    torch.manual_seed(0)
    table = kind(9, ModelSettings(table_width=4, heads=1, max_sentence_words=16))
    words = torch.randn(len(lengths), max(lengths), 9)

    squares = unpack(table(words, grid_of(lengths)), lengths)

    for square, sentence in zip(squares, words, strict=True):
        cells = itertools.product(range(len(square)), repeat=2)
        literal = torch.stack([formula(table, sentence, i, j) for i, j in cells])
        torch.testing.assert_close(square.flatten(0, 1), literal)


def test_bert_base_gets_28_slices():
    with torch.device("meta"):
        assert BiaffineTable(768, ModelSettings()).slices == 28
