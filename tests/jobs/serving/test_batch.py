import json

from aste.jobs.serving.batch import answer
from tests.jobs.serving.servers import SOUP


def test_a_request_that_the_extractor_fails_on_fails_alone_and_is_not_logged(extractor, caplog):
    too_long = "zanzibar " * 30_000

    first, failed, last = answer(extractor, [[SOUP], [SOUP, too_long], ["", SOUP]])

    assert failed is None
    assert (first.triplets, last.triplets) == (2, 2)
    assert json.loads(last.body)["results"] == [
        {"triplets": []},
        *json.loads(first.body)["results"],
    ]
    assert "AsteError" in caplog.text
    assert "zanzibar" not in caplog.text
