from contextlib import nullcontext

import pytest

from aste.formats.output import from_parquet, to_parquet
from aste.jobs.mining import pool
from aste.jobs.mining.miner import mine_shard


@pytest.fixture
def mined_texts(extractor, monkeypatch):
    """Mine in this process, which makes hundreds of runs affordable. Lists the texts mined."""
    texts = []

    def results(shards, model, recipe, workers):
        for shard in shards:
            rows = from_parquet(shard.file.read_bytes())
            texts.extend(text for each in rows["texts"].to_pylist() for text in each)
            tables = mine_shard(rows, extractor, recipe)
            yield {"shard": shard.file.name} | {n: to_parquet(t) for n, t in tables.items()}

    monkeypatch.setattr(pool, "_results", results)
    monkeypatch.setattr(pool, "cluster", lambda meanwhile: nullcontext())
    monkeypatch.setattr(pool, "usable_gpus", lambda: 0)
    monkeypatch.setattr("aste.jobs.mine.record", lambda *arguments: None)
    monkeypatch.setattr("aste.jobs.mine.refresh_report", lambda *arguments: None)
    monkeypatch.setattr("aste.jobs.mine.Extractor.load", lambda path: extractor)
    return texts


@pytest.fixture
def small_shards(monkeypatch):
    """About three reviews a shard, and two shards a part."""
    for name, value in {"SMALLEST": 60, "SPREAD": 100, "LARGEST": 300}.items():
        monkeypatch.setattr(f"aste.jobs.mining.shards.{name}", value)
    monkeypatch.setattr("aste.jobs.mining.publish.PART_SHARDS", 2)
