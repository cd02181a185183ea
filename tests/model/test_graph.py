import itertools

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aste.model.graph import PromptAttention, PromptGraph
from aste.settings import ModelSettings
from tests.model.packing import grid_of, unpack


def adjacency(aspect_scores, opinion_scores):
    """`[target, source]` of the explicit graph, with each node's four outgoing arcs and a loop."""
    n = len(aspect_scores)
    arcs = torch.eye(n * n, dtype=torch.float64)
    for i, j, step in itertools.product(range(n), range(n), (-1, 1)):
        if 0 <= i + step < n:
            arcs[(i + step) * n + j, i * n + j] = aspect_scores[i]
        if 0 <= j + step < n:
            arcs[i * n + j + step, i * n + j] = opinion_scores[j]
    return arcs


def on_explicit_graphs(graph, square, scores):
    results = []
    for channel, pair in zip(graph.channels, scores[: len(square)].unbind(1), strict=True):
        nodes, arcs = square.flatten(0, 1), adjacency(*pair.T)
        for layer in channel.layers:
            nodes = layer(arcs @ nodes).relu()
        results.append(channel.output(nodes))
    return torch.cat(results, 1)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=3), st.integers(1, 3))
def test_values_and_gradients_equal_those_on_an_explicit_graph(lengths, layers):
    torch.manual_seed(0)
    settings = ModelSettings(architecture="ptgcn", table_width=4, channel_width=2, layers=layers)
    graph = PromptGraph(4, settings).double()
    options = {"dtype": torch.float64, "requires_grad": True}
    table = torch.randn(sum(n * n for n in lengths), 4, **options)
    scores = torch.rand(len(lengths), max(lengths), 3, 2, **options)

    fast = graph(table, grid_of(lengths), scores)
    sentences = zip(unpack(table, lengths), scores, strict=True)
    literal = torch.cat([on_explicit_graphs(graph, *each) for each in sentences])

    torch.testing.assert_close(fast, literal)
    upstream = torch.randn_like(fast)
    ours = torch.autograd.grad(fast, (table, scores), upstream)
    theirs = torch.autograd.grad(literal, (table, scores), upstream, materialize_grads=True)
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("reading", ["softmax", "gate"])
def test_prompt_attention_is_equation_3_1_over_the_sentences_own_words(reading):
    torch.manual_seed(0)
    attention = PromptAttention(4, ModelSettings(architecture="ptgcn", prompt_attention=reading))
    words, slots = torch.randn(1, 7, 4), torch.randn(1, 6, 4)

    scores = attention(words, slots, torch.arange(7)[None] < 5)[0].flatten(1).T

    logits = slots[0] @ attention.w.weight.T @ words[0, :5].T
    expected = logits.softmax(1) if reading == "softmax" else logits.sigmoid()
    torch.testing.assert_close(scores[:, :5], expected)
    assert not scores[:, 5:].any()
