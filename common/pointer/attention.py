"""Additive attention scores, without ever holding the [M, N, width] tensor that defines them."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

_CPU_CELLS, _GPU_CELLS = 1 << 18, 1 << 26  # a piece's size; on the CPU it stays in the cache


def additive_scores(queries: Tensor, keys: Tensor, vector: Tensor) -> Tensor:
    """vᵀ tanh(q + k) for every pair: [M, A], [N, A], [A] -> [M, N]"""
    with torch.autocast(keys.device.type, enabled=False):
        return _AdditiveScores.apply(queries.to(vector), keys.to(vector), vector)


class _AdditiveScores(torch.autograd.Function):
    """Works with σ, which is quicker: tanh(x) = 2 σ(2x) − 1."""

    @staticmethod
    def forward(ctx: Any, queries: Tensor, keys: Tensor, vector: Tensor) -> Tensor:
        ctx.save_for_backward(queries, keys, vector)
        return 2 * torch.cat([gate @ vector for _, gate in _pieces(queries, keys)]).T - vector.sum()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        queries, keys, vector = ctx.saved_tensors
        to_queries, to_keys, to_vector = torch.zeros_like(queries), torch.empty_like(keys), torch.zeros_like(vector)
        gradient = gradient.T.contiguous()
        for piece, gate in _pieces(queries, keys):
            to_vector.addmv_(gate.flatten(0, 1).T, gradient[piece].flatten())
            slope = torch.ops.aten.sigmoid_backward(gradient[piece, :, None], gate)
            to_queries += slope.sum(0)
            to_keys[piece] = slope.sum(1)
        return 4 * vector * to_queries, 4 * vector * to_keys, 2 * to_vector - gradient.sum()


def _pieces(queries: Tensor, keys: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """Some keys at a time, with σ(2q + 2k) [keys, M, A]."""
    size = max(1, (_GPU_CELLS if keys.is_cuda else _CPU_CELLS) // queries.numel())
    doubled = 2 * queries
    for start in range(0, len(keys), size):
        piece = slice(start, start + size)
        yield piece, torch.add(doubled, keys[piece, None], alpha=2).sigmoid_()
