import pytest

from aste.jobs.checkpoint import best_epoch


@pytest.mark.parametrize(
    ("size", "kept"), [({"dev_triplets": 99}, 4), ({"dev_triplets": 100}, 3), ({}, 3)]
)
def test_only_a_dev_split_of_some_size_picks_the_epoch(size, kept):
    history = [{"epoch": n, "dev_f1": f1} | size for n, f1 in enumerate([70, 60, 70, 65], 1)]

    assert best_epoch(history)["epoch"] == kept
