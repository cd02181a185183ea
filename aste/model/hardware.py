"""What a device does well."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

# Not cuDNN's, which builds a kernel for each new shape of batch.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**33),
    "MALLOC_ARENA_MAX": "1",  # Other threads' arenas cannot hold a large tensor.
    # Cached small blocks would keep freed tensors from merging, and the heap would grow for ever.
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0:glibc.malloc.hugetlb=1",
}
"""The environment for training on a CPU. Without it, each step's tensors cost new page faults."""


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


@contextmanager
def computing(device: torch.device, bf16: bool) -> Iterator[None]:
    """The context of a forward pass."""
    with torch.autocast(device.type, torch.bfloat16, enabled=bf16), sdpa_kernel(ATTENTION_KERNELS):
        yield
