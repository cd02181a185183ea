"""How a model reaches the replicas."""

from dataclasses import dataclass
from pathlib import Path

import ray

from aste.jobs.registry import resolve_model
from aste.records import PathLike


@dataclass(frozen=True)
class Source:
    """With `files`, a replica takes the model from Ray's object store, and else by its name."""

    name: str
    files: dict[str, ray.ObjectRef[bytes]] | None = None

    async def fetch(self, into: str) -> PathLike | None:
        if self.files is None:
            return resolve_model(self.name, into)
        for name, content in self.files.items():
            Path(into, name).write_bytes(await content)
        return into
