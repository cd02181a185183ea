"""Count the English that `is_foreign` loses, and the foreign reviews that it catches.

    pip install py3langid
    python benchmarks/language.py DATA

DATA holds `reviews/`, `aste-v2/` and `polish-aste/`. The lodging reviews have no language labels,
so py3langid, an unrelated detector, labels those of which it is sure. A hash of each text puts it
in the half for choosing thresholds or in the half for reporting.
"""

import argparse
import csv
import gzip
import random
import re
import string
import time
import zlib
from collections.abc import Iterable
from pathlib import Path

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from aste.text.language import is_foreign

HALVES = ("choosing", "reporting")
FOREIGN = ("zh", "ko", "ja", "de", "fr", "es", "ru")


def half_of(texts: Iterable[str], half: str) -> list[str]:
    return sorted({t for t in texts if t.strip() and HALVES[zlib.crc32(t.encode()) % 2] == half})


def column(path: Path, name: str) -> list[str]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        return [row[name] or "" for row in csv.DictReader(file)]


def sentences(folder: Path) -> list[str]:
    lines = (line for path in folder.rglob("*.txt") for line in path.read_text().splitlines())
    return [line.partition("####")[0] for line in lines]


def misspell(text: str, chance: random.Random) -> str:
    """Drop, double, replace or swap a letter in every second word, on average."""

    def slip(match: re.Match[str]) -> str:
        word = match[0]
        at, other = chance.randrange(len(word) - 1), chance.choice(string.ascii_lowercase)
        a, b = word[at], word[at + 1]
        slipped = word[:at] + chance.choice([a, a + a + b, other + b, b + a]) + word[at + 2 :]
        return chance.choice([word, slipped])

    return re.sub(r"[A-Za-z]{2,}", slip, text)


def groups(data: Path, half: str) -> dict[str, list[str]]:
    english = {
        "restaurants": half_of(column(data / "reviews/restaurants.csv", "Review"), half),
        "clothing": half_of(column(data / "reviews/clothing.csv.gz", "Review Text"), half),
        "food": half_of(column(data / "reviews/food.csv", "Text"), half),
        "V2 sentences": half_of(sentences(data / "aste-v2"), half),
    }
    chance, pool = random.Random(0), english["restaurants"] + english["V2 sentences"]
    short = [" ".join(text.split()[: chance.randint(1, 6)]) for text in pool]
    english |= {
        "first 1 to 6 words": short,
        "misspelt": [misspell(text, chance) for text in pool],
        "misspelt, upper case": [misspell(text, chance).upper() for text in pool],
        "misspelt, first 1 to 6 words": [misspell(text, chance) for text in short],
    }
    lodging: dict[str, list[str]] = {f"lodging, {code}": [] for code in ("en", *FOREIGN, "other")}
    labeller = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True, min_confidence=0.9)
    for text in half_of(column(data / "reviews/lodging.csv.gz", "comments"), half):
        code = labeller.classify(text)[0]
        name = "unsure" if code in ("und", "zxx") else code if code in ("en", *FOREIGN) else "other"
        lodging.setdefault(f"lodging, {name}", []).append(text)
    foreign = [text for code in FOREIGN for text in lodging[f"lodging, {code}"]]
    english["a V2 sentence after a foreign review"] = [
        f"{text}\n{chance.choice(english['V2 sentences'])}" for text in foreign
    ]
    return english | lodging | {"Polish sentences": half_of(sentences(data / "polish-aste"), half)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=HALVES, default="reporting")
    options = parser.parse_args()

    print("| Texts | Count | Called foreign | µs each |\n| --- | --- | --- | --- |")
    for name, texts in groups(options.data, options.half).items():
        started = time.process_time()
        foreign = sum(is_foreign(text, ["en"]) for text in texts)
        each = (time.process_time() - started) / len(texts) * 1e6
        share = foreign / len(texts)
        print(f"| {name} | {len(texts):,} | {foreign:,} ({share:.2%}) | {each:.0f} |")


if __name__ == "__main__":
    main()
