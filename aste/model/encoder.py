"""From pieces to one vector a word."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from aste.settings import ModelSettings
from aste.text.pieces import FIRST_SLOT, PADDING, Batch


class WordEncoder(nn.Module):
    """A pretrained transformer whose outputs are averaged over each word's pieces."""

    def __init__(self, transformer: PreTrainedModel, settings: ModelSettings) -> None:
        super().__init__()
        transformer.register_module("pooler", None)  # It feeds a sentence classifier, unused here.
        self.transformer = transformer
        hidden = transformer.config.hidden_size
        self.width: int = settings.word_width or hidden
        self.slots = 2 * len(settings.channels)
        self.dropout = nn.Dropout(settings.dropout)
        self.narrow = nn.Linear(hidden, self.width) if settings.word_width else nn.Identity()

    def forward(self, batch: Batch[Tensor]) -> tuple[Tensor, Tensor]:
        """Returns the words `[batch, words, width]` and the mask slots `[batch, slots, width]`."""
        # The exported graph is given sentences of one length, and so needs no mask.
        mask = None if torch.compiler.is_exporting() else batch.word_of_piece != PADDING
        pieces = self.transformer(input_ids=batch.piece_ids, attention_mask=mask).last_hidden_state
        pieces = self.narrow(self.dropout(pieces))
        words = torch.arange(batch.is_word.shape[1], device=pieces.device)
        slots = FIRST_SLOT - torch.arange(self.slots, device=pieces.device)

        def average(owners: Tensor) -> Tensor:
            member = (batch.word_of_piece[:, None, :] == owners[None, :, None]).to(pieces.dtype)
            return (member @ pieces) / member.sum(2, keepdim=True).clamp(min=1)

        return average(words), average(slots)
