"""What distillation adds to a training: teachers, and the raw reviews that they label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aste.errors import AsteError
from aste.formats.folder import ModelFolder
from aste.formats.reviews import Columns, read_reviews
from aste.formats.sources import Source
from aste.jobs.workspace import fingerprint
from aste.text.clean import MAX_CHARACTERS
from aste.text.language import is_foreign


@dataclass(frozen=True)
class Lesson:
    """`corpus` has the distinct reviews of each file, by its name."""

    teachers: Sequence[ModelFolder]
    corpus: dict[str, list[str]]

    @property
    def texts(self) -> list[str]:
        return [text for texts in self.corpus.values() for text in texts]

    @property
    def marks_implicit(self) -> bool:
        return all(each.settings.model.implicit_aspects for each in self.teachers)

    def parameters(self) -> dict[str, Any]:
        return {
            "teachers": " ".join(each.fingerprint() for each in self.teachers),
            "corpus_fingerprint": fingerprint(self.texts),
        }


def corpus_texts(source: Source, column: str | None, encoding: str) -> Iterator[str]:
    """The reviews of one file that extraction would take."""
    with TemporaryDirectory() as scratch, source.place.local(Path(scratch)) as path:
        columns = Columns([column] if column else [])
        for row in read_reviews(path, columns, encoding, str(source.place)):
            yield from (t for t in row.texts or () if t.strip() and len(t) <= MAX_CHARACTERS)


def read_lesson(
    teachers: Sequence[ModelFolder], sources: Sequence[Source], column: str | None, encoding: str
) -> Lesson:
    """Reviews in a language that no teacher has learnt are left out."""
    if any(each.settings.model.task == "pair" for each in teachers):
        raise AsteError("A teacher must give sentiments, and one was trained with task=pair.")
    known = [each.languages() for each in teachers]
    languages = {code for codes in known for code in codes} if all(known) else set()
    corpus: dict[str, list[str]] = {}
    seen: set[str] = set()
    for source in sources:
        new = [t for t in dict.fromkeys(corpus_texts(source, column, encoding)) if t not in seen]
        corpus.setdefault(source.name, []).extend(t for t in new if not is_foreign(t, languages))
        seen.update(new)
    if not any(corpus.values()):
        raise AsteError("The corpus holds no review in a teacher's language.")
    return Lesson(teachers, corpus)
