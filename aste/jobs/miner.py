"""The Ray Data actor that turns shards of reviews into parts of the output."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from aste.extraction.extractor import EngineName, Extractor
from aste.formats.output import REVIEW_FIELDS, REVIEWS, TRIPLET_FIELDS, TRIPLETS, write_whole
from aste.text.segment import import_spacy_alone


class Miner:
    """A part is named after its shard, so a retried shard replaces its rows and adds none."""

    def __init__(self, model: Path, engine: EngineName, parts: Path, kept: list[str]) -> None:
        self.extractor = Extractor.load(model, engine=engine, threads=1)
        import_spacy_alone()
        self.parts, self.kept = parts, kept

    def __call__(self, batch: dict[str, np.ndarray]) -> dict[str, list[int]]:
        return {"reviews": [self._mine(Path(shard)) for shard in batch["item"]]}

    def _mine(self, path: Path) -> int:
        shard = pq.ParquetFile(path).read()
        ids, texts = shard["review_id"].to_pylist(), shard["text"].to_pylist()
        rows, records = [], []
        for row, found in enumerate(self.extractor.find(texts)):
            for (start, end), triplet in found:
                rows.append(row)
                place = {"sentence": texts[row][start:end], "sentence_start": start}
                records.append({"review_id": ids[row], **place, **asdict(triplet)})

        reviews = shard.select(list(REVIEW_FIELDS))
        triplets = pa.Table.from_pylist(records, pa.schema(TRIPLET_FIELDS))
        for index, name in enumerate(self.kept):
            column = pc.list_element(shard["kept"], index)
            reviews = reviews.append_column(name, column)
            triplets = triplets.append_column(name, column.take(pa.array(rows, pa.int64())))
        write_whole(triplets, self.parts / TRIPLETS / path.name)
        write_whole(reviews, self.parts / REVIEWS / path.name)  # Last: it marks the shard as done.
        return len(texts)
