"""The Ray Data actor that turns shards of reviews into rows of the output."""

from collections.abc import Mapping
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import ray

from aste.extraction.extractor import Extractor
from aste.formats import output
from aste.formats.output import REVIEWS, TEXT_COLUMN, TRIPLET_FIELDS, TRIPLETS
from aste.jobs.mining.recipe import Recipe
from aste.records import Triplet
from aste.text.language import is_foreign
from aste.text.segment import import_spacy_alone

_values = attrgetter(*(field.name for field in fields(Triplet)))
Files = Mapping[str, "ray.ObjectRef[bytes]"]


def mine_shard(shard: pa.Table, extractor: Extractor, recipe: Recipe) -> dict[str, pa.Table]:
    """A shard's rows of both tables."""
    ids, statuses = shard["review_id"].to_pylist(), shard["status"].to_pylist()
    cells = []
    for row, texts in enumerate(shard["texts"].to_pylist()):
        if statuses[row] != "ok":
            continue
        if recipe.languages and is_foreign("\n".join(texts), recipe.languages):
            statuses[row] = "other_language"
        else:
            cells += [(row, column, text) for column, text in enumerate(texts)]

    rows, columns, records = [], [], []
    results = extractor.find(text for _, _, text in cells)
    for (row, column, text), found in zip(cells, results, strict=True):
        for (start, end), triplet in found:
            rows.append(row)
            columns.append(column)
            records.append((ids[row], text[start:end], start, *_values(triplet)))

    reviews = pa.table([ids, statuses], schema=pa.schema(output.REVIEW_FIELDS))
    triplets = pa.Table.from_struct_array(pa.array(records, pa.struct(TRIPLET_FIELDS)))
    if len(recipe.text_columns) > 1:
        names = [recipe.text_columns[column] for column in columns]
        triplets = triplets.append_column(TEXT_COLUMN, pa.array(names, pa.string()))
    for index, name in enumerate(recipe.kept):
        values = pc.list_element(shard["kept"], index)
        reviews = reviews.append_column(name, values)
        triplets = triplets.append_column(name, values.take(pa.array(rows, pa.int64())))
    return {REVIEWS: reviews, TRIPLETS: triplets}


class Miner:
    """Takes the model and the shards from Ray's object store, and touches no shared storage."""

    def __init__(self, model: Files, shards: Files, recipe: Recipe) -> None:
        assert recipe.engine
        with TemporaryDirectory() as folder:
            for name, content in model.items():
                Path(folder, name).write_bytes(ray.get(content))
            self.extractor = Extractor.load(
                folder, engine=recipe.engine, threads=1, min_confidence=recipe.min_confidence
            )
        import_spacy_alone()
        self.shards, self.recipe = shards, recipe

    def __call__(self, batch: Any) -> pa.Table:
        return pa.Table.from_pylist([self._mine(name) for name in batch["item"]])

    def _mine(self, name: str) -> dict[str, str | bytes]:
        shard = output.from_parquet(ray.get(self.shards[name]))
        tables = mine_shard(shard, self.extractor, self.recipe)
        return {"shard": name} | {table: output.to_parquet(rows) for table, rows in tables.items()}
