"""Cleaning that remembers where each character came from."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from aste.errors import AsteError

MAX_CHARACTERS = 250_000

Replacement = str | Callable[[re.Match[str]], str]

INLINE_TAGS = frozenset({"a", "b", "i", "u", "em", "strong", "span", "font", "mark", "small"})
PLAIN_FORMS = {
    **dict.fromkeys("‘’‚‛′´ʼ", "'"),
    **dict.fromkeys("“”„‟″«»", '"'),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("\r\v\f\x85\u2028\u2029•", "\n"),
    **dict.fromkeys("\u200b\ufeff\ufe0e\ufe0f\u20e3", " "),
}


class CleanText(NamedTuple):
    """`text[i]` came from `original[starts[i]:ends[i]]`."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]


def _tag(match: re.Match[str]) -> str:
    return " " if match[1].lower() in INLINE_TAGS else "\n"


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    """The form in which an encoder knows a character; emoji and controls become spaces."""
    if character in PLAIN_FORMS:
        return PLAIN_FORMS[character]
    category = unicodedata.category(character[0])
    if category == "Cf":  # Soft hyphens, joiners and direction marks sit inside words.
        return ""
    if category[0] in "CZ" or category in ("So", "Sk"):
        return " "
    return unicodedata.normalize("NFKC", character)


RULES: tuple[tuple[re.Pattern[str], Replacement], ...] = (
    (
        re.compile(r"&(?:amp;){0,3}(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]{2,8});"),
        lambda match: html.unescape(f"&{match[1]};"),
    ),
    (re.compile(r"</?([a-zA-Z]\w{0,15})(?:\s+[\w-]{1,30}=[^<>]{0,500})?\s?/?>"), _tag),
    (re.compile(r"[^\W\d][\u0300-\u036f]{1,4}|[^ -~\n]"), lambda match: _plain(match[0])),
    # Links and strings too long to be words.
    (re.compile(r"\b(?:https?://|www\.)\S+|\b\w{65,}", re.IGNORECASE), " "),
    (re.compile(r"  +"), " "),
    (re.compile(r"``|''"), '"'),
    (re.compile(r"\.(?: ?\.)+"), "..."),
    (re.compile(r"[!?](?: ?[!?])+|([^\w\s.])\1+"), lambda match: match[0][0]),
    # spaCy strips affixes in quadratic time, so no unspaced run stays long.
    (re.compile(r"\S{80}\w*\S"), lambda match: match[0] + " "),
)


def _rewrite(source: CleanText, pattern: re.Pattern[str], replacement: Replacement) -> CleanText:
    parts: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    position = 0
    for match in pattern.finditer(source.text):
        new = replacement if isinstance(replacement, str) else replacement(match)
        start, end = match.span()
        # A match that is only extended keeps the origin of each of its own characters.
        kept = end if new.startswith(match[0]) else start
        added = new[kept - start :]
        parts += source.text[position:kept], added
        starts += source.starts[position:kept]
        ends += source.ends[position:kept]
        starts += [source.starts[min(kept, end - 1)]] * len(added)
        ends += [source.ends[end - 1]] * len(added)
        position = end
    if not parts:
        return source
    starts += source.starts[position:]
    ends += source.ends[position:]
    return CleanText("".join(parts) + source.text[position:], starts, ends)


def check_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise AsteError(
            f"The text starting {text[:30]!r} has {len(text):,} characters, and the limit is "
            f"{MAX_CHARACTERS:,}. If it holds many reviews, give them one by one."
        )


def clean(original: str) -> CleanText:
    """Remove markup, links and emoji, and give quotes, spaces and punctuation one plain form.

    Whatever must end a sentence, such as a `<br>`, becomes a newline.
    """
    check_length(original)
    result = CleanText(original, range(len(original)), range(1, len(original) + 1))
    for pattern, replacement in RULES:
        result = _rewrite(result, pattern, replacement)
    return result
