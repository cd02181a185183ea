"""Which spellings are one aspect: "Battery", "batteries", "the battery", and a user's synonyms."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping

from aste.errors import AsteError
from aste.formats.storage import Place
from aste.records import PathLike
from aste.text.clean import clean

PLAIN = re.compile(r"[^&<\x80-\U0010ffff]*")
HYPHEN = re.compile(r"-(?<=\w-)(?=\w)")
DETERMINERS = re.compile(r"^(?:(?:the|an?|this|that|these|those|my|our|your|their|its) )+")
# A plural's ending and its singular's.
ENDINGS = {
    "s": "", "ies": "y", "ches": "ch", "shes": "sh", "ses": "s", "xes": "x", "zes": "z",
    "oes": "o", "lves": "lf", "rves": "rf", "aves": "af", "ives": "ife", "mice": "mouse",
    "feet": "foot", "teeth": "tooth", "children": "child", "women": "woman", "smen": "sman",
}  # fmt: skip
PLURALS = tuple(ENDINGS)


def phrase_of(spelling: str) -> str:
    """Without case, markup, hyphens, surrounding punctuation or a leading determiner."""
    text = spelling if PLAIN.fullmatch(spelling) else clean(spelling).text
    phrase = " ".join(HYPHEN.sub(" ", text.lower()).split()).strip(" .,:;!?'\"*-")
    return DETERMINERS.sub("", phrase) or spelling.lower()


def singular_of(phrase: str, counts: Mapping[str, int]) -> str:
    """The commonest singular in `counts`, so that no rule need tell "cookies" from "batteries"."""
    if not phrase.endswith(PLURALS) or phrase.endswith("ss"):
        return phrase
    forms = (phrase.removesuffix(end) + ENDINGS[end] for end in filter(phrase.endswith, PLURALS))
    known = [form for form in forms if len(form) > 1 and form in counts]
    return singular_of(max(known, key=counts.__getitem__), counts) if known else phrase


def name_aspects(spellings: Mapping[str, int], synonyms: Mapping[str, str]) -> dict[str, str]:
    """The aspect of each spelling, named by `synonyms` or else by its most frequent phrase.

    Args:
        spellings: How often each occurs.
        synonyms: The user's name for a phrase.
    """
    phrases = {spelling: phrase_of(spelling) for spelling in spellings}
    counts = Counter(dict.fromkeys(synonyms, 0))
    for spelling, phrase in phrases.items():
        counts[phrase] += spellings[spelling]
    singulars = {phrase: singular_of(phrase, counts) for phrase in counts}
    least_first = sorted(counts, key=lambda phrase: (counts[phrase], -len(phrase), phrase))
    names = {singulars[phrase]: phrase for phrase in least_first}
    names |= {singulars[phrase]: name for phrase, name in synonyms.items()}
    names |= {phrase: name for phrase, name in synonyms.items() if phrase in names}
    return {
        spelling: synonyms.get(phrase) or names[singulars[phrase]]
        for spelling, phrase in phrases.items()
    }


def read_synonyms(file: PathLike) -> dict[str, str]:
    """The name for each phrase of a file whose lines read `name, synonym, synonym`."""
    place = Place.of(file)
    if not place.is_file():
        raise AsteError(f"There is no synonym file {file}.")
    try:
        lines = csv.reader(
            io.StringIO(place.read().decode("utf-8-sig"), None), skipinitialspace=True
        )
        rows = [(lines.line_num, [cell.strip() for cell in row if cell.strip()]) for row in lines]
    except UnicodeDecodeError, csv.Error:
        raise AsteError(f"The synonym file {file} is not comma-separated UTF-8 text.") from None
    synonyms: dict[str, str] = {}
    for line, row in rows:
        if not row or row[0].startswith("#"):
            continue
        if re.search(r"[:;=\t]", name := row[0]):
            raise AsteError(
                f"{file}:{line}: {name[:60]!r} is not a name. Write one aspect on a line, with "
                "commas between its name and its synonyms: battery, battery life, charge"
            )
        for phrase in map(phrase_of, row):
            if synonyms.setdefault(phrase, name) != name:
                raise AsteError(
                    f"{file}:{line}: {phrase!r} already belongs to {synonyms[phrase]!r}, so it "
                    f"cannot also be {name!r}. Remove one, or join the two lines."
                )
    return synonyms
