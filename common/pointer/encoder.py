"""A bidirectional GRU over texts of different lengths."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Encoded(NamedTuple):
    states: Tensor  # [texts, N, hidden]
    final: Tensor  # [texts, hidden]


class BiGRU(nn.Module):
    """Two GRUs over padded rows, one of them reversed. On a CPU, packed sequences train many times slower."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.GRU(inputs, hidden // 2, batch_first=True)
        self.backwards = nn.GRU(inputs, hidden // 2, batch_first=True)

    def forward(self, vectors: Tensor, mask: Tensor) -> Encoded:
        rows, last = torch.arange(len(mask), device=mask.device), mask.sum(1) - 1
        mirrored = rows[:, None], (last[:, None] - torch.arange(mask.shape[1], device=mask.device)) % mask.shape[1]
        ahead, behind = self.forwards(vectors)[0], self.backwards(vectors[mirrored])[0]
        final = torch.cat([ahead[rows, last], behind[rows, last]], -1) * mask.any(1, keepdim=True)
        return Encoded(torch.cat([ahead, behind[mirrored]], -1), final)
