"""Which language a review is in, by Compact Language Detector 2."""

from collections import Counter
from collections.abc import Collection, Iterable

import pycld2

from aste.errors import AsteError
from aste.text.clean import MAX_CHARACTERS, clean

ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}
CODES = frozenset(
    ISO_CODES.get(code, code)
    for name, code in pycld2.LANGUAGES
    if name in pycld2.DETECTED_LANGUAGES and len(ISO_CODES.get(code, code)) == 2
)


def _detect(text: str) -> list[str]:
    reliable, size, found = pycld2.detect(clean(text[:MAX_CHARACTERS]).text, isPlainText=True)
    codes = [ISO_CODES.get(code, code) for _, code, _, _ in found if code != "un"]
    return codes if reliable and size >= 30 else []


def is_foreign(text: str, languages: Collection[str]) -> bool:
    """Whether a raw review is clearly in none of `languages`. With no languages, none is."""
    found = _detect(text) if languages else []
    return bool(found) and set(found).isdisjoint(languages)


def languages_of(texts: Iterable[str]) -> list[str]:
    """The languages that a training set is in, or none if its texts do not tell."""
    counts = Counter(code for text in texts for code in _detect(text)[:1])
    return sorted(code for code in CODES if counts[code] > 0.05 * counts.total())


def check_codes(codes: Iterable[str]) -> None:
    for code in codes:
        if code not in CODES:
            raise AsteError(
                f"{code!r} is not a language that aste can recognise. Give a two-letter "
                "ISO 639-1 code in lower case, such as en, de or zh."
            )
