"""Environment variables that hold for the length of a job."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager


def _become(wanted: Mapping[str, str]) -> None:
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted.items() - os.environ.items())


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set variables, and afterwards undo that and whatever a library has set meanwhile.

    `mock.patch.dict` would empty the environment to restore it, under the threads that read it.
    """
    before = dict(os.environ)
    _become({**before, **variables})
    try:
        yield
    finally:
        _become(before)
