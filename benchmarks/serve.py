"""Measure `aste serve` on loopback: throughput, a lone request, overload and a killed replica.

    python benchmarks/serve.py reviews.csv

The clients run in this process, on the same cores as the server. The bare `Extractor` gets the
same reviews in one call, with all its threads.
"""

import argparse
import asyncio
import json
import random
import re
import socket
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import aiohttp
import psutil
from joblib import cpu_count
from more_itertools import chunked

from aste import Extractor
from aste.formats.reviews import Columns, read_reviews

CLIENTS, REVIEWS, SECONDS = 32, 16, 15
SHORT = json.dumps({"texts": ["Great soup, slow service."]})
Outcome = tuple[int, float]
"""A request's status, 0 if it got none, and its seconds."""


class Load:
    def __init__(self, session: aiohttp.ClientSession, bodies: Iterator[str], pid: int) -> None:
        self.session, self.bodies, self.server = session, bodies, psutil.Process(pid)

    async def post(self, body: str) -> Outcome:
        started, status = time.perf_counter(), 0
        with suppress(aiohttp.ClientError):
            async with self.session.post("/v1/extract", data=body) as response:
                await response.read()
                status = response.status
        return status, time.perf_counter() - started

    async def clients(self, until: asyncio.Future[float]) -> list[Outcome]:
        """Each client sends its next request once the last is answered."""
        outcomes = []

        async def client() -> None:
            while not until.done():
                outcomes.append(await self.post(next(self.bodies)))

        await asyncio.gather(*(client() for _ in range(CLIENTS)))
        return outcomes

    async def arrivals(self, rate: float, seconds: float) -> list[Outcome]:
        """Requests arrive at a fixed rate, answered or not."""
        started, requests = time.perf_counter(), []
        for number in range(int(rate * seconds)):
            await asyncio.sleep(started + number / rate - time.perf_counter())
            requests.append(asyncio.create_task(self.post(next(self.bodies))))
        return await asyncio.gather(*requests)

    async def until_running(self, count: int) -> None:
        """Wait for exactly `count` replicas."""
        while self.server.status() != psutil.STATUS_ZOMBIE:
            with suppress(aiohttp.ClientError):
                async with self.session.get("/metrics") as response:
                    if re.search(rf"aste_replicas\S+ {count}\.0", await response.text()):
                        return
            await asyncio.sleep(0.25)
        sys.exit("The server has ended.")

    def processes(self) -> list[psutil.Process]:
        return [self.server, *self.server.children(recursive=True)]

    def gigabytes(self) -> float:
        total = 0
        for process in self.processes():
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total / 1e9

    def replicas(self) -> list[psutil.Process]:
        return [each for each in self.processes() if ":aste:Model" in "".join(each.cmdline())]


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def statuses(outcomes: list[Outcome]) -> str:
    counts = sorted(Counter(status for status, _ in outcomes).items())
    return ", ".join(f"{count:,} x {status or 'no answer'}" for status, count in counts)


def times(outcomes: list[Outcome], status: int = 200) -> list[float]:
    return [seconds for got, seconds in outcomes if got == status]


def bare(reviews: list[str], model: str | None) -> float:
    """Reviews a second."""
    extractor = Extractor.load(model)
    extractor.extract(["Warm up."])
    started = time.perf_counter()
    extractor.extract(reviews[:100])
    chosen = reviews[: int(100 * SECONDS / (time.perf_counter() - started))]
    started, used = time.perf_counter(), time.process_time()
    extractor.extract(chosen)
    rate, used = len(chosen) / (time.perf_counter() - started), time.process_time() - used
    print(f"Bare Extractor: {rate:.0f} reviews/s, {1000 * used / len(chosen):.2f} ms of CPU each")
    return rate


async def lone(load: Load) -> None:
    outcomes = []
    for _ in range(200):
        outcomes.append(await load.post(SHORT))
        await asyncio.sleep(0.01)
    cuts = [1000 * cut for cut in statistics.quantiles(times(outcomes), n=20)]
    print(f"Lone short request: median {cuts[9]:.1f} ms, 95th percentile {cuts[18]:.1f} ms")


async def sustained(load: Load, bare_rate: float) -> float:
    """Requests a second."""
    await load.clients(asyncio.create_task(asyncio.sleep(2, 0.0)))
    groups = load.processes(), load.replicas()
    started, before = time.perf_counter(), list(map(cpu_seconds, groups))
    outcomes = await load.clients(asyncio.create_task(asyncio.sleep(SECONDS, 0.0)))
    reviews = REVIEWS * len(times(outcomes))
    rate = reviews / (time.perf_counter() - started)
    used, in_replicas = (
        1000 * (cpu_seconds(group) - earlier) / reviews
        for group, earlier in zip(groups, before, strict=True)
    )
    print(
        f"{CLIENTS} clients x {REVIEWS} reviews: {rate:.0f} reviews/s, {rate / bare_rate:.0%} of "
        f"bare; {used:.2f} ms of CPU each, {in_replicas:.2f} in the replicas; {statuses(outcomes)}"
    )
    return rate / REVIEWS


async def overloaded(load: Load, capacity: float) -> None:
    started, memory = time.perf_counter(), [load.gigabytes()]
    offered = asyncio.create_task(load.arrivals(3 * capacity, 2 * SECONDS))
    while not offered.done():
        await asyncio.sleep(0.5)
        memory.append(load.gigabytes())
    outcomes, half = offered.result(), len(memory) // 2
    rate = len(times(outcomes)) / (time.perf_counter() - started)
    print(
        f"Three times capacity: {statuses(outcomes)}; answered {rate / capacity:.0%} of capacity, "
        f"the slowest in {max(times(outcomes)):.1f} s; RSS {memory[0]:.2f} GB before, peak "
        f"{max(memory[:half]):.2f} GB in the first half and {max(memory[half:]):.2f} in the second"
    )


async def recovered(load: Load) -> None:
    async def kill() -> float:
        await asyncio.sleep(2)
        replicas, started = load.replicas(), time.perf_counter()
        replicas[0].kill()
        await load.until_running(len(replicas) - 1)
        await load.until_running(len(replicas))
        return time.perf_counter() - started

    recovery = asyncio.create_task(asyncio.wait_for(kill(), 120))
    outcomes = await load.clients(recovery)
    print(
        f"Killed replica: replaced in {recovery.result():.1f} s, under load; {statuses(outcomes)}"
    )


async def measure(port: int, pid: int, reviews: list[str], bare_rate: float) -> None:
    bodies = [json.dumps({"texts": texts}) for texts in chunked(reviews, REVIEWS)]
    async with aiohttp.ClientSession(
        f"http://127.0.0.1:{port}",
        connector=aiohttp.TCPConnector(limit=0),
        headers={"Content-Type": "application/json"},
    ) as session:
        load = Load(session, cycle(bodies), pid)
        await load.until_running(cpu_count())
        await lone(load)
        await overloaded(load, await sustained(load, bare_rate))
        await recovered(load)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--text-column", action="append", default=[])
    parser.add_argument("--model")
    options = parser.parse_args()
    rows = read_reviews(options.file, Columns(options.text_column), "utf-8", str(options.file))
    distinct = list(dict.fromkeys(text for row in rows for text in row.texts or () if text))
    reviews = random.Random(0).sample(distinct, min(20_000, len(distinct) // REVIEWS * REVIEWS))
    words = statistics.mean(len(text.split()) for text in reviews)
    print(f"{len(reviews):,} distinct reviews of {words:.0f} words on average, {cpu_count()} CPUs")
    bare_rate = bare(reviews, options.model)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["serve", f"--port={port}", f"--min-replicas={cpu_count()}", "--engine=int8"]
    with subprocess.Popen(
        [sys.executable, "-m", "aste", *command, f"--model={options.model or 'bundled'}"]
    ) as server:
        try:
            asyncio.run(measure(port, server.pid, reviews, bare_rate))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
