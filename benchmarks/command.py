"""Time a whole command, and find the peak memory of all its processes together.

    python -m benchmarks.command aste mine reviews.csv --out out

RSS counts a shared page once for each process that maps it; PSS, on Linux, counts it once.
"""

import subprocess
import sys
import time
from contextlib import suppress

import psutil


def measure(command: list[str], interval: float = 1) -> tuple[float, dict[str, float]]:
    """The seconds that a command takes, and its peak `rss` and `pss` in GB."""
    started, peaks = time.perf_counter(), {"rss": 0.0, "pss": 0.0}
    with subprocess.Popen(command) as job:
        while job.poll() is None:
            totals = dict.fromkeys(peaks, 0)
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    memory = process.memory_full_info()
                    for kind in totals:
                        totals[kind] += getattr(memory, kind, 0)
            peaks = {kind: max(peaks[kind], totals[kind] / 1e9) for kind in peaks}
            with suppress(subprocess.TimeoutExpired):
                job.wait(interval)
    if job.returncode:
        sys.exit(job.returncode)
    return time.perf_counter() - started, peaks


if __name__ == "__main__":
    seconds, peaks = measure(sys.argv[1:])
    print(f"{seconds:.1f} s, peak RSS {peaks['rss']:.2f} GB, PSS {peaks['pss']:.2f} GB")
