import os
from unittest import mock

import pytest

from aste.jobs.environment import environment


def test_a_failed_job_leaves_the_environment_as_it_was(monkeypatch):
    monkeypatch.setenv("ASTE_CHANGED", "old")
    monkeypatch.setenv("ASTE_REMOVED", "")
    before = dict(os.environ)
    with pytest.raises(ZeroDivisionError), environment({"ASTE_CHANGED": "new", "ASTE_ADDED": "1"}):
        assert dict(os.environ) == before | {"ASTE_CHANGED": "new", "ASTE_ADDED": "1"}
        os.environ["ASTE_FROM_A_LIBRARY"] = os.environ.pop("ASTE_REMOVED")
        raise ZeroDivisionError
    assert dict(os.environ) == before


def test_other_variables_are_never_touched():
    with (
        mock.patch("os.putenv", wraps=os.putenv) as put,
        mock.patch("os.unsetenv", wraps=os.unsetenv) as unset,
        environment({"ASTE_ADDED": "1"} | os.environ),
    ):
        pass
    assert put.mock_calls == [mock.call(b"ASTE_ADDED", b"1")]
    assert unset.mock_calls == [mock.call(b"ASTE_ADDED")]
