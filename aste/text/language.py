"""Which language a review is in, by Compact Language Detector 2 (CLD2).

Losing a review is worse than mining a foreign one, so every doubt goes to the model's language.
`benchmarks/language.py` measures the thresholds.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable

import pycld2

from aste.errors import AsteError
from aste.text.clean import MAX_CHARACTERS, clean

# In less than this, a misspelling or a dish's name passes for another language.
CLEAR_BYTES = 30
# Less than this beside another language is a greeting or a name.
PART_WORDS = 3
# Fewer of a training set's texts are strays or the detector's mistakes.
TRAINED_SHARE = 0.05

SENTENCE_END = re.compile(r"[\n.!?。]")
ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}  # Where CLD2 has a code of its own.
CLD2_CODES = {
    iso: code
    for name, code in sorted(pycld2.LANGUAGES, reverse=True)  # So that Chinese is "zh".
    if name in pycld2.DETECTED_LANGUAGES and len(iso := ISO_CODES.get(code, code)) == 2
}


def _detect(text: str, expected: str | None = None, guess: bool = False) -> dict[str, float]:
    """The bytes of clean text in each of its languages, most first; nothing if CLD2 is unsure."""
    hint = {"hintLanguage": CLD2_CODES[expected]} if expected else {}
    sure, size, found = pycld2.detect(text, isPlainText=True, bestEffort=guess, **hint)
    sizes: dict[str, float] = {}
    for _, code, percent, _ in found:
        if sure and code != "un":
            sizes.setdefault(ISO_CODES.get(code, code), size * percent / 100)
    return sizes


def _main(sizes: dict[str, float]) -> str | None:
    return next(iter(sizes), None)


def _is_mostly_ascii(text: str) -> bool:
    """As a word is beside a face drawn in another script's letters."""
    letters = [character.isascii() for character in text if character.isalpha()]
    return 2 * sum(letters) > len(letters)


def _clearly_not(language: str, text: str) -> bool:
    # Beyond the Latin alphabet the script decides much, and a character or two are enough.
    other_script = len(text.encode()) > 1.5 * len(text)
    sizes = _detect(text, language, guess=other_script)
    if _main(sizes) in (None, language) or sizes.get(language, 0) >= CLEAR_BYTES:
        return False
    if sum(sizes.values()) < CLEAR_BYTES and (not other_script or _is_mostly_ascii(text)):
        return False
    # Expecting simplified Chinese makes CLD2 take traditional Chinese for Japanese.
    if _main(_detect(text, guess=other_script)) == language:
        return False
    # It overlooks one sentence among many of another language.
    parts = (part for part in SENTENCE_END.split(text) if len(part.split()) >= PART_WORDS)
    return all(_main(_detect(part)) != language for part in parts)


def is_foreign(text: str, languages: Collection[str]) -> bool:
    """Whether a raw review is clearly in none of `languages`. With no languages, none is."""
    if not languages:
        return False
    check_codes(languages)
    plain = clean(text[:MAX_CHARACTERS]).text
    return all(_clearly_not(language, plain) for language in languages)


def languages_of(texts: Iterable[str]) -> list[str]:
    """The languages that a training set is in, or none if its texts do not tell."""
    counts = Counter(_main(_detect(clean(text[:MAX_CHARACTERS]).text)) for text in texts)
    if counts.pop(None, 0) >= counts.total():
        return []
    return sorted(code for code in CLD2_CODES if counts[code] >= TRAINED_SHARE * counts.total())


def check_codes(codes: Iterable[str]) -> None:
    for code in codes:
        if code not in CLD2_CODES:
            raise AsteError(
                f"{code!r} is not a language that aste can recognise. Give a two-letter "
                "ISO 639-1 code in lower case, such as en, de or zh."
            )
