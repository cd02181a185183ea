"""Time and memory of stripe attention and of full attention, by the length of a sentence.

    python -m benchmarks.attention

One sentence's attention in one T-T layer, at the `tt` preset's sizes and in float32, planning
included. Memory is the peak of PyTorch's allocations, without the queries, keys and values.
The last row is the fitted exponent: 2 where a cost grows as n², and 4 where it grows as n⁴.
"""

import argparse
import os
import timeit
from collections.abc import Callable
from functools import partial
from itertools import accumulate

import numpy as np
import psutil
import torch
from torch import Tensor
from torch.profiler import ProfilerActivity, profile

from aste.model.grid import Grid
from aste.model.stripes import Stripes, plan_full, plan_stripes, stripe_attention
from aste.settings import preset_settings
from benchmarks.timing import print_header, print_row

LENGTHS = (16, 24, 32, 48, 64, 80, 96, 112, 128)
SIZES = preset_settings("tt").model


def peak_bytes(work: Callable[[], object]) -> int:
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiler:
        work()
    assert profiler.profiler is not None
    events = [e for e in profiler.profiler.kineto_results.events() if e.name() == "[memory]"]
    return max(accumulate(e.nbytes() for e in sorted(events, key=lambda e: e.start_ns())))


@torch.inference_mode()
def measure(plan: Callable[[Grid], Stripes], words: int) -> tuple[float, float]:
    """Milliseconds, the best of three runs, and mebibytes."""
    query, key, value = torch.randn(3, SIZES.heads, words**2, SIZES.table_width // SIZES.heads)

    def attend() -> Tensor:
        grid = Grid.of(torch.ones(1, words, dtype=torch.bool))
        return stripe_attention(query, key, value, plan(grid))

    return 1000 * min(timeit.repeat(attend, repeat=3, number=1)), peak_bytes(attend) / 2**20


def exponents(costs: dict[int, tuple[float, float]]) -> list[str]:
    if len(costs) < 2:
        return ["", ""]
    slopes = np.polyfit(np.log(list(costs)), np.log(list(costs.values())), 1)[0]
    return [f"{slope:.2f}" for slope in slopes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    spare = min(6, psutil.virtual_memory().available / 2**31)
    parser.add_argument("--gib", type=float, default=spare, help="the most for full attention")
    options = parser.parse_args()
    os.environ["KINETO_LOG_LEVEL"] = "6"  # The profiler would log every start and stop.

    b, w = SIZES.block_width, SIZES.window_width
    stripes = partial(plan_stripes, block_width=b, window_width=w, shift=b // 2)
    stripe, full = {}, {}
    print_header("Words", "Stripe, ms", "Stripe, MiB", "Full, ms", "Full, MiB")
    for words in LENGTHS:
        stripe[words] = measure(stripes, words)
        # Two float32 arrays of scores exist at once.
        if 2 * 4 * SIZES.heads * words**4 <= options.gib * 2**30:
            full[words] = measure(plan_full, words)
        cells = [f"{cost:,.0f}" for cost in (*stripe[words], *full.get(words, ()))]
        print_row(words, *cells, *["too large"] * (4 - len(cells)))
    print_row("Exponent", *exponents(stripe), *exponents(full))


if __name__ == "__main__":
    main()
