"""Writing input for `mine`, and checking its output."""

import csv
import json
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq

from aste.formats.storage import Place


def write_csv(path, reviews):
    """`reviews` gives the text of each id."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *reviews.items()])


def rows(folder):
    place = Place.of(folder)
    return pq.read_table(place.path, filesystem=place.fs).to_pylist()


def contents(out):
    """Every file of an output, with its bytes."""
    place = Place.of(out)
    return {path: place.fs.cat_file(path) for path in place.fs.find(place.path)}


def assert_holds(out, reviews, extractor):
    """The output has each review once, with the extractor's triplets, and a summary that fits."""
    stored, triplets = rows(f"{out}/reviews"), rows(f"{out}/triplets")
    assert sorted(row["review_id"] for row in stored) == sorted(reviews)
    assert Counter(
        (t["review_id"], t["aspect_start"], t["confidence"]) for t in triplets
    ) == Counter(
        (review_id, triplet.aspect_start, triplet.confidence)
        for review_id, found in zip(reviews, extractor.extract(reviews.values()), strict=True)
        for triplet in found
    )
    summary = json.loads((Place.of(out) / "summary.json").read())
    assert (summary["reviews"], summary["triplets"]) == (len(stored), len(triplets))
    assert Counter(summary["statuses"]) == Counter(row["status"] for row in stored)
    assert not [path for path in contents(out) if "/.unfinished/" in path]


def assert_is_readable(out):
    """What holds at every moment: each Parquet file is whole, and no review stands twice."""
    place, ids = Place.of(out), Counter()
    for path in place.fs.find(place.path):
        if path.endswith(".parquet"):
            with place.fs.open(path) as file:
                table = pq.read_table(file)
            if "/reviews/" in path:
                ids.update(table["review_id"].to_pylist())
    assert max(ids.values(), default=1) == 1
