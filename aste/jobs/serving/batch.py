"""Answering several requests with one call of the extractor."""

import logging
import traceback
from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from aste.extraction.extractor import Extractor
from aste.jobs.serving.schemas import Result, Results

Texts = Sequence[str | None]


class Answer(NamedTuple):
    """A request's JSON, its number of triplets, and how many requests shared its batch."""

    body: str
    triplets: int
    batch: int


def _together(extractor: Extractor, requests: Sequence[Texts]) -> list[Answer]:
    found, answers = iter(extractor.extract(chain.from_iterable(requests))), []
    for texts in requests:
        results = [Result(triplets=triplets) for triplets in islice(found, len(texts))]
        count = sum(len(result.triplets) for result in results)
        answers.append(Answer(Results(results=results).model_dump_json(), count, len(requests)))
    return answers


def answer(extractor: Extractor, requests: Sequence[Texts]) -> Sequence[Answer | None]:
    """An answer for each request, or `None` for one that the extractor fails on by itself."""
    try:
        return _together(extractor, requests)
    except Exception as error:
        # Not the error's message, which may quote a review.
        frames = "".join(traceback.format_tb(error.__traceback__))
        logging.getLogger(__name__).error(
            "%s in a batch of %d:\n%s", type(error).__name__, len(requests), frames
        )
    if len(requests) == 1:
        return [None]
    return [answer(extractor, [texts])[0] for texts in requests]
