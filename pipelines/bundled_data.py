"""The labelled folders that the bundled model and its teachers learn from."""

import random
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from more_itertools import sliding_window
from v2_spans import Narrower

import aste
from aste.formats.labels import read_labels, to_json
from aste.learning.splits import SOURCE_FILE, distinct, identity, pool, split_files
from aste.records import Example
from aste.settings import preset_settings
from aste.text.segment import segment

SETS = ("14res", "14lap", "15res", "16res")
SEEN, UNSEEN = ("electronics", "fashion", "beauty", "home"), ("book", "grocery")
# More would cut false alarms further, at the cost of recall.
TRIPLET_FREE = {"train": 1200, "dev": 200, "test": None}
# Few enough that V2 decides the last epochs, and the choice among them.
DMASTE_SAMPLE = {"train": 600, "dev": 80}
# A sentence of `COPY_WORDS` or more is a near copy if scored sentences hold half of its phrases.
PHRASE_WORDS, COPY_WORDS = 5, 8


class Folders(NamedTuple):
    """`dmaste` and `dmaste_sample` differ only in their number of training reviews."""

    v2: list[Path]
    triplet_free: Path
    dmaste: Path
    dmaste_sample: Path
    near_copies: Path


def _read(folders: Iterable[Path], *splits: str) -> list[Example]:
    files = (file for f in folders for split in splits for file in split_files(f)[split])
    return [example for file in files for example in read_labels(file)]


def _shuffled(examples: Sequence[Example]) -> list[Example]:
    return random.Random(0).sample(examples, len(examples))


def _write(out: Path, splits: Mapping[str, Sequence[Example]], what: str, *sources: Path) -> Path:
    out.mkdir(exist_ok=True)
    for split, examples in splits.items():
        (out / f"{split}.jsonl").write_text("".join(to_json(each) + "\n" for each in examples))
    credits = ((path / SOURCE_FILE).read_text(encoding="utf-8") for path in sources)
    (out / SOURCE_FILE).write_text(f"{what}. {''.join(credits)}", encoding="utf-8")
    return out


def _triplet_free(asote: list[Path], v2: list[Path]) -> dict[str, list[Example]]:
    """The sentences to which neither ASOTE nor V2 gives a triplet; V2 leaves them out."""
    taken = {identity(e.text) for e in _read(v2 + asote, "train", "dev", "test") if e.labels}
    splits = {}
    for split in ("test", "dev", "train"):
        free = distinct(_read(asote, split), taken)
        taken |= {identity(example.text) for example in free}
        splits[split] = _shuffled(free)[: TRIPLET_FREE[split]]
    # Every other test sentence of ASOTE is held out too.
    return splits | {"test-other": [each for each in _read(asote, "test") if each.labels]}


def _sentences(texts: Iterable[str]) -> Iterator[tuple[str, set[tuple[str, ...]]]]:
    """Each sentence with its phrases."""
    for text in texts:
        for window in segment(text, preset_settings("fast").model.max_sentence_words):
            words = re.findall(r"[^\W_]+", " ".join(window.words).lower())
            yield text[slice(*window.span(0, -1))], set(sliding_window(words, PHRASE_WORDS))


def near_copies(texts: Iterable[str], scored: Sequence[str]) -> list[Example]:
    """SemEval's releases repeat some sentences with the spelling corrected, or cut differently."""
    known = {phrase for _, phrases in _sentences(scored) for phrase in phrases}
    copies = (
        Example(sentence, ())
        for sentence, phrases in _sentences(texts)
        if len(phrases) > COPY_WORDS - PHRASE_WORDS and 2 * len(phrases & known) >= len(phrases)
    )
    return distinct(copies, set(map(identity, scored)))  # As a test text, one would leave dev.


def write_folders(data: Path, corpus: Iterable[str]) -> Folders:
    """Fetch the benchmarks into `data`, and write the derived folders beside them."""
    v2 = [aste.fetch(name, data) for name in SETS]
    asote = [aste.fetch(f"asote-{name}", data) for name in SETS]
    seen, unseen = ([aste.fetch(f"dmaste-{n}", data) for n in names] for names in (SEEN, UNSEEN))
    free = _write(data / "triplet-free", _triplet_free(asote, v2), "No triplet", *asote)

    narrow = Narrower(pool(v2).train)
    train, dev = (_shuffled(list(map(narrow, _read(seen, split)))) for split in ("train", "dev"))
    splits = {
        "train": train,
        "dev": dev[: DMASTE_SAMPLE["dev"]],
        "test": _read(seen, "test") + _read(unseen, "dev", "test"),
    }
    what = "Reviews whose opinions were narrowed by rule to V2's convention"
    sample = splits | {"train": train[: DMASTE_SAMPLE["train"]]}
    dmaste = _write(data / "dmaste-narrowed", splits, what, *seen)

    pooled = pool([*v2, free, dmaste])
    copies = near_copies([*corpus, *(each.text for each in pooled.train)], pooled.held_out)
    return Folders(
        v2,
        free,
        dmaste,
        _write(data / "dmaste-sample", sample, what, *seen),
        _write(data / "near-copies", {"test": copies}, "Near copies of scored sentences, held out"),
    )
