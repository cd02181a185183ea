"""Mined output written by hand, so that no test depends on what a model predicts."""

import csv
import gzip
import json
import re
from base64 import b64decode
from collections import Counter
from typing import NamedTuple

import pyarrow as pa

from aste.formats.output import REVIEW_FIELDS, TRIPLET_FIELDS, to_parquet
from aste.formats.storage import Place
from aste.jobs.mining.ledger import part_name


class Review(NamedTuple):
    """`said` holds `(aspect, opinion, sentiment)`, and perhaps a sentence that has both."""

    said: list
    product: str | None = "Phone"
    date: str | None = None
    status: str = "ok"


def triplet(aspect, opinion, sentiment, sentence=None):
    sentence = sentence or f"I found {aspect or 'it'} rather {opinion}."
    row = {"sentence": sentence, "sentence_start": 7, "sentiment": sentiment, "confidence": 0.9}
    for role, words in {"aspect": aspect, "opinion": opinion}.items():
        if words:
            start = 7 + sentence.rindex(words)
            row |= {role: words, f"{role}_start": start, f"{role}_end": start + len(words)}
    return row


def write_output(out, reviews, kept=("product", "date")):
    """In two parts. `kept` names the columns of the products and the dates."""
    place, tables = Place.of(out), {"reviews": [], "triplets": []}
    for number, review in enumerate(reviews, 1):
        shared = {"review_id": str(number), kept[0]: review.product, kept[1]: review.date}
        tables["reviews"].append(shared | {"status": review.status})
        tables["triplets"] += [shared | triplet(*each) for each in review.said]
    for table, fields in {"reviews": REVIEW_FIELDS, "triplets": TRIPLET_FIELDS}.items():
        schema, rows = pa.schema(fields | dict.fromkeys(kept, pa.string())), tables[table]
        for part, half in enumerate([rows[: len(rows) // 2], rows[len(rows) // 2 :]]):
            (place / part_name(table, part)).write(to_parquet(pa.Table.from_pylist(half, schema)))
    summary = {
        "format_version": 2,
        "model": {"fingerprint": "by hand"},
        "statuses": Counter(review.status for review in reviews),
        **{table: len(rows) for table, rows in tables.items()},
    }
    (place / "summary.json").write(json.dumps(summary).encode())


def content(out):
    """The data inside a report."""
    page = (Place.of(out) / "report.html").read().decode()
    return json.loads(gzip.decompress(b64decode(re.search('"text/plain">(.*?)<', page)[1])))


def overall(out):
    return {cell["name"]: cell for cell in content(out)["cells"] if cell["scope"] == 0}


def read_csv(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
