from pathlib import Path

import pytest

from aste import AsteError
from aste.extraction.locate import open_model
from aste.jobs.tuning.space import Range, read_space
from aste.settings import preset_settings

SHIPPED = Path(__file__).parents[3] / "tune_spaces"


@pytest.fixture
def read(tmp_path, encoders):
    def read(text, base=None):
        (tmp_path / "space.yaml").write_text(text.replace("ENCODER", encoders["bert"]))
        return read_space(tmp_path / "space.yaml", base)

    return read


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs the keys trials and search"),
        ("search: [", "line 1"),
        ("search: {alpha: [0.5]}", "trials: Field required"),
        ("{trials: 0, search: {alpha: [0.5]}}", "trials: .* greater than or equal to 1"),
        ("{trials: 2, search: {}}", "search: .* at least 1"),
        ("{trials: 2, search: {alpha: [0.5]}, trails: 3}", "trails: Extra"),
        ("{trials: 2, search: {alpha: [0.5]}, preset: slow}", "no preset 'slow'"),
        ("{trials: 2, search: {task: [triplet, pair]}}", "task cannot be searched"),
        ("{trials: 2, search: {beta: [0.5]}}", "no setting 'beta'"),
        ("{trials: 2, search: {alpha: [0.5]}, fixed: {alpha: 0.4}}", "both fixed and searched"),
        ("{trials: 2, search: {alpha: 0.5}}", "alpha needs a list"),
        ("{trials: 2, search: {alpha: []}}", "alpha needs a list"),
        ("{trials: 2, search: {seed: {low: 0, high: .inf}}}", "seed needs a list"),
        ("{trials: 2, search: {alpha: {low: 0.8, high: 0.2}}}", "needs low < high"),
        ("{trials: 2, search: {warmup: {low: 0, high: 0.2, log: true}}}", "needs 0 < low"),
        ("{trials: 2, search: {epochs: {low: 1, high: 2.5}}}", "whole numbers"),
        ("{trials: 2, search: {compact: {low: 0, high: 1}}}", "not a number"),
        ("{trials: 2, search: {alpha: {low: 0.5, high: 1}}}", "alpha=1.0: .* less than 1"),
        (
            "{preset: tt, trials: 2, search: {window_width: {low: 1, high: 5}}}",
            "is 2, but must be odd",
        ),
        (
            "{preset: tt, trials: 2, search: {heads: [2, 8], alpha: [0.5], table_width: [16, 20]}}",
            "must divide .* heads=8 alpha=0.5 table_width=20",
        ),
        (
            "{preset: tt, trials: 2, search: {heads: [2, 8], table_width: [16, 20],"
            " seed: {low: 0, high: 99}, epochs: {low: 1, high: 99},"
            " batch_size: {low: 1, high: 4}}}",
            "must divide .* heads=8 table_width=20",
        ),
        ("{trials: 2, search: {encoder: [ENCODER, nowhere/nothing]}}", "'nowhere/nothing'"),
        (
            "{trials: 2, search: {feed_forward_width: [256, 32]},"
            " fixed: {architecture: tt, encoder: ENCODER, layers_from: ENCODER}}",
            r"cannot start from .* \('bert', 256, 16, 256\)",
        ),
    ],
)
def test_an_invalid_space_is_refused_in_one_line(read, text, message):
    with pytest.raises(AsteError, match=f"^Cannot use the search space .*{message}.*$"):
        read(text)


def test_a_space_for_fine_tuning_cannot_change_the_networks_shape(read):
    with pytest.raises(AsteError, match="table_width cannot change"):
        read("{trials: 2, search: {table_width: [64, 32]}}", open_model(None))


def test_values_get_their_settings_types(read):
    space = read("""
        trials: 2
        preset: fast
        fixed: {encoder: ENCODER}
        search:
          weight_decay: [1e-2, 0.01, 0]
          variations: {low: 0, high: 2}
          table_learning_rate: {low: 1e-4, high: 1e-2, log: true}
    """)

    assert space.search["weight_decay"] == [0.01, 0.0]
    assert isinstance(space.search["variations"].low, float)
    assert space.search["table_learning_rate"] == Range(low=1e-4, high=1e-2, log=True)
    preset, encoder, *rest = space.options({"weight_decay": 0.0})
    assert (preset, rest) == ("--preset=fast", ["--set=weight_decay=0.0"])
    assert encoder.startswith("--set=encoder=")


@pytest.mark.parametrize(
    ("name", "preset"), [("tt", "tt"), ("tt-narrow", "tt"), ("ptgcn", "ptgcn"), ("quick", "fast")]
)
def test_a_shipped_space_is_valid_and_holds_its_presets_values(monkeypatch, name, preset):
    monkeypatch.setattr("aste.model.weights.new_network", lambda settings: None)  # It downloads.

    space = read_space(SHIPPED / f"{name}.yaml")

    own = preset_settings(preset).flat()
    assert space.presets_own() == {setting: own[setting] for setting in space.search}
