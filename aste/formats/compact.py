"""Compact storage of weights, and the integer grid that it shares with the int8 engine."""

from collections.abc import Mapping, Sequence

import numpy as np

WEIGHT_LIMIT = 64
"""Without VNNI, x86 adds pairs of 8-bit products in 16 bits; weights this small cannot overflow."""
SCALE = ".row_scale"


def runs_in_int8(shape: Sequence[int]) -> bool:
    """Whether a linear layer's weight is large enough to repay quantizing its input."""
    return len(shape) == 2 and shape[0] >= 64 and shape[1] >= 256


def _quantize_rows(name: str, matrix: np.ndarray, limit: int) -> dict[str, np.ndarray]:
    scale = np.maximum(np.abs(matrix).max(1), 1e-12) / limit
    return {name: np.rint(matrix / scale[:, None]).astype(np.int8), name + SCALE: scale}


def compact(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Large matrices as int8 with a scale for each row, and the rest as float16."""
    stored: dict[str, np.ndarray] = {}
    for name, weight in weights.items():
        if name.endswith(("word_embeddings.weight", "tok_embeddings.weight")):
            stored |= _quantize_rows(name, weight, 127)
        elif runs_in_int8(weight.shape) and "embeddings" not in name:
            stored |= _quantize_rows(name, weight, WEIGHT_LIMIT)
        else:
            stored[name] = weight.astype(np.float16)
    return stored


def expand(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Float32 weights, from compact or plain storage."""
    weights = {name: array.astype(np.float32, copy=False) for name, array in stored.items()}
    for name in [name for name in weights if name.endswith(SCALE)]:
        weights[name.removesuffix(SCALE)] *= weights.pop(name)[:, None]
    return weights
