import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from aste import Extractor
from aste.extraction.evaluate import Answers
from aste.extraction.export import export_graph
from aste.extraction.torch_engine import TorchEngine
from aste.formats.compact import compact, expand
from aste.formats.folder import ModelFolder
from aste.learning.batches import collate, plan_epoch
from aste.learning.learner import Learner
from aste.learning.tables import build_tables
from aste.metrics import score
from aste.model.int8 import RoundedLinear
from aste.model.loss import boundary_loss
from aste.model.weights import encoder_config, new_network
from aste.records import Example, Label, Span
from aste.text.pieces import PieceSplitter
from tests.support import OPENINGS, OPINIONS, TINY_PTGCN, TINY_TT, examples, tiny_settings


def set_up(settings, labelled):
    network, tokenizer = new_network(settings)
    splitter = PieceSplitter(tokenizer)
    tables = [table for each in labelled for table in build_tables(each, splitter, settings.model)]
    extractor = Extractor(TorchEngine(network), splitter, settings.model)
    return Learner(network, tables, settings.training), extractor


@given(st.lists(st.integers(1, 80), min_size=1, max_size=200), st.integers(1, 20))
def test_an_epoch_holds_every_example_once(lengths, size):
    batches = plan_epoch(lengths, size, seed=0, epoch=0)

    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert all(1 <= len(batch) <= size for batch in batches)


def test_batches_hold_similar_lengths_and_change_each_epoch():
    lengths = np.random.default_rng(0).integers(5, 60, 1000)
    first, second = (plan_epoch(lengths, 16, 0, epoch) for epoch in (0, 1))

    assert sum(lengths[batch].max() * len(batch) for batch in first) < 1.2 * lengths.sum()
    assert set(map(frozenset, first)) != set(map(frozenset, second))


@pytest.mark.parametrize(
    ("kind", "changes"), [("bert", {}), ("roberta", TINY_TT), ("modernbert", {})]
)
def test_each_encoder_learns_from_a_hundred_sentences(encoders, kind, changes):
    labelled = examples(130)
    settings = tiny_settings(encoders[kind], epochs=1, min_steps=150, **changes)
    learner, extractor = set_up(settings, labelled[:100])

    for epoch in range(learner.epochs):
        list(learner.run_epoch(epoch))

    in_bf16 = Extractor(TorchEngine(learner.network, True), extractor.splitter, settings.model)
    for each in (extractor, in_bf16):
        assert Answers.of(labelled[100:], each).scores()["triplet"]["f1"] > 70


def test_implicit_aspects_are_learnt_beside_texts_that_do_not_mark_them(encoders):
    def bare(opening, opinion, marked):
        label = Label(None, Span(len(opening), len(opening + opinion)), OPINIONS[opinion])
        return Example(f"{opening}{opinion}.", (label,) * marked, marked)

    pairs = [(opening, opinion) for opening in OPENINGS for opinion in OPINIONS]
    marked = [bare(*pair, True) for pair in pairs] + [
        e._replace(marks_implicit=True) for e in examples(60)
    ]
    unmarked = [bare(*pair, False) for pair in pairs] * 2
    learner, extractor = set_up(tiny_settings(encoders["bert"], epochs=25), marked + unmarked)

    for epoch in range(learner.epochs):
        list(learner.run_epoch(epoch))

    assert Answers.of(marked[: len(pairs)], extractor).scores()["triplet"]["f1"] > 90
    assert not any(Answers.of(unmarked, extractor).found)


def test_a_pair_model_finds_pairs_and_gives_no_sentiment(encoders):
    labelled = examples(130)
    settings = tiny_settings(encoders["bert"], **TINY_TT, task="pair", layers=0, epochs=12)
    learner, extractor = set_up(settings, labelled[:100])

    for epoch in range(learner.epochs):
        list(learner.run_epoch(epoch))

    found = extractor.extract(example.text for example in labelled[100:])
    assert learner.network.decoder.classifier.out_features == 2
    assert {triplet.sentiment for triplets in found for triplet in triplets} == {None}
    assert Answers.of(labelled[100:], extractor).scores()["pair"]["f1"] > 70


@pytest.mark.parametrize("prompt", ["sentiments", "no_sentiment", "single", "none"])
def test_every_weight_of_each_prompt_gets_a_gradient(encoders, prompt):
    learner, _ = set_up(tiny_settings(encoders["bert"], **TINY_PTGCN, prompt=prompt), examples(4))
    batch, gold = collate(learner.tables, learner.device)

    boundary_loss(learner.network(batch, gold), gold, 0.5).backward()

    assert all(weight.grad.any() for weight in learner.network.parameters())


@pytest.mark.parametrize(
    "changes",
    [
        {"precision": "bf16"},
        {**TINY_TT, "precision": "bf16"},
        {**TINY_TT, "layers": 0},
        {"word_width": 0},
        {**TINY_TT, "attention": "full"},
        {**TINY_PTGCN, "precision": "bf16", "prompt_attention": "gate"},
    ],
)
def test_the_loss_falls_also_with_a_batch_that_has_no_triplet(encoders, changes):
    settings = tiny_settings(encoders["bert"], epochs=8, batch_size=1, **changes)
    learner, _ = set_up(settings, [*examples(2), Example("Hello", ())])

    losses = [sum(loss for _, loss in learner.run_epoch(epoch)) for epoch in range(8)]

    assert losses[-1] < losses[0]


def test_a_trained_pt_gcn_is_saved_exported_and_extracts_on_int8(encoders, tmp_path):
    labelled = examples(130)
    changes = {"table_width": 32, "channel_width": 16, "table_learning_rate": 5e-3}
    settings = tiny_settings(encoders["bert"], architecture="ptgcn", min_steps=350, **changes)
    learner, extractor = set_up(settings, labelled[:100])
    for epoch in range(learner.epochs):
        list(learner.run_epoch(epoch))
    folder = ModelFolder(tmp_path, settings, encoder_config(learner.network))
    weights = {name: w.numpy() for name, w in learner.network.state_dict().items()}
    folder.write(weights, extractor.splitter.tokenizer)

    export_graph(folder)

    int8, texts = Extractor.load(tmp_path), ["Soup", *(each.text for each in labelled[100:])]
    found = int8.extract(texts)
    assert Answers.of(labelled[100:], int8).scores()["triplet"]["f1"] > 70
    assert found == [int8.extract([text])[0] for text in texts]
    labels = ([[t.label for t in each] for each in r] for r in (extractor.extract(texts), found))
    assert score(*labels)["triplet"]["f1"] > 90


def test_a_restored_learner_continues_exactly(encoders, tmp_path):
    settings = tiny_settings(encoders["bert"], epochs=2, dropout=0.1)
    (first, _), (second, _) = set_up(settings, examples(40)), set_up(settings, examples(40))
    list(first.run_epoch(0))
    torch.save(first.state_dict(), tmp_path / "state")

    second.load_state_dict(torch.load(tmp_path / "state"))

    assert list(second.run_epoch(1)) == list(first.run_epoch(1))


def test_a_batch_learnt_in_parts_gives_the_same_steps(encoders):
    settings = tiny_settings(encoders["bert"], epochs=1)
    (whole, _), (in_parts, _) = set_up(settings, examples(48)), set_up(settings, examples(48))
    in_parts.values_at_once = 200

    np.testing.assert_allclose(list(in_parts.run_epoch(0)), list(whole.run_epoch(0)), rtol=1e-3)


def test_compact_storage_keeps_the_matrices_that_training_computed_with(encoders):
    learner, _ = set_up(tiny_settings(encoders["bert"], compact=True), examples(48))
    name, layer = next(m for m in learner.network.named_modules() if type(m[1]) is RoundedLinear)
    before, _ = layer.grid()

    list(learner.run_epoch(0))

    stored = compact({name: layer.weight.detach().numpy()})
    weight, rows = torch.from_numpy(expand(stored)[name]), torch.randn(3, before.shape[1])
    assert stored[name].dtype == np.int8
    assert (stored[name] != before.numpy()).any()
    torch.testing.assert_close(layer(rows), rows @ weight.T + layer.bias)
