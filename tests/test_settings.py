import pytest

from aste import AsteError
from aste.settings import preset_settings


def test_tt_is_the_papers_configuration():
    paper = {
        "encoder": "google-bert/bert-base-uncased",
        "layers_from": "google-bert/bert-large-uncased",
        "table_width": 1024,
        "layers": 2,
        "block_width": 7,
        "window_width": 3,
        "epochs": 15,
        "batch_size": 4,
        "encoder_learning_rate": 3e-5,
        "table_learning_rate": 3e-5,
    }

    assert paper.items() <= preset_settings("tt").flat().items()


def test_ptgcn_is_the_papers_configuration():
    paper = {
        "encoder": "google-bert/bert-base-uncased",
        "table_width": 768,
        "layers": 2,
        "top_k": 0.3,
        "alpha": 0.5,
        "epochs": 20,
        "batch_size": 4,
        "encoder_learning_rate": 3e-5,
        "table_learning_rate": 3e-5,
    }

    assert paper.items() <= preset_settings("ptgcn").flat().items()


@pytest.mark.parametrize(
    ("prompt", "channels"), [("sentiments", 3), ("no_sentiment", 3), ("single", 1), ("none", 0)]
)
def test_the_prompt_decides_the_number_of_channels(prompt, channels):
    model = preset_settings("ptgcn").override({"prompt": prompt}).model

    assert len(model.channels) == channels
    assert model.template.count("_") == 2 * channels


def test_changes_are_converted_from_text():
    settings = preset_settings("fast").override({"alpha": "0.4", "compact": "false", "layers": "4"})

    assert settings.training.alpha == 0.4
    assert settings.training.compact is False
    assert settings.model.layers == 4


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("layers", 3, "must be even"),
        ("window_width", 2, "must be odd"),
        ("heads", 5, "must divide table_width"),
        ("alpha", "much", "alpha=much"),
        ("prompt", "single", "needs architecture=ptgcn"),
        ("epoch", 1, "no setting 'epoch'"),
    ],
)
def test_a_bad_setting_is_named(name, value, message):
    with pytest.raises(AsteError, match=message):
        preset_settings("tt").override({name: value})


def test_a_pruned_table_refuses_the_settings_of_attention():
    with pytest.raises(AsteError, match="block_width needs architecture=tt"):
        preset_settings("fast").override({"block_width": 5})
