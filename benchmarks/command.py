"""Time a whole command, and find the peak memory of all its processes together.

    python benchmarks/command.py aste mine reviews.csv --out out

RSS counts a shared page once for each process that maps it; PSS, on Linux, counts it once.
"""

import subprocess
import sys
import time
from contextlib import suppress

import psutil


def main() -> None:
    started, peaks = time.perf_counter(), {"rss": 0, "pss": 0}
    with subprocess.Popen(sys.argv[1:]) as job:
        while job.poll() is None:
            totals = dict.fromkeys(peaks, 0)
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    memory = process.memory_full_info()
                    for kind in totals:
                        totals[kind] += getattr(memory, kind, 0)
            peaks = {kind: max(peaks[kind], totals[kind]) for kind in peaks}
            with suppress(subprocess.TimeoutExpired):
                job.wait(1)
    sizes = ", ".join(f"{kind.upper()} {peak / 1e9:.2f} GB" for kind, peak in peaks.items())
    print(f"{time.perf_counter() - started:.1f} s, peak {sizes}")
    sys.exit(job.returncode)


if __name__ == "__main__":
    main()
