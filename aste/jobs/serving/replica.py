"""One copy of the model."""

import asyncio
from tempfile import TemporaryDirectory

from ray import serve

from aste.extraction.extractor import EngineName, Extractor
from aste.extraction.locate import open_model
from aste.jobs.embedded import keep_replica_on_loopback
from aste.jobs.serving.batch import Answer, Texts, answer
from aste.jobs.serving.schemas import Identity
from aste.jobs.serving.source import Source
from aste.text.segment import import_spacy_alone

# Every request waits for the whole of its batch, so a batch is a few seconds' work for one CPU.
BATCH_CHARACTERS = 100_000


def _characters(requests: list[Texts]) -> int:
    """A request that is larger than a batch fills one."""
    sizes = (sum(len(text or "") for text in texts) for texts in requests)
    return sum(min(size, BATCH_CHARACTERS) for size in sizes)


class Model:
    async def __init__(self, source: Source, engine: EngineName) -> None:  # type: ignore[misc]
        keep_replica_on_loopback()
        with TemporaryDirectory() as scratch:
            folder = open_model(await source.fetch(scratch))
            self.extractor = Extractor.load(folder.path, engine=engine, threads=1)
            self.served = Identity(
                name=source.name, fingerprint=folder.fingerprint(), engine=engine
            )
        import_spacy_alone()
        self.extractor.extract(["The first text takes longer."])

    async def identity(self) -> Identity:
        return self.served

    async def extract(self, texts: Texts) -> tuple[Answer | None, str]:
        """The answer, and the fingerprint of the model that gave it."""
        return await self._batched(texts), self.served.fingerprint

    # No waiting for company: a batch is whatever arrived during the one before.
    @serve.batch(max_batch_size=BATCH_CHARACTERS, batch_wait_timeout_s=0, batch_size_fn=_characters)
    async def _batched(self, requests: list[Texts]) -> list[Answer | None]:
        return list(await asyncio.to_thread(answer, self.extractor, requests))
