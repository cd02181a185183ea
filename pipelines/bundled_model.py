"""Build the bundled model: `fast` on the pooled V2 training splits and triplet-free sentences.

    python pipelines/bundled_model.py --out models/bundled

Run it again to resume. It ends by scoring the test splits into the model's card.
"""

import argparse
import json
import random
from pathlib import Path

import aste
from aste.formats.labels import read_labels, to_json
from aste.jobs.card import scores_table
from aste.learning.splits import SOURCE_FILE, identity
from aste.records import Example

SETS = ("14res", "14lap", "15res", "16res")
# More would cut false alarms further, at the cost of recall.
TRIPLET_FREE = {"train": 700, "dev": 150, "test": None}


def write_triplet_free(asote: list[Path], v2: list[Path], out: Path) -> Path:
    """Collect the sentences to which neither ASOTE nor V2 gives a triplet; V2 leaves them out."""
    records = {
        split: [json.loads(line) for f in asote for line in (f / f"{split}.txt").open("rb")]
        for split in ("test", "dev", "train")
    }
    taken = {identity(e.text) for f in v2 for file in f.glob("*.txt") for e in read_labels(file)}
    taken |= {
        identity(record["sentence"])
        for split in records.values()
        for record in split
        if any("opinion_term" in opinion for opinion in record.get("opinions", ()))
    }
    out.mkdir(exist_ok=True)
    for split, each in records.items():
        texts = {identity(record["sentence"]): record["sentence"] for record in each}
        free = [text for key, text in texts.items() if key not in taken]
        taken |= texts.keys()
        random.Random(0).shuffle(free)
        lines = (to_json(Example(text, ())) + "\n" for text in free[: TRIPLET_FREE[split]])
        (out / f"{split}.jsonl").write_text("".join(lines))
    credits = (path.joinpath(SOURCE_FILE).read_text() for path in asote)
    (out / SOURCE_FILE).write_text("Sentences without a triplet, from: " + "".join(credits))
    return out


def add_test_scores(model: Path, v2: list[Path], triplet_free: Path) -> None:
    extractors = {
        "int8": aste.Extractor.load(model),
        "fp32": aste.Extractor.load(model, engine="fp32"),
    }
    scores = {
        f"{folder.name}, {engine}": aste.evaluate(folder / "test_triplets.txt", extractor)
        for folder in v2
        for engine, extractor in extractors.items()
    }
    found = extractors["int8"].extract(e.text for e in read_labels(triplet_free / "test.jsonl"))
    section = (
        f"\n## Test scores\n\nIn percent, from raw text.\n\n{scores_table(scores)}\n\n"
        f"Of the {len(found):,} triplet-free sentences in ASOTE's four test splits, "
        f"{sum(map(bool, found)) / len(found):.1%} get a triplet.\n"
    )
    with (model / "README.md").open("a", encoding="utf-8") as card:
        card.write(section)
    print(section)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--data", type=Path, default=Path("data"), help="where benchmarks are kept")
    options = parser.parse_args()

    v2 = [aste.fetch(name, options.data) for name in SETS]
    asote = [aste.fetch(f"asote-{name}", options.data) for name in SETS]
    triplet_free = write_triplet_free(asote, v2, options.data / "triplet-free")
    if not options.out.exists():
        aste.train([*v2, triplet_free], options.out, preset="fast")
    add_test_scores(options.out, v2, triplet_free)


if __name__ == "__main__":
    main()
