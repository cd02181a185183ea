import socket
import sys

import pytest

import aste
from aste.jobs.serving.access import Access
from tests.jobs.serving.servers import KEY, free_port

pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv("ASTE_API_KEY", raising=False)


@pytest.mark.parametrize(
    ("options", "key", "cause"),
    [
        ({"host": "0.0.0.0"}, "", "Set ASTE_API_KEY"),
        ({"host": "::"}, " ", "Set ASTE_API_KEY"),
        ({}, "short", "at least 16"),
        ({"no_auth": True}, KEY, "Choose one"),
        ({"port": 70_000}, "", "from 1 to 65535"),
        ({"min_replicas": 0}, "", "at least 1"),
        ({"min_replicas": 2, "max_replicas": 1}, "", "more than --max-replicas"),
        ({"min_replicas": 10_000, "engine": "int8"}, "", "needs a CPU"),
        ({"model": "gone"}, "", "no model folder gone"),
        ({"model": "models:/aste@champion"}, "", "no mlflow.db"),
    ],
)
def test_a_mistake_is_refused_before_ray_starts(monkeypatch, options, key, cause):
    monkeypatch.setenv("ASTE_API_KEY", key)
    monkeypatch.setitem(sys.modules, "ray", None)

    with pytest.raises(aste.AsteError, match=cause):
        aste.serve(**{"port": free_port()} | options)


def test_a_port_that_is_taken_is_refused_even_if_it_could_be_shared(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)

    with (
        socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken,
        pytest.raises(aste.AsteError, match="Address already in use"),
    ):
        aste.serve(port=taken.getsockname()[1])


@pytest.mark.parametrize(
    ("address", "no_auth", "status"),
    [
        ("192.0.2.1", False, 403),
        ("192.0.2.1", True, None),
        ("::1", False, None),
        ("::ffff:127.0.0.1", False, None),
    ],
)
def test_with_no_key_only_loopback_is_answered_unless_that_is_waived(address, no_auth, status):
    refusal = Access.from_environment(no_auth).refusal({"server": (address, 8000)})

    assert (refusal and refusal.status_code) == status
