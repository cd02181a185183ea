"""Time a warm `Extractor` in a process of its own, so that the peak memory is its own too."""

import resource
import statistics
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import NamedTuple

from aste import Extractor
from aste.text.segment import import_spacy_alone
from benchmarks.timing import seconds

SHORT_REVIEW = "Great soup, slow service."


class Timed(NamedTuple):
    """Seconds for all texts in one call, and the median for one text alone and a short one."""

    together: float
    alone: float
    short: float
    gigabytes: float


def _time(model: str, texts: Sequence[str], singles: int) -> Timed:
    import_spacy_alone()
    extractor = Extractor.load(model)
    extractor.extract(["Warm up."])

    def median(each: Sequence[str]) -> float:
        return statistics.median(seconds(partial(extractor.extract, [text])) for text in each)

    together = seconds(partial(extractor.extract, texts))
    alone, short = median(texts[:singles]), median([SHORT_REVIEW] * singles)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return Timed(together, alone, short, peak / 1e9)


def time_extractor(model: str, texts: Sequence[str], singles: int) -> Timed:
    # A spawned process would inherit this one's record of its peak.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_time, model, texts, singles).result()
