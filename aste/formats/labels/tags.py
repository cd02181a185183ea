r"""ASTE-Data-V1 as GTS publishes it: a JSON list of sentences, tagged `word\B word\I word\O`."""

import re
from itertools import product
from typing import Any

from aste.errors import AsteError
from aste.formats.labels.fields import given_words, named_sentiment, parse_json, word_span
from aste.records import Example, Label, Span


def entries(content: str) -> list[Any]:
    if not content.lstrip().startswith("["):
        raise AsteError("expected a JSON list. If this is JSON Lines, name the file *.jsonl.")
    return parse_json(content)


def _spans(text: str, triple: dict[str, Any], key: str) -> list[Span]:
    tagged = [token.rpartition("\\") for token in str(triple.get(key)).split()]
    if [word for word, _, _ in tagged] != text.split():
        raise AsteError(rf"{key} should be the sentence's words, each ending in \B, \I or \O.")
    tags = "".join(tag for _, _, tag in tagged)
    if len(tags) != len(tagged) or not re.fullmatch("O*(BI*O*)+", tags):
        raise AsteError(
            f"{key} has the tags {tags}, but needs at least one span: a B, then an I for each "
            "further word, with O elsewhere."
        )
    words = given_words(text)
    return [word_span(words, run.start(), run.end() - 1, key) for run in re.finditer("BI*", tags)]


def from_tags(entry: Any) -> Example:
    """Parse one sentence. A triple that tags several opinions gives a triplet for each."""
    match entry:
        case {"sentence": str(text), "triples": [*triples]} if all(
            type(triple) is dict for triple in triples
        ):
            pass
        case _:
            raise AsteError('expected an object with a "sentence" and a list of "triples".')
    labels = []
    for triple in triples:
        sentiment = named_sentiment(triple.get("sentiment"))
        pairs = product(_spans(text, triple, "target_tags"), _spans(text, triple, "opinion_tags"))
        labels += [Label(aspect, opinion, sentiment) for aspect, opinion in pairs]
    return Example(text, tuple(labels))
