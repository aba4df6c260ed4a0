"""Runs the transformer decoder a few tokens at a time for the search, on a static key-value cache."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from common.transformer.decoder import CacheView, Memory
from common.transformer.layers import TransformerShape

Predict = Callable[[Tensor, Sequence[Memory], CacheView], Tensor]


class TransformerStepper:
    """Each document has a memory of its own, unpadded, so that its result does not depend on the rest of the batch."""

    def __init__(self, predict: Predict, shape: TransformerShape, memories: Sequence[Memory], capacity: int) -> None:
        self._predict = predict
        self._memories = list(memories)
        self._documents = list(range(len(memories)))  # of each row
        like = memories[0].keys_values[0][0]
        self._store = like.new_zeros(shape.layers, 2, len(memories), shape.heads, capacity, shape.width // shape.heads)
        self._filled = torch.zeros(len(memories), dtype=torch.long, device=like.device)

    def step(self, tokens: Tensor) -> Tensor:
        device = self._store.device
        positions = self._filled[:, None] + torch.arange(tokens.shape[1], device=device)
        self._filled = self._filled + tokens.shape[1]
        memories = [self._memories[document] for document in dict.fromkeys(self._documents)]
        return self._predict(tokens.to(device), memories, CacheView(self._store, positions))

    def keep(self, rows: list[int]) -> None:
        if len(rows) == len(self._documents):
            used = self._store[..., : int(self._filled.max()), :]
            moves = [(row, origin) for row, origin in enumerate(rows) if row != origin]
            used[:, :, [row for row, _ in moves]] = used[:, :, [origin for _, origin in moves]]
        else:
            self._store = self._store[:, :, rows]
        self._filled = self._filled[rows]
        self._documents = [self._documents[row] for row in rows]

    def rewind(self, counts: list[int]) -> None:
        self._filled = self._filled - self._filled.new_tensor(counts)
