"""Time `aste report` on synthetic output, with groups and dates.

    python -m benchmarks.report

Aspects, opinions, products and words follow Zipf's law, so each has a few common values and a long
tail. A fifth of the triplets have no aspect, and complaints about one aspect rise towards the end.
"""

import argparse
import json
import string
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aste.formats import output
from aste.formats.output import REVIEWS, SUMMARY, TRIPLET_FIELDS, TRIPLETS
from aste.formats.storage import Place
from aste.jobs.mining.ledger import part_name
from aste.records import SENTIMENTS
from benchmarks.command import measure

PART_TRIPLETS, PART_REVIEWS = 100_000, 25_000
WORDS, ASPECTS, OPINIONS, PRODUCTS, DAYS = 30_000, 1_000_000, 500_000, 20_000, 1095
chance = np.random.default_rng(0)


def zipf(values: int, count: int, exponent: float = 1.1) -> np.ndarray:
    weights = np.arange(1, values + 1) ** -exponent
    return chance.choice(values, count, p=weights / weights.sum())


def joined(*columns: Any) -> pa.Array:
    return pc.binary_join_element_wise(*columns, "", null_handling="skip")


class Language:
    def __init__(self) -> None:
        letters = list(string.ascii_lowercase)
        lengths = chance.integers(3, 9, WORDS)
        self.words = pa.array(["".join(chance.choice(letters, length)) for length in lengths])
        self.aspects, self.opinions = self.phrases(ASPECTS), self.phrases(OPINIONS)

    def phrases(self, count: int) -> pa.Array:
        """The first are single words, and the rest pairs."""
        pairs = joined(self.some(count), " ", self.words.take(chance.integers(WORDS, size=count)))
        return pa.concat_arrays([self.words[:2000], pairs[2000:]])

    def some(self, count: int, words: int = 1) -> pa.Array:
        columns = (self.words.take(zipf(WORDS, count)) for _ in range(words))
        return pc.binary_join_element_wise(*columns, " ")


def make_part(language: Language, part: int) -> dict[str, pa.Table]:
    count, seconds = PART_TRIPLETS, chance.integers(DAYS * 86_400, size=PART_REVIEWS)
    numbers = pa.array(part * PART_REVIEWS + np.arange(PART_REVIEWS)).cast(pa.string())
    reviews = {
        "review_id": joined("reviews.csv:", numbers),
        "status": ["ok"] * PART_REVIEWS,
        "product": joined("Product ", pa.array(zipf(PRODUCTS, PART_REVIEWS, 0.9)).cast("string")),
        "date": pa.array(np.datetime64("2022-01-01T00:00:00") + seconds).cast(pa.string()),
    }
    review, ranks = np.sort(chance.integers(PART_REVIEWS, size=count)), zipf(ASPECTS, count)
    aspect = language.aspects.take(pa.array(ranks, mask=chance.random(count) < 0.2))
    aspect = pc.if_else(chance.random(count) < 0.2, pc.utf8_capitalize(aspect), aspect)
    aspect = pc.binary_join_element_wise(aspect, chance.choice(["", "s"], count, p=[0.9, 0.1]), "")
    opinion = language.opinions.take(zipf(OPINIONS, count))
    sentiment = chance.choice(SENTIMENTS, count, p=[0.7, 0.05, 0.25])
    is_late = seconds[review] > 0.9 * DAYS * 86_400
    sentiment[(ranks == 6) & is_late & (chance.random(count) < 0.2)] = "negative"

    opening = joined(language.some(count, 4), " ")
    middle = joined(opening, aspect, " ", language.some(count, 2), " ")
    aspect_end = pc.add(pc.utf8_length(opening), pc.utf8_length(aspect))
    values = [
        reviews["review_id"].take(review),
        joined(middle, opinion, " ", language.some(count, 5), "."),
        np.zeros(count, np.int32),
        aspect,
        opinion,
        sentiment,
        chance.uniform(0.5, 1, count).round(4),
        pc.subtract(aspect_end, pc.utf8_length(aspect)),
        aspect_end,
        pc.utf8_length(middle),
        pc.add(pc.utf8_length(middle), pc.utf8_length(opinion)),
    ]
    triplets = pa.table(values, schema=pa.schema(TRIPLET_FIELDS))
    for name in ("product", "date"):
        triplets = triplets.append_column(name, reviews[name].take(review))
    return {REVIEWS: pa.table(reviews), TRIPLETS: triplets}


def write_output(out: Place, parts: int) -> None:
    language, spellings = Language(), set()
    for part in range(parts):
        tables = make_part(language, part)
        spellings.update(tables[TRIPLETS]["aspect"].unique().drop_null().to_pylist())
        for table, rows in tables.items():
            (out / part_name(table, part)).write(output.to_parquet(rows))
    reviews, triplets = parts * PART_REVIEWS, parts * PART_TRIPLETS
    summary = {
        "format_version": output.FORMAT_VERSION,
        "model": {"fingerprint": "synthetic"},
        "statuses": {"ok": reviews},
        REVIEWS: reviews,
        TRIPLETS: triplets,
    }
    (out / SUMMARY).write(json.dumps(summary).encode())
    print(f"{triplets:,} triplets, {reviews:,} reviews, {len(spellings):,} spellings of aspects.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triplets", type=int, default=5_000_000)
    parser.add_argument("--out", help="Keep the output and its report in this folder.")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        out, started = options.out or folder, time.perf_counter()
        write_output(Place.of(out), max(1, options.triplets // PART_TRIPLETS))
        print(f"Generated in {time.perf_counter() - started:.0f} s.", flush=True)
        columns = ["--group-by", "product", "--date-column", "date"]
        seconds, peaks = measure([sys.executable, "-m", "aste", "report", out, *columns], 0.1)
        megabytes = Path(out, "report.html").stat().st_size / 1e6
    print(f"aste report: {seconds:.1f} s, peak RSS {peaks['rss']:.2f} GB, file {megabytes:.2f} MB")


if __name__ == "__main__":
    main()
