"""Teachers label a corpus on Ray Data. Each block's tables are a file, so a new run goes on."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import ray.data
from more_itertools import constrained_batches

from aste.extraction.extractor import EngineName, Extractor
from aste.extraction.teachers import soft_labels
from aste.formats.folder import ModelFolder
from aste.formats.output import to_parquet
from aste.formats.storage import Place
from aste.jobs.cluster import cpus, usable_gpus
from aste.jobs.lesson import Lesson
from aste.jobs.prepare import prepare, table_rows
from aste.jobs.progress import progress_bar
from aste.learning.imitation import corpus_sentences, soft_table
from aste.learning.splits import Splits
from aste.learning.tables import held_out_identities
from aste.learning.variations import reworded
from aste.text.pieces import PieceSplitter

BLOCK_CHARACTERS = 100_000


class Labeller:
    def __init__(
        self, teachers: list[Path], engine: EngineName, student: ModelFolder, held_out: list[str]
    ) -> None:
        self.teachers = [Extractor.load(path, engine=engine, threads=1) for path in teachers]
        self.student, self.splitter = student.settings.model, PieceSplitter(student.tokenizer())
        self.settings = [teacher.settings for teacher in self.teachers]
        self.max_words = min(each.max_sentence_words for each in [self.student, *self.settings])
        self.held_out = held_out_identities(held_out, self.max_words)

    def __call__(self, batch: pa.Table) -> pa.Table:
        return pa.Table.from_pylist([self._label(**block) for block in batch.to_pylist()])

    def _label(self, number: int, texts: list[str]) -> dict[str, Any]:
        labels = soft_labels(self.teachers, corpus_sentences(texts, self.max_words, self.held_out))
        tables = [
            soft_table(words, shares, self.splitter, self.student, self.settings)
            for words, shares in labels.items()
        ]
        return {"number": number, "tables": to_parquet(table_rows([(number, tables)]))}


def label_corpus(lesson: Lesson, splits: Splits, start: ModelFolder, job: Path) -> Path:
    """Like `prepare`, with the corpus too. The teachers label the variations, as if corpus."""
    training = start.settings.training
    gold_alone = replace(start, settings=start.settings.override({"variations": 0}))
    tables = prepare(splits, gold_alone, job)
    count = round(training.variations * len(splits.train))
    texts = dict.fromkeys([*lesson.texts, *reworded(splits.train, count, training.seed)])
    batches = constrained_batches(texts, BLOCK_CHARACTERS, strict=False)
    blocks = dict(enumerate(batches, len(splits.train)))

    def file(number: int) -> Place:
        return Place.of(tables / f"labelled-{number}.parquet")

    if not (left := [number for number in blocks if not file(number).is_file()]):
        return tables
    teachers = [  # Every node sees the job's folder.
        shutil.copytree(each.path, job / f"teacher-{number}", dirs_exist_ok=True)
        for number, each in enumerate(lesson.teachers)
    ]
    gpus = usable_gpus()
    items = [{"number": number, "texts": list(blocks[number])} for number in left]
    results = ray.data.from_items(items, override_num_blocks=len(left)).map_batches(
        Labeller,
        fn_constructor_args=(teachers, "cuda" if gpus else "int8", start, splits.held_out),
        compute=ray.data.ActorPoolStrategy(size=min(gpus or cpus(), len(left))),
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=int(not gpus),
        num_gpus=int(gpus > 0),
    )
    done = len(texts) - sum(len(blocks[number]) for number in left)
    batch: pa.Table
    with progress_bar("Labelling", "reviews", done, len(texts)) as progress:
        for batch in results.iter_batches(batch_size=None, batch_format="pyarrow"):
            for block in batch.to_pylist():
                file(block["number"]).write(block["tables"])
                progress.update(len(blocks[block["number"]]))
    return tables
