import torch
from hypothesis import given
from hypothesis import strategies as st

from aste.model.decoder import BoundaryDecoder
from aste.model.grid import Grid
from aste.model.pruning import CellTable, WordPicker
from aste.settings import ModelSettings

SETTINGS = ModelSettings(
    architecture="pruned", table_width=4, feed_forward_width=4, distance_embedding=True, dropout=0
)


def inputs(lengths, seed):
    torch.manual_seed(seed)
    is_word = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return torch.randn(*is_word.shape, 6), is_word


def by_region(decoded, sentence):
    regions = zip(decoded.regions.tolist(), decoded.region_logits, strict=True)
    return {tuple(region[1:]): logits for region, logits in regions if region[0] == sentence}


@given(st.lists(st.integers(1, 12), min_size=1, max_size=3), st.integers(0, 99), st.floats(0, 1))
@torch.no_grad()
def test_a_cell_and_a_sentence_do_not_depend_on_what_is_left_out(lengths, seed, share):
    words, is_word = inputs(lengths, seed)
    table, decoder = CellTable(6, SETTINGS), BoundaryDecoder(SETTINGS)
    rows, columns = torch.rand(2, *is_word.shape) < share
    is_kept = rows[:, :, None] & columns[:, None, :]
    whole, pruned = Grid.of(is_word), Grid.of(is_word, is_kept)
    last = Grid.of(is_word[-1:], is_kept[-1:])

    cells, _ = whole.locate(pruned.sentence, pruned.row, pruned.column)
    torch.testing.assert_close(table(words, pruned), table(words, whole)[cells])
    torch.testing.assert_close(
        by_region(decoder(table(words, pruned), pruned), len(lengths) - 1),
        by_region(decoder(table(words[-1:], last), last), 0),
    )


def test_the_picker_keeps_likely_words_and_those_that_labels_need():
    words, is_word = inputs([3], 0)
    picker = WordPicker(6, SETTINGS)
    picker.roles.weight.data[:], picker.roles.bias.data[:] = 0, torch.tensor([-9.0, 9.0])
    needed = torch.tensor([[[0, 0], [0.1, 0], [0, 0]]])

    assert len(picker(words, is_word, None)[1].row) == 0
    grid = picker(words, is_word, needed)[1]
    assert (grid.row.tolist(), grid.column.tolist()) == ([1, 1, 1], [0, 1, 2])
