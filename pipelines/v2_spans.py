"""Narrowing DMASTE's opinions, which are whole phrases, to the short ones that V2 marks.

"is really very easy" becomes "easy", and "I do not like it" becomes "not like".
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from aste.formats.labels.fields import given_words
from aste.records import Example, Label, Span


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = _words(
    "not no never nothing without cannot hardly barely dont doesnt didnt wont cant isnt"
)
CONTRACTED = ("'t", "n't", "’t")
# V2 leaves these out at an opinion's start, and the second group at its end.
LEADING = _words(
    "i we it they this that he she you 'm 's 've 're 'd 'll am is are was were be been has have "
    "had do does did would will a an the and but so very really too way quite pretty super "
    "highly extremely absolutely definitely totally just fairly rather somewhat slightly bit "
    "little kind of incredibly also still seems seem looks look feels feel"
)
TRAILING = _words(". , ! ? it this them these that me the a my one")
VAGUE = _words("more less must like quality long")
PARTICIPLE = re.compile(r"(well|poorly|cheaply) (made|built|\w+ed)")
LEAST_USES = 2
NEGATED_WORDS = 4


class Narrower:
    def __init__(self, v2: Iterable[Example]) -> None:
        self.uses = Counter(
            (example.text[slice(*label.opinion)].lower(), label.sentiment)
            for example in v2
            for label in example.labels
        )
        self.opinions = {phrase for (phrase, _), n in self.uses.items() if n >= LEAST_USES}

    def _kept(self, words: Sequence[str], label: Label) -> tuple[int, int]:
        """The first and the last of a phrase's words that stay."""
        first, last = 0, len(words) - 1
        while last > first and words[last] in TRAILING:
            last -= 1
        for index, word in enumerate(words[: last + 1]):
            if word in NEGATIONS or word in CONTRACTED:
                first = max(0, index - (word in CONTRACTED))
                known = (i for i in range(index + 1, last) if words[i] in self.opinions)
                return first, next(known, last) if last - first >= NEGATED_WORDS else last
        while first < last and words[first] in LEADING:
            first += 1
        if " ".join(words[first : last + 1]) not in self.opinions:
            for index in range(first, last + 1):
                is_known = self.uses[words[index], label.sentiment] >= LEAST_USES
                if is_known and words[index] not in LEADING | VAGUE:
                    pair = " ".join(words[index : index + 2])
                    return index, index + bool(PARTICIPLE.fullmatch(pair))
        return first, last

    def __call__(self, example: Example) -> Example:
        labels, spans = [], given_words(example.text)
        for label in example.labels:
            inside = [span for span in spans if span.overlaps(label.opinion)]
            first, last = self._kept([example.text[slice(*s)].lower() for s in inside], label)
            labels.append(label._replace(opinion=Span(inside[first].start, inside[last].end)))
        return example._replace(labels=tuple(dict.fromkeys(labels)))
