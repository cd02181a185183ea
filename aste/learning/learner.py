"""The training step, for one worker among any number."""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from more_itertools import constrained_batches
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from transformers import get_linear_schedule_with_warmup

from aste.learning.batches import collate, plan_epoch
from aste.learning.tables import Table
from aste.model.hardware import computing, has_fast_bf16
from aste.model.int8 import RoundedLinear, replace_large_layers
from aste.model.loss import boundary_loss
from aste.model.network import Network
from aste.settings import TrainingSettings

MAX_GRADIENT_NORM = 1.0
# Cells times their width. A batch with more is learnt in parts, which bounds its memory.
CPU_TABLE_VALUES, GPU_TABLE_VALUES = 2**23, 2**25


def _optimizer(network: Network, settings: TrainingSettings) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            pretrained = name.startswith("encoder.transformer.")
            rate = settings.encoder_learning_rate if pretrained else settings.table_learning_rate
            decay = settings.weight_decay if parameter.dim() > 1 else 0.0
            groups.setdefault((rate, decay), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": p, "lr": rate, "weight_decay": decay} for (rate, decay), p in groups.items()],
        fused=True,
    )


class Learner:
    """Trains a network on its device; data-parallel if a process group has been started.

    Every worker holds all tables and takes its share of each planned batch. So no table is dropped,
    all workers make the same number of steps, and the gradient does not depend on their number.
    """

    def __init__(self, network: Network, tables: Sequence[Table], settings: TrainingSettings):
        self.network, self.tables, self.settings = network, tables, settings
        self.device = next(network.parameters()).device
        self.bf16 = settings.precision == "bf16" or (
            settings.precision == "auto" and has_fast_bf16(self.device)
        )
        self.values_at_once = GPU_TABLE_VALUES if self.device.type == "cuda" else CPU_TABLE_VALUES
        if settings.compact:
            replace_large_layers(network, RoundedLinear)
        embeddings = network.encoder.transformer.get_input_embeddings()
        embeddings.requires_grad_(not settings.freeze_embeddings)

        self.rank, self.workers = 0, 1
        if torch.distributed.is_initialized():
            self.rank, self.workers = (
                torch.distributed.get_rank(),
                torch.distributed.get_world_size(),
            )
        self.replica: Any = network if self.workers == 1 else DistributedDataParallel(network)

        batches = math.ceil(len(tables) / settings.batch_size)
        self.epochs = max(settings.epochs, math.ceil(settings.min_steps / batches))
        self.steps = batches * self.epochs
        self.optimizer = _optimizer(network, settings)
        self.schedule = get_linear_schedule_with_warmup(
            self.optimizer, int(settings.warmup * self.steps), self.steps
        )

    @property
    def step(self) -> int:
        """How many of `steps` are done."""
        return int(self.schedule.last_epoch)

    def run_epoch(self, epoch: int) -> Iterator[tuple[int, float]]:
        """Yields, step by step, how many tables this worker learnt from and their summed loss."""
        self.network.train()
        torch.manual_seed(hash((self.settings.seed, epoch, self.rank)) % 2**63)
        lengths = [table.word_count for table in self.tables]
        for batch in plan_epoch(lengths, self.settings.batch_size, self.settings.seed, epoch):
            share = batch[self.rank :: self.workers]
            # A worker with no share must still join the gradient exchange, and adds zeros to it.
            tables = [self.tables[index] for index in (share if len(share) else batch[:1])]
            loss = self._learn(tables, self.workers / len(batch) if len(share) else 0.0)
            yield len(share), loss if len(share) else 0.0

    def _learn(self, tables: Sequence[Table], weight: float) -> float:
        def values(table: Table) -> int:
            return self.network.table_values(table.word_count)

        parts = list(constrained_batches(tables, self.values_at_once, get_len=values, strict=False))
        alpha, mean = self.settings.alpha, self.settings.loss == "mean"
        total = torch.zeros((), device=self.device)
        for index, part in enumerate(parts, 1):
            # Workers exchange gradients once a step, however many parts each has.
            hold_back = index < len(parts) and self.workers > 1
            with self.replica.no_sync() if hold_back else nullcontext():
                batch, gold = collate(part, self.device)
                with computing(self.device, self.bf16):
                    decoded = self.replica(batch, gold)
                loss = boundary_loss(decoded, gold, alpha, mean)
                torch.autograd.backward(loss * weight)
            total += loss.detach()
        nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.schedule.step()
        return total.item()

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {"network": self.network, "optimizer": self.optimizer, "schedule": self.schedule}
