"""The model card that training leaves in a model folder."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version

from aste.jobs.checkpoint import MIN_DEV_TRIPLETS
from aste.jobs.lesson import Lesson
from aste.learning.splits import Splits
from aste.metrics import Scores
from aste.settings import Settings

LIBRARIES = ("aste", "torch", "transformers", "spacy", "onnxruntime", "ray")
PAPERS = {"tt": "T-T", "ptgcn": "PT-GCN", "pruned": "Pruned table"}
VIEWS = {
    "triplet": "Triplet",
    "pair": "Pair",
    "aspect_sentiment": "Aspect-sentiment",
    "sentence": "Sentence",
    "overlap": "Overlap",
}
TASKS = {
    "triplet": ("aspect sentiment triplet", "(aspect, opinion, sentiment) triplets"),
    "pair": ("aspect-opinion pair", "(aspect, opinion) pairs, with no sentiment,"),
}


def _table(*rows: Iterable[object]) -> str:
    header, *body = ([str(cell).replace("|", r"\|") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def scores_table(scores: Mapping[str, Scores]) -> str:
    """A Markdown table with a row for each named set of scores."""
    header = "", "Precision", "Recall", *(f"{name} F1" for name in VIEWS.values())
    rows = (
        (name, *each["triplet"].values(), *(each[view]["f1"] for view in list(VIEWS)[1:]))
        for name, each in scores.items()
    )
    return _table(header, *rows)


def _distillation(lesson: Lesson) -> str:
    teachers = (f"`{t.fingerprint()}` (`{t.settings.model.encoder}`)" for t in lesson.teachers)
    files = ((name, f"{len(texts):,}") for name, texts in lesson.corpus.items())
    return (
        f"\n\nIt also learnt from these reviews, model-labelled by {', '.join(teachers)}, less any "
        f"dev or test sentence.\n\n{_table(('File', 'Reviews'), *files)}"
    )


def model_card(
    settings: Settings,
    splits: Splits,
    origin: str,
    epoch: int,
    dev_scores: Mapping[str, Scores],
    lesson: Lesson | None = None,
) -> str:
    sources = ((name, " ".join(credit.split())) for name, credit in splits.credits.items())
    without_triplet = sum(not example.labels for example in splits.train)
    task, finds = TASKS[settings.model.task]
    return f"""\
---
library_name: aste
tags: [aspect-sentiment-triplet-extraction]
---

# {PAPERS[settings.model.architecture]} model for {task} extraction

Finds {finds} in reviews. Trained from {origin}.
Load this folder with `aste.Extractor.load`, or pass it to `--model`.

## Data

{len(splits.train):,} training texts, {without_triplet:,} of them without a triplet, and \
{len(splits.dev):,} dev texts (fingerprint `{splits.fingerprint()}`).
{splits.leaks:,} training texts were dropped because a dev or test file has them too.

{_table(("Folder", "Source"), *sources)}{_distillation(lesson) if lesson else ""}

## Settings

{_table(("Setting", "Value"), *settings.flat().items())}

Built with {", ".join(f"{name} {version(name)}" for name in LIBRARIES)}.

## Dev scores

In percent, from raw text, at epoch {epoch}. \
This data chose it, unless it has under {MIN_DEV_TRIPLETS} triplets.

{scores_table(dev_scores)}
"""
