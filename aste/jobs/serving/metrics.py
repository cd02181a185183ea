"""A gateway's Prometheus metrics."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

EXTRACT = "/v1/extract"
SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
HUNG_UP = 499


class Metrics:
    """Each series names its gateway, so that those of several behind one address stay apart."""

    def __init__(self, gateway: str) -> None:
        self.gateway, self.registry = gateway, CollectorRegistry()
        self.requests = Counter(
            "aste_requests", "Extraction requests.", ["gateway", "status"], registry=self.registry
        )
        self.seconds = Histogram(
            "aste_request_seconds",
            "The time that an answered request took.",
            ["gateway"],
            buckets=SECONDS,
            registry=self.registry,
        ).labels(gateway)
        self.batch = Histogram(
            "aste_batch_requests",
            "The requests in the batch of each answered request.",
            ["gateway"],
            buckets=(1, 2, 4, 8, 16, 32, 64),
            registry=self.registry,
        ).labels(gateway)
        self.texts = self._counter("aste_texts", "Texts answered.")
        self.triplets = self._counter("aste_triplets", "Triplets found.")
        self.retries = self._counter("aste_retries", "Requests sent again after a replica died.")
        self.ongoing = self._gauge("aste_ongoing_requests", "Requests waiting or being answered.")
        self.replicas = self._gauge("aste_replicas", "Running replicas of the model.")

    def _counter(self, name: str, meaning: str) -> Counter:
        return Counter(name, meaning, ["gateway"], registry=self.registry).labels(self.gateway)

    def _gauge(self, name: str, meaning: str) -> Gauge:
        return Gauge(name, meaning, ["gateway"], registry=self.registry).labels(self.gateway)

    def text(self) -> bytes:
        return generate_latest(self.registry)


class Measured:
    """Middleware that counts and times extraction requests."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app, self.metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope.get("path", "").endswith(EXTRACT):
            return await self.app(scope, receive, send)
        started, status = time.perf_counter(), HUNG_UP

        async def noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with self.metrics.ongoing.track_inprogress():
                await self.app(scope, receive, noting_status)
        except Exception:
            status = 500
            raise
        finally:
            self.metrics.requests.labels(self.metrics.gateway, status).inc()
            if status == 200:
                self.metrics.seconds.observe(time.perf_counter() - started)
