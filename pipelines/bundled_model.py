"""Build the bundled model: a teacher labels raw reviews for a `fast` student.

    python pipelines/bundled_model.py --corpus reviews/ --out models

Run it again to resume. It ends by scoring the test splits into the model's card. A model that is
already in OUT/teacher is taken as the teacher.
"""

import argparse
from pathlib import Path

from bundled_data import UNSEEN, Folders, write_folders

import aste
from aste.formats.sources import find_sources
from aste.formats.storage import Place
from aste.jobs.card import scores_table
from aste.jobs.lesson import corpus_texts

SOURCES = Path(__file__).with_name("corpus_sources.md")
# `fast` on RoBERTa-base, which two CPU cores can train.
TEACHER = {
    "encoder": "FacebookAI/roberta-base",
    "encoder_learning_rate": 5e-5,
    "table_learning_rate": 5e-4,
    "variations": 0,
    "compact": False,
}
STUDENT = {"epochs": 2, "batch_size": 32, "warmup": 0.05, "variations": 4}


def add_test_scores(model: Path, folders: Folders, data: Path) -> None:
    int8 = aste.Extractor.load(model)
    scores = {
        f"{folder.name}, {engine}": aste.evaluate(folder / "test_triplets.txt", extractor)
        for engine, extractor in (
            ("int8", int8),
            ("fp32", aste.Extractor.load(model, engine="fp32")),
        )
        for folder in folders.v2
    }
    for name in UNSEEN:
        file = data / f"dmaste-{name}/test.txt"
        scores[f"DMASTE {name}, explicit, int8"] = aste.evaluate(file, int8, explicit=True)
    alarms = (
        "{count} of the {texts} in {name} ({rate}%)".format(
            name=name, **aste.evaluate(data / f"asote-{name}/test.txt", int8)["false_alarms"]
        )
        for name in ("14res", "14lap")
    )
    section = (
        "\n## Test scores\n\nIn percent, from raw text. The model saw far more data than the "
        f"papers' did, which each train on one set.\n\n{scores_table(scores)}\n\n"
        f"Of ASOTE's test sentences with no triplet, {' and '.join(alarms)} get an explicit one.\n"
    )
    card = model / "README.md"
    before, *_ = card.read_text(encoding="utf-8").split("\n## Test scores")
    card.write_text(f"{before}{section}\n{SOURCES.read_text(encoding='utf-8')}", encoding="utf-8")
    print(section)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", nargs="+", required=True, help="unlabelled reviews")
    parser.add_argument("--out", type=Path, required=True, help="the model goes to OUT/bundled")
    parser.add_argument("--data", type=Path, default=Path("data"), help="where benchmarks are kept")
    options = parser.parse_args()

    sources = find_sources(options.corpus, without=Place.of(options.out))
    texts = (text for source in sources for text in corpus_texts(source, None, "utf-8-sig"))
    folders, model = write_folders(options.data, texts), options.out / "bundled"
    data = [*folders.v2, folders.triplet_free, folders.dmaste_sample, folders.near_copies]
    teacher = options.out / "teacher"
    if not teacher.exists():
        aste.train(data, teacher, settings=TEACHER, name="teacher")
    if not model.exists():
        corpus = [*options.corpus, folders.dmaste / "train.jsonl"]
        aste.distill(teacher, corpus, data, model, settings=STUDENT)
    add_test_scores(model, folders, options.data)


if __name__ == "__main__":
    main()
