"""What a device does well."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

# Not cuDNN's, which builds a kernel for each new shape of batch.
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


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
