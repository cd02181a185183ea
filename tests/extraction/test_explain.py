from xml.etree import ElementTree

import numpy as np
import pytest

from aste import AsteError, explain
from aste.extraction.explain import explanations
from aste.extraction.locate import open_model
from aste.formats.folder import GRAPH, ModelFolder
from aste.model.weights import encoder_config, new_network
from aste.records import Region
from tests.support import TINY_PTGCN, tiny_settings


def texts_in(svg):
    return [node.text for node in ElementTree.parse(svg).iterfind(".//{*}text")]


def test_each_sentence_has_its_own_regions_with_the_best_corners_on_them():
    first, second = explanations("The wine list is great. Slow service.", open_model(None))

    assert [region for region, _ in first.regions] == [Region(1, 4, 2, 4)]
    assert [region for region, _ in second.regions] == [Region(1, 0, 1, 0)]
    best = [divmod(int(first.corners[:, :, kind].argmax()), 6) for kind in (0, 1)]
    assert best == [(1, 4), (2, 4)]
    assert not first.prompt_maps


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_reviews_text_is_drawn_as_text(tmp_path):
    text = r"Great soup for $\frac{ or 5$ <b> 好"

    shown = texts_in(explain(f"{text}\x00\ud800 too", tmp_path / "new" / "a.svg"))

    assert f"{text}   too" in shown
    assert any(line.startswith("1. aspect “soup”, opinion “Great”: positive") for line in shown)


def test_pt_gcn_also_gets_a_heat_map_for_each_sentiment(encoders, tmp_path):
    settings = tiny_settings(encoders["bert"], **TINY_PTGCN, top_k=0.1, max_span_words=1)
    network, tokenizer = new_network(settings)
    folder = ModelFolder(tmp_path, settings, encoder_config(network))
    folder.write({name: w.numpy() for name, w in network.state_dict().items()}, tokenizer)
    (tmp_path / GRAPH).touch()

    shown = texts_in(explain("great soup", tmp_path / "a.svg", model=tmp_path))

    (sentence,) = explanations("great soup", folder)
    for sentiment in ("positive", "negative", "neutral"):
        assert f"Prompt attention: {sentiment}" in shown
        # A square is the product of two scores that each sum to 1.
        assert np.square(sentence.prompt_maps[sentiment]).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("?!", "a.png", "no word"),
        ("Good soup. " * 7, "a.png", "7 sentences"),
        ("Good soup.", "a.txt", "end it in .png"),
        ("Good soup.", "file/a.png", "Cannot write"),
    ],
)
def test_what_cannot_be_drawn_is_refused(tmp_path, text, name, message):
    (tmp_path / "file").touch()

    with pytest.raises(AsteError, match=message):
        explain(text, tmp_path / name)
