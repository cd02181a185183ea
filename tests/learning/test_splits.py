import pytest

from aste import AsteError
from aste.learning.splits import pool, split_files
from tests.support import examples, write_labels


def test_pooling_drops_whatever_any_folder_holds_out(tmp_path):
    kept, dev, test, other = examples(4)
    shouted = test._replace(text=test.text.upper().replace(".", " !"))
    write_labels(tmp_path / "a/train.jsonl", [kept, dev, shouted])
    write_labels(tmp_path / "a/dev.jsonl", [test])
    write_labels(tmp_path / "b/train.jsonl", [kept, other])
    write_labels(tmp_path / "b/dev.jsonl", [dev])
    write_labels(tmp_path / "b/test_2.jsonl", [test])

    splits = pool([tmp_path / "a", tmp_path / "b"])

    assert (splits.train, splits.dev, splits.leaks) == ([kept, other], [dev], 2)


def test_a_tenth_is_held_out_when_there_is_no_dev_file(tmp_path):
    write_labels(tmp_path / "train.jsonl", examples(100))

    splits = pool([tmp_path])

    assert len(splits.dev) == 10
    assert sorted(splits.train + splits.dev) == sorted(examples(100))


def test_the_fingerprint_follows_the_labels(tmp_path):
    labelled, prints = examples(20), set()
    for first in (labelled[0], labelled[0], labelled[0]._replace(labels=())):
        write_labels(tmp_path / "train.jsonl", [first, *labelled[1:]])
        prints.add(pool([tmp_path]).fingerprint())

    assert len(prints) == 2


def test_a_training_set_that_is_all_leaks_is_refused(tmp_path):
    for split in ("train", "dev"):
        write_labels(tmp_path / f"{split}.jsonl", examples(3))

    with pytest.raises(AsteError, match="No training text with a triplet"):
        pool([tmp_path])


def test_json_files_count_only_in_a_folder_with_no_other_labels(tmp_path):
    for name in ("train.json", "dev.json"):
        (tmp_path / name).touch()
    assert split_files(tmp_path)["dev"] == [tmp_path / "dev.json"]

    (tmp_path / "train.jsonl").touch()
    assert split_files(tmp_path) == {"train": [tmp_path / "train.jsonl"], "dev": [], "test": []}
