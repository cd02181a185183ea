"""Turning a run's mined shards into changes of the output, and committing them."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from more_itertools import chunked

from aste.formats import output
from aste.formats.output import FAILURES, REVIEWS, STATUSES, SUMMARY, TABLES, TRIPLETS
from aste.jobs.mining.intake import Intake
from aste.jobs.mining.ledger import FILES, ROWS, Ledger, files_record, part_name, stored_parts
from aste.jobs.mining.plan import Plan
from aste.jobs.mining.recipe import Recipe
from aste.jobs.mining.shards import Shard
from aste.jobs.mining.store import Store
from aste.jobs.workspace import fingerprint

# Few files for readers, yet each is rewritten in a moment when one of its reviews changes.
PART_SHARDS = 50


def _count(table: str, rows: pa.Table) -> Counter[str]:
    """Reviews by status, or the number of triplets."""
    return Counter(rows["status"].to_pylist() if table == REVIEWS else {TRIPLETS: len(rows)})


def _statuses(counts: Counter[str]) -> dict[str, int]:
    return {status: counts[status] for status in STATUSES}


def _drop_stale(plan: Plan, store: Store) -> Counter[str]:
    dropped: Counter[str] = Counter()
    for part, ids in plan.stale():
        for table in TABLES:
            rows = output.from_parquet((store.out / part_name(table, part)).read())
            is_stale = pc.is_in(rows["review_id"], ids)
            dropped += _count(table, rows.filter(is_stale))
            store.stage(part_name(table, part), output.to_parquet(rows.filter(pc.invert(is_stale))))
    return dropped


def _add_parts(parts: dict[int, list[Shard]], recipe: Recipe, store: Store) -> Counter[str]:
    added: Counter[str] = Counter()
    for part, shards in parts.items():
        for table in TABLES:
            rows = pa.concat_tables(store.load_mined(recipe, s.file.name, table) for s in shards)
            added += _count(table, rows)
            store.stage(part_name(table, part), output.to_parquet(rows))
    return added


def publish(
    store: Store,
    ledger: Ledger,
    intake: Intake,
    plan: Plan,
    recipe: Recipe,
    shards: Sequence[Shard],
    mined: int,
    started: float,
) -> dict[str, Any]:
    """Old rows leave before their successors come, and `summary.json` is absent in between."""
    stored = [(table, part) for table in TABLES for part in stored_parts(store.out, table)]
    first = 1 + max((part for _, part in stored), default=-1)
    parts = dict(enumerate(chunked(shards, PART_SHARDS), first))
    dropped, added = _drop_stale(plan, store), _add_parts(parts, recipe, store)

    rows = store.scratch / "next-ledger"
    plan.write_ledger({part: each[0].position for part, each in parts.items()}, rows)
    store.stage(ROWS, rows)
    store.stage(FILES, files_record(intake.files, [*ledger.parts, *parts]))
    if ledger.summary and not plan.changes_rows:
        store.commit(remove=[])
        return ledger.summary

    before = ledger.summary or {"statuses": {}, TRIPLETS: 0}
    totals = Counter(before["statuses"], triplets=before[TRIPLETS]) + added - dropped
    seconds = time.perf_counter() - started
    summary = {
        "format_version": output.FORMAT_VERSION,
        "job": fingerprint(recipe.summarised(), [intake.files[n].stamp for n in intake.given]),
        **recipe.summarised(),
        "reviews": sum(_statuses(totals).values()),
        "statuses": _statuses(totals),
        "triplets": totals[TRIPLETS],
        "seconds": round(seconds, 1),
        "reviews_per_second": round(mined / seconds, 1),
        "last_run": {
            **plan.counts,
            "statuses": _statuses(added),
            "triplets": added[TRIPLETS],
            "mostly_failed": sum(added[status] for status in FAILURES) > added["ok"],
        },
    }
    store.stage(SUMMARY, (json.dumps(summary, indent=2) + "\n").encode())
    replaced = [] if ledger.summary else [part_name(*each) for each in stored]
    store.commit(remove=[SUMMARY, *replaced])
    return summary
