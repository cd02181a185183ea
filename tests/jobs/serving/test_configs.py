"""The config files. That for CPUs is deployed by Ray's own `serve run`, with an API key."""

import sys

import pytest
import requests
import yaml
from playwright.sync_api import expect
from ray.serve.schema import ServeDeploySchema

from aste.jobs.serving.application import Arguments
from aste.jobs.serving.limits import PROXY_ENVIRONMENT
from tests.infra.manifests import NAMED, ROOT, containers, environment
from tests.jobs.serving.servers import KEY, SOUP, free_port, running

SERVICE = NAMED["RayService/api"]
CONFIGS = {path.stem: path.read_text() for path in (ROOT / "serve").glob("*.yaml")}
SERVE_RUN = """
from aste.jobs.cluster import cluster
with cluster():
    from ray.serve.scripts import cli
    cli(["run", "cpu.yaml"])
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("config"), free_port()
    (folder / "cpu.yaml").write_text(CONFIGS["cpu"].replace("port: 8000", f"port: {port}"))
    with running([sys.executable, "-c", SERVE_RUN], port, folder, KEY) as server:
        yield server


def test_the_cpu_config_serves_on_two_replicas_behind_the_body_limit(server):
    server.wait_until(lambda: server.metric("aste_replicas") == 2)

    [result] = server.post([SOUP]).json()["results"]

    assert [triplet["aspect"] for triplet in result["triplets"]] == ["soup", "service"]
    assert server.post([SOUP * 100_000]).status_code == 413
    assert not server.metric("aste_requests_total", status="413")


@pytest.mark.parametrize("sent", [None, KEY, f"Basic {KEY}", f"Bearer {KEY}s", "Bearer é"])
def test_a_wrong_key_gets_401_whatever_the_body(server, sent):
    response = server.post(data="{", headers={"Authorization": sent})

    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_only_probes_and_pages_need_no_key(server):
    paths = ("/", "/docs", "/openapi.json", "/healthz", "/readyz", "/v1/model", "/metrics")

    statuses = [requests.get(server.url + path, timeout=300).status_code for path in paths]

    assert statuses == [200] * 5 + [401] * 2


def test_the_page_asks_for_the_key(server, page):
    page.goto(server.url)
    expect(page.get_by_label("API key")).to_be_hidden()

    page.get_by_role("button").click()
    page.get_by_label("API key").fill(KEY)
    page.get_by_role("button").click()

    expect(page.locator("article")).to_have_count(2, timeout=120_000)


@pytest.mark.parametrize(
    "text", [*CONFIGS.values(), SERVICE["spec"]["serveConfigV2"]], ids=[*CONFIGS, "RayService"]
)
def test_a_config_fits_serves_schema_and_is_on_loopback_or_has_a_key(text):
    given = yaml.safe_load(text)

    config = ServeDeploySchema.model_validate(given)

    [application] = config.applications
    assert not Arguments(**application.args).no_auth
    kept = [each.model_dump(exclude_unset=True) for each in application.deployments]
    assert list(map(set, kept)) == list(map(set, given["applications"][0]["deployments"]))
    if config.http_options.host == "127.0.0.1":
        assert config.controller_options.runtime_env == {"env_vars": PROXY_ENVIRONMENT}
    else:
        assert text == SERVICE["spec"]["serveConfigV2"]
        for container in containers(SERVICE):
            variables = environment(container, {"api-key": {"key": KEY}})
            assert variables.items() >= (PROXY_ENVIRONMENT | {"ASTE_API_KEY": KEY}).items()
