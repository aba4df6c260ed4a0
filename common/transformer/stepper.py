"""Runs the transformer decoder a few tokens at a time for the search, on a static key-value cache."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from topicsum.common.transformer.decoder import CacheView, Decoder, Memory

Predict = Callable[[Tensor, Sequence[Memory], CacheView], Tensor]


class TransformerStepper:
    """Each document has a memory of its own, unpadded, so that its result does not depend on the rest of the batch."""

    def __init__(self, predict: Predict, decoder: Decoder, memories: Sequence[Memory], capacity: int) -> None:
        shape, like = decoder.shape, decoder.input.norm.weight
        self._predict = predict
        self._memories = list(memories)
        self._documents = list(range(len(memories)))  # of each row
        capacity = -(-capacity // 16) * 16
        self._store = like.new_zeros(shape.layers, 2, len(memories), shape.heads, capacity, shape.width // shape.heads)
        self._filled = torch.zeros(len(memories), dtype=torch.long, device=like.device)

    def step(self, tokens: Tensor) -> Tensor:
        device = self._store.device
        positions = self._filled[:, None] + torch.arange(tokens.shape[1], device=device)
        self._filled = self._filled + tokens.shape[1]
        return self._run(tokens.to(device), positions)

    def _run(self, tokens: Tensor, positions: Tensor) -> Tensor:
        # A multiple of 16 slots, so that a row's sums are taken in the same order in any batch.
        return self._predict_on(tokens, positions, -(-int(self._filled.max()) // 16) * 16)

    def _predict_on(self, tokens: Tensor, positions: Tensor, slots: int | None = None) -> Tensor:
        memories = [self._memories[document] for document in dict.fromkeys(self._documents)]
        return self._predict(tokens, memories, CacheView(self._store[..., :slots, :], positions))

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
