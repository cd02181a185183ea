"""`Extractor.extract` from raw text to triplets, beside bare BERT-base on the same sentences."""

from collections.abc import Mapping, Sequence

from benchmarks.bert import bert_rate, sentences_of
from benchmarks.timing import print_header, print_row
from benchmarks.warm import time_extractor


def compare(corpora: Mapping[str, Sequence[str]], models: Mapping[str, str], singles: int) -> None:
    """Print a row for each named corpus and model. `singles` texts are also timed one by one."""
    print_header(
        "Texts", "Model", "Sentences", "BERT-base, sentences/s", "aste, sentences/s", "Ratio",
        "One text, ms", "One short review, ms", "RSS, GB",
    )  # fmt: skip
    for corpus, texts in corpora.items():
        sentences = sentences_of(texts)
        count, bert = len(sentences), bert_rate(sentences)
        for name, model in models.items():
            timed = time_extractor(model, texts, singles)
            rate = count / timed.together
            rates = f"{bert:,.0f}", f"{rate:,.1f}", f"{rate / bert:.2f}x"
            waits = f"{1000 * timed.alone:.1f}", f"{1000 * timed.short:.1f}"
            print_row(corpus, name, f"{count:,}", *rates, *waits, f"{timed.gigabytes:.2f}")
