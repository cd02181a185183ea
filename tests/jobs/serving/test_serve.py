"""One `aste serve` with its defaults: the API, and the pages in a browser."""

import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import pytest
from playwright.sync_api import expect

from aste import Triplet
from aste.extraction.locate import open_model
from aste.jobs.serving.limits import MAX_BODY_BYTES
from tests.jobs.serving.servers import SOUP, free_port, running
from tests.support import ASTE, examples

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    port = free_port()
    command = [*ASTE, "serve", "--port", port, "--max-replicas", 1]
    with running(command, port, tmp_path_factory.mktemp("serve")) as server:
        yield server
    assert server.process.returncode == 0
    assert server.output.read_text() == f"Serving bundled at {server.url}\n"


def expected(extractor, texts):
    return {"results": [{"triplets": list(map(asdict, t))} for t in extractor.extract(texts)]}


@pytest.mark.parametrize("texts", [[SOUP, "", None, 7, "😍  Lovely view<br/>bad wifi"], []])
def test_the_api_gives_what_the_extractor_gives(server, extractor, texts):
    assert server.post(texts).json() == expected(extractor, texts)


def test_requests_share_batches_and_each_gets_its_own_results(server, extractor):
    requests = [[example.text for example in examples(1 + n % 5, seed=n)] for n in range(24)]
    requests[11] = [["not a text"]]

    responses = server.post_at_once(requests)

    assert responses.pop(11).status_code == 422
    del requests[11]
    assert [each.json() for each in responses] == [expected(extractor, r) for r in requests]
    assert server.metric("aste_batch_requests_sum") > server.metric("aste_batch_requests_count")


def test_the_server_names_its_model(server):
    fingerprint = open_model(None).fingerprint()

    identity = server.get("/v1/model").json()

    assert identity == {"name": "bundled", "fingerprint": fingerprint, "engine": "int8"}
    assert server.post([SOUP]).headers["Aste-Model"] == fingerprint


def test_metrics_count_requests_texts_and_triplets(server):
    names = ("requests_total", "request_seconds_count", "texts_total", "triplets_total")
    before = [server.metric(f"aste_{name}") for name in names]

    server.post([SOUP, SOUP, ""])
    server.post(SOUP)

    after = [server.metric(f"aste_{name}") for name in names]
    assert [new - old for new, old in zip(after, before, strict=True)] == [2, 1, 3, 4]
    assert (server.metric("aste_replicas"), server.metric("aste_ongoing_requests")) == (1, 0)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"texts": ["soup"', "not JSON"),
        (b'{"texts": ["\xff"]}', "UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b'["soup"]', 'must be {"texts": [...]}'),
        (b"", 'must be {"texts": [...]}'),
        (b'{"text": ["soup"]}', "texts: Field required"),
        (b'{"texts": "soup"}', "texts: Input should be a valid list"),
        (b'{"texts": ["soup", {}]}', "texts[1]: Input should be a valid string"),
        (b'{"texts": ["half an emoji \\ud83d"]}', "texts[0]: Input should be a valid string"),
        (b'{"texts": ["' + b"a" * 250_001 + b'"]}', "texts[0]: String should have at most 250000"),
        (b'{"texts": [' + b'"",' * 1000 + b'""]}', "at most 1000 items"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_gets_422_and_its_cause(server, body, cause):
    response = server.post(data=body)

    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert len(response.content) < 300


@pytest.mark.parametrize(
    "unfinished",
    [
        b"Content-Length: 5000000000\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n%x\r\n" % 2**30 + b" " * (MAX_BODY_BYTES + 1),
    ],
    ids=["declared", "chunked"],
)
def test_an_oversized_body_is_refused_by_the_proxy_before_it_has_been_sent(server, unfinished):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as client:
        client.sendall(b"POST /v1/extract HTTP/1.1\r\nHost: localhost\r\n" + unfinished)

        assert client.recv(12) == b"HTTP/1.1 413"
    assert not server.metric("aste_requests_total", status="413")


def test_a_body_may_be_as_large_as_the_limit(server):
    body = b'{"texts": []}'.ljust(MAX_BODY_BYTES)

    assert [server.post(data=each).status_code for each in (body, body + b" ")] == [200, 413]


def test_overload_is_shed_with_429_while_health_is_answered(server):
    [replica] = server.processes(":aste:Model")
    with ThreadPoolExecutor(1) as clients:
        replica.suspend()  # So that requests pile up on a machine of any speed.
        try:
            flood = clients.submit(server.post_at_once, [[SOUP]] * 120)
            server.wait_until(lambda: server.metric("aste_requests_total", status="429"))
            assert server.get("/healthz").ok
        finally:
            replica.resume()

    answers = {(each.status_code, each.headers.get("Retry-After")) for each in flood.result()}
    assert answers == {(200, None), (429, "1")}
    assert server.post([SOUP]).ok


def test_no_review_reaches_a_log(server):
    secret = "The zanzibarian soup was great."
    server.post_at_once([[secret], secret, [secret * 10_000], [secret * 100_000]])

    files = {Path(file.path) for each in server.processes() for file in each.open_files()}
    logs = [path for path in files if "logs" in path.parts]

    assert any("Model" in path.name for path in logs)
    assert not [path for path in [*logs, server.output] if b"zanzibar" in path.read_bytes()]


def test_every_port_is_on_loopback(server):
    sockets = [each for process in server.processes() for each in process.net_connections("tcp")]

    listening = {each.laddr.ip for each in sockets if each.status == "LISTEN"}

    assert {address.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}


def submit(page, server, *texts):
    page.goto(server.url)
    page.get_by_label("Paste reviews").fill("\n".join(texts))
    page.get_by_role("button").click()


def test_the_page_marks_and_links_spans_after_an_emoji(server, page):
    submit(page, server, f"😍😍 {SOUP}", "", "We went there on a Tuesday.")

    expect(page.get_by_role("status")).to_have_text("2 opinions in 2 reviews.")
    expect(page.locator("article .aspect")).to_have_text(["soup", "service"])
    expect(page.locator("article .opinion.negative")).to_have_text(["slow"])
    expect(page.locator(".review").first).to_have_text("😍😍 Great1+ soup1+, slow2− service2−.")
    expect(page.locator("li").last).to_contain_text("service → slow · negative")
    expect(page.locator("article").last).to_contain_text("No opinion found.")
    page.locator("li").last.focus()
    expect(page.locator("mark.linked")).to_have_text(["slow", "service"])


def test_markup_in_a_review_stays_text_and_the_page_fits_a_phone(server, page):
    markup = "<script>document.title = 1</script><img src=x onerror=alert(1)> =SUM(A1) &amp;"
    page.set_viewport_size({"width": 320, "height": 640})

    submit(page, server, f"{SOUP} {markup}", "a" * 500)

    expect(page.locator(".review")).to_have_count(2)
    assert not page.locator("#results script, #results img").count()
    page.locator("sup").evaluate_all("tags => tags.forEach(tag => tag.remove())")
    assert page.locator(".review").first.text_content() == f"{SOUP} {markup}"
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_page_shows_implied_aspects_pairs_and_overlapping_spans(server, page):
    triplets = [
        Triplet(None, "too small", "negative", 0.5, None, None, 4, 13),
        Triplet("small <b>", "Way too", None, 0.5, 8, 17, 0, 7),
    ]
    results = {"results": [{"triplets": list(map(asdict, triplets))}]}
    page.route("**/v1/extract", lambda route: route.fulfill(json=results))

    submit(page, server, "Way too small <b>")

    expect(page.locator(".review")).to_have_text("Way too2 small1− <b>2")
    expect(page.locator("li")).to_have_text(
        [
            "1− implied aspect → too small · negative confidence 0.50",
            "2 small <b> → Way too confidence 0.50",
        ]
    )


def test_the_page_gives_the_cause_of_a_refusal(server, page):
    submit(page, server, *["soup"] * 1001)

    expect(page.get_by_role("status")).to_contain_text("at most 1000 items")


def test_both_pages_load_only_from_the_server(server, page):
    loaded = []
    page.on("request", lambda request: loaded.append(request.url))

    page.goto(server.url)
    page.get_by_role("link", name="API documentation").click()

    expect(page.locator("[data-path='/v1/extract']")).to_be_visible()
    assert all(url.startswith(server.url) for url in loaded)
