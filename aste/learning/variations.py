"""Messier versions of labelled texts: benchmarks are tidy, and real reviews are not."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from aste.records import Example, Label, Span

MAX_JOINED_CHARACTERS = 220
JOINTS = (" ", " ", ", ", ", ", " and ", " but ")
PUNCTUATION = r" ?[,.;!](?= |$)"
LIST_JOINT = re.compile(r" ?(?:, and|and|,|&) (?:the )?")


def _spans(example: Example) -> set[Span]:
    return {span for label in example.labels for span in (label.aspect, label.opinion) if span}


def _replace(example: Example, old: Span, new: str) -> Example:
    """Rewrite one stretch and move the labels to fit, unless that would cut into a label."""
    if any(s != old and s.overlaps(old) for s in _spans(example)):
        return example
    growth = len(new) - (old.end - old.start)

    def move(span: Span) -> Span:
        after = span.start >= old.end
        return Span(span.start + growth * after, span.end + growth * (after or span == old))

    labels = tuple(Label(a and move(a), move(o), sentiment) for a, o, sentiment in example.labels)
    text = example.text[: old.start] + new + example.text[old.end :]
    return example._replace(text=text, labels=labels)


def _aspects(example: Example) -> list[Span]:
    """From last to first, so that rewriting one does not move the next."""
    return sorted({label.aspect for label in example.labels if label.aspect}, reverse=True)


def _opinions(example: Example) -> list[tuple[str, Label]]:
    return [(example.text[slice(*label.opinion)].lower(), label) for label in example.labels]


def _two_faced(examples: Sequence[Example]) -> set[str]:
    """Opinions whose sentiment depends on the aspect: a long life is good, a long wait is not."""
    sentiments: dict[str, Counter[str | None]] = defaultdict(Counter)
    for example in examples:
        for opinion, label in _opinions(example):
            sentiments[opinion][label.sentiment] += 1
    return {word for word, seen in sentiments.items() if max(seen.values()) < 0.9 * seen.total()}


def _swap_aspects(
    example: Example, terms: Sequence[str], two_faced: set[str], chance: random.Random
) -> Example:
    fixed = {label.aspect for opinion, label in _opinions(example) if opinion in two_faced}
    for aspect in _aspects(example):
        if aspect not in fixed and chance.random() < 0.5:
            example = _replace(example, aspect, chance.choice(terms))
    return example


def _slash_lists(example: Example) -> Example:
    """`food, decor and price` becomes `food/decor/price`, where the aspects share opinions."""
    aspects = _aspects(example)
    opinions = [{label.opinion for label in example.labels if label.aspect == a} for a in aspects]
    for index in range(1, len(aspects)):
        gap = Span(aspects[index].end, aspects[index - 1].start)
        if opinions[index] == opinions[index - 1] and LIST_JOINT.fullmatch(example.text, *gap):
            example = _replace(example, gap, "/")
    return example


def _drop(example: Example, pattern: str) -> Example:
    for match in reversed(list(re.finditer(pattern, example.text))):
        if (span := Span(*match.span())) not in _spans(example):
            example = _replace(example, span, "")
    return example


def _join(first: Example, joint: str, second: Example) -> Example:
    first = _drop(first, r"[ .!?]{1,9}$")
    second = _replace(second, Span(0, 0), first.text + joint)
    return second._replace(labels=first.labels + second.labels)


def variations(examples: Sequence[Example], count: int, seed: int) -> Iterator[Example]:
    """Go through the examples in turn, swapping aspects, running on, and dropping punctuation."""
    chance = random.Random(seed)
    terms = [example.text[slice(*span)] for example in examples for span in _aspects(example)]
    terms, two_faced = list(dict.fromkeys(terms)), _two_faced(examples)
    order = chance.sample(examples, len(examples))
    for index in range(count):
        example = order[index % len(order)]
        while chance.random() < 0.4:
            other = chance.choice(examples)
            fits = len(example.text) + len(other.text) <= MAX_JOINED_CHARACTERS
            if fits and example.marks_implicit == other.marks_implicit:
                example = _join(example, chance.choice(JOINTS), other)
        if chance.random() < 0.5:
            example = _slash_lists(example)
        if chance.random() < 0.25:
            example = _drop(example, PUNCTUATION)
        yield _swap_aspects(example, terms, two_faced, chance)


def reworded(examples: Sequence[Example], count: int, seed: int) -> Iterator[str]:
    """Variations with opinions swapped too. That can change the labels, so they are left out."""
    chance, words = random.Random(seed), defaultdict(list)
    for opinion, sentiment in sorted({(o, x.sentiment) for e in examples for o, x in _opinions(e)}):
        words[sentiment].append(opinion)
    for example in variations(examples, count, seed):
        sentiments = {label.opinion: label.sentiment for label in example.labels}
        for span in sorted(sentiments, reverse=True):
            if chance.random() < 0.4:
                example = _replace(example, span, chance.choice(words[sentiments[span]]))
        yield example.text
