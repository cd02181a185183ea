import itertools
import math

import torch
from hypothesis import given
from hypothesis import strategies as st

from aste.model.decoder import BoundaryDecoder
from aste.settings import ModelSettings
from tests.model.packing import grid_of, unpack


def enumerate_regions(decoder, square, k, max_span):
    n, scores = len(square), decoder.corners(square).tolist()
    cells = list(itertools.product(range(n), repeat=2))
    top_left, bottom_right = (
        sorted(cells, key=lambda cell: -scores[cell[0]][cell[1]][kind])[: max(5, math.floor(k * n))]
        for kind in (0, 1)
    )
    for (a, b), (c, d) in itertools.product(top_left, bottom_right):
        if 0 <= c - a < max_span and 0 <= d - b < max_span:
            pooled = square[a : c + 1, b : d + 1].amax((0, 1))
            yield (a, b, c, d), decoder.classifier(torch.cat([square[a, b], square[c, d], pooled]))


@given(
    lengths=st.lists(st.integers(1, 16), min_size=1, max_size=3),
    k=st.sampled_from([0.25, 0.5, 1.0]),
    max_span=st.sampled_from([1, 3, 16]),
)
@torch.no_grad()
def test_batched_decoding_equals_enumeration(lengths, k, max_span):
    torch.manual_seed(0)
    decoder = BoundaryDecoder(
        ModelSettings(table_width=4, heads=1, top_k=k, max_span_words=max_span)
    )
    table = torch.randn(sum(n * n for n in lengths), 4)

    decoded = decoder(table, grid_of(lengths))

    expected = {
        (sentence, *region): logits
        for sentence, square in enumerate(unpack(table, lengths))
        for region, logits in enumerate_regions(decoder, square, k, max_span)
    }
    assert sorted(map(tuple, decoded.regions.tolist())) == sorted(expected)
    for region, logits in zip(decoded.regions.tolist(), decoded.region_logits, strict=True):
        torch.testing.assert_close(logits, expected[tuple(region)])
