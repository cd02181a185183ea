"""Time `aste mine` on a tenth of the reviews, on all, on 1% more, and with nothing new.

    python -m benchmarks.mine restaurants.csv clothing.csv.gz lodging.csv.gz food.csv

Each review joins two short sentences of the given files into one. So no two are alike, and the
extractor cannot save time on a sentence that it has seen.
"""

import argparse
import csv
import os
import random
import re
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from more_itertools import unique_everseen

from aste import Extractor
from benchmarks.command import measure
from benchmarks.inputs import review_texts

SHORT_SENTENCE = re.compile(r"(?:^|(?<=[.!] ))((?:[A-Za-z']+,? ){2,6}[A-Za-z']+)[.!]")


def short_reviews(files: Sequence[Path]) -> Iterator[str]:
    texts = review_texts(files)
    halves = sorted({half.lower() for text in texts for half in SHORT_SENTENCE.findall(text)})
    chance = random.Random(0)
    pairs = iter(lambda: chance.sample(halves, 2), None)
    return unique_everseen(f"{first.capitalize()}, {second}." for first, second in pairs)


def write(reviews: Sequence[str]) -> None:
    with open("reviews.csv", "w", newline="", encoding="utf-8") as file:
        rows = ((number, f"product {number % 500}", text) for number, text in enumerate(reviews))
        csv.writer(file).writerows([("id", "product", "text"), *rows])


def report(run: str, reviews: int, seconds: float, memory: str) -> None:
    print(
        f"| {run} | {reviews:,} | {seconds:.1f} | {reviews / seconds:.0f} | {memory} |", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--reviews", type=int, default=1_000_000)
    options = parser.parse_args()
    count, tenth, more = options.reviews, options.reviews // 10, options.reviews // 100
    reviews = list(islice(short_reviews(options.files), count + more))
    print(f"A review has {sum(len(text.split()) for text in reviews) / len(reviews):.1f} words.")

    print("| Run | Reviews mined | Seconds | Reviews/s | RSS, GB | PSS, GB |")
    extractor = Extractor.load()
    extractor.extract(["Warm up."])
    started = time.perf_counter()
    extractor.extract(reviews[:tenth])
    report("Bare `Extractor`", tenth, time.perf_counter() - started, " | ")

    command = [sys.executable, "-m", "aste", "mine", "reviews.csv", "--id-column", "id"]
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        for run, out, held, mined in [
            ("A tenth", "tenth", tenth, tenth),
            ("All", "all", count, count),
            ("1% appended", "all", count + more, more),
            ("Nothing new", "all", count + more, 0),
        ]:
            write(reviews[:held])
            seconds, peaks = measure([*command, "--keep", "product", "--out", out])
            report(run, mined, seconds, f"{peaks['rss']:.2f} | {peaks['pss']:.2f}")


if __name__ == "__main__":
    main()
