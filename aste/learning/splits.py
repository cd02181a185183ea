"""Pooling folders of labelled files into one training set and one dev set, without leaks."""

import hashlib
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from aste.errors import AsteError
from aste.formats.labels import read_labels, to_json
from aste.records import Example

SPLITS = {"train": "train(ing)?", "dev": "dev|val(id(ation)?)?", "test": "test"}
SOURCE_FILE = "SOURCE.md"
"""A line in a data folder that credits its makers; the model card repeats it."""
DEV_SHARE = 10
"""With no dev file, one training text in this many is held out."""


@dataclass(frozen=True)
class Splits:
    """`leaks` counts the training texts that were dropped for standing in a dev or test file.

    `held_out` is every dev and test text. None of their sentences may be learnt from.
    """

    train: list[Example]
    dev: list[Example]
    leaks: int
    credits: dict[str, str]
    held_out: list[str]

    @property
    def marks_implicit(self) -> bool:
        return any(example.marks_implicit for example in self.train)

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for split in (self.train, self.dev):
            digest.update("\n".join([*map(to_json, split), "\n"]).encode())
        digest.update(repr(self.held_out).encode())
        return digest.hexdigest()[:16]


def identity(text: str) -> str:
    """A text with case, spaces and punctuation ignored."""
    return re.sub(r"[\W_]+", "", text.casefold())


def distinct(examples: Iterable[Example], without: set[str]) -> list[Example]:
    """The first example of each identity, except the identities in `without`."""
    first: dict[str, Example] = {}
    for example in examples:
        first.setdefault(identity(example.text), example)
    return [example for key, example in first.items() if key not in without]


def split_files(folder: Path) -> dict[str, list[Path]]:
    """A folder's labelled files, by split."""
    if not folder.is_dir():
        raise AsteError(f"There is no data folder {folder}.")
    paths = sorted(folder.iterdir())
    # Beside other labelled files, a train.json is more likely an export or a configuration.
    for suffix in ("txt|jsonl", "json"):
        files = {
            split: [
                p for p in paths if re.fullmatch(rf"(?i)({name})([\W_\d].*)?\.({suffix})", p.name)
            ]
            for split, name in SPLITS.items()
        }
        if any(files.values()):
            return files
    raise AsteError(f"{folder} has no labelled file, such as train.jsonl or train.txt.")


def pool(folders: Sequence[Path]) -> Splits:
    """Read the `train*`, `dev*` and `test*` files of each folder. Test files only exclude texts."""
    read: dict[str, list[Example]] = {split: [] for split in SPLITS}
    credits = {}
    for folder in folders:
        for split, paths in split_files(folder).items():
            read[split] += [example for path in paths for example in read_labels(path)]
        source = folder / SOURCE_FILE
        credit = source.read_text(encoding="utf-8-sig").strip() if source.is_file() else ""
        credits[folder.resolve().name] = credit

    tested = {identity(example.text) for example in read["test"]}
    held_out = tested | {identity(example.text) for example in read["dev"]}
    train, dev = distinct(read["train"], held_out), distinct(read["dev"], tested)
    if not read["dev"]:
        # Texts with labels come first, so that even a small dev set has something to score.
        train.sort(key=lambda e: (not e.labels, zlib.crc32(identity(e.text).encode())))
        dev = train[::DEV_SHARE]
        del train[::DEV_SHARE]
    for name, examples in (("training", train), ("dev", dev)):
        if not any(example.labels for example in examples):
            raise AsteError(
                f"No {name} text with a triplet is left in {', '.join(map(str, folders))}. "
                "A folder holds train, dev and test files, and a text counts only in the last of "
                "these that has it."
            )
    leaks = sum(identity(example.text) in held_out for example in read["train"])
    return Splits(train, dev, leaks, credits, [example.text for example in dev + read["test"]])
