"""The transformer decoder. A model steers its cross-attention by putting a guide in the memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from topicsum.common.transformer.layers import (
    MASKED,
    AddNorm,
    AttentionLinear,
    BulkLinear,
    FeedForward,
    InputLayer,
    Project,
    TransformerShape,
    attend,
    merge_heads,
    split_heads,
    unadapted,
)
from topicsum.common.transformer.shortlist import Shortlist


class Attended(NamedTuple):
    context: Tensor  # [B, T, D], before the output projection
    residual: Tensor | None = None  # [B, T, D], added after it
    extra: Tensor | None = None  # [B, T, ?]; the last layer's is handed back to the model


class Guide(Protocol):
    def __call__(self, layer: int, state: Tensor, query: Tensor, keys: Tensor, values: Tensor) -> Attended | None:
        """Attend in the decoder's place, or return None to leave this layer alone."""


@dataclass
class Memory:
    """The encoded sources of one or more documents."""

    keys_values: list[tuple[Tensor, Tensor]]  # for each layer, 2 × [B, H, N, d]
    bias: Tensor  # [B, 1, 1, N]
    guide: Guide | None = None
    shortlist: Shortlist | None = None
    adapters: Sequence[Project] = ()
    """For each layer. Memories that are decoded together have the same."""

    def __len__(self) -> int:
        return len(self.bias)

    def attend(self, layer: int, state: Tensor, query: Tensor) -> Attended:
        keys, values = self.keys_values[layer]
        (query,) = split_heads(query, keys.shape[1])
        guided = self.guide(layer, state, query, keys, values) if self.guide else None
        return guided or Attended(merge_heads(attend(query, keys, values, self.bias)))


class Decoded(NamedTuple):
    states: Tensor  # [B, T, D]
    extra: Tensor | None


class CacheView(NamedTuple):
    """Where one pass stores its self-attention keys and values."""

    store: Tensor  # [layers, 2, B, H, capacity, d]
    positions: Tensor  # [B, T]


class DecoderLayer(nn.Module):
    def __init__(self, shape: TransformerShape, index: int) -> None:
        super().__init__()
        self.heads, self.index = shape.heads, index
        self.qkv = BulkLinear(shape.width, 3 * shape.width)
        self.out = BulkLinear(shape.width, shape.width)
        self.norm = AddNorm(shape)
        self.cross_query = AttentionLinear(shape.width, shape.width)
        self.cross_kv = AttentionLinear(shape.width, 2 * shape.width)
        self.cross_out = BulkLinear(shape.width, shape.width)
        self.cross_norm = AddNorm(shape)
        self.feed_forward = FeedForward(shape)

    def forward(self, state: Tensor, causal: Tensor, memories: Sequence[Memory], cache: CacheView | None) -> Decoded:
        project = memories[0].adapters[self.index] if memories[0].adapters else unadapted
        query, keys, values = split_heads(project("qkv", self.qkv, state), self.heads, 3)
        if cache is not None:
            slots = cache.positions[:, None, :, None].expand_as(keys)
            keys = cache.store[self.index, 0].scatter_(2, slots, keys)
            values = cache.store[self.index, 1].scatter_(2, slots, values)
        state = self.norm.merge(state, project("out", self.out, merge_heads(attend(query, keys, values, causal))))

        context, residual, extra = self._cross_attend(state, project("cross_query", self.cross_query, state), memories)
        assert context is not None
        update = project("cross_out", self.cross_out, context)
        state = self.cross_norm.merge(state, update if residual is None else update + residual)
        return Decoded(self.feed_forward(state, project), extra)

    def _cross_attend(self, state: Tensor, query: Tensor, memories: Sequence[Memory]) -> list[Tensor | None]:
        if len(memories) == 1 and len(memories[0]) == len(state):
            return list(memories[0].attend(self.index, state, query))
        # The beams of a document share its memory, so they are laid side by side along T.
        sizes = [len(memory) for memory in memories]
        by_document = state.reshape(sum(sizes), -1, state.shape[-1])
        groups = zip(memories, by_document.split(sizes), query.reshape(by_document.shape).split(sizes), strict=True)
        attended = [memory.attend(self.index, rows, query) for memory, rows, query in groups]

        def joined(parts: Sequence[Tensor | None]) -> Tensor | None:
            # A memory without a guide gives no residual, which is the same as one of zeros.
            like = next((part for part in parts if part is not None), None)
            if like is None:
                return None
            filled = [
                like.new_zeros(size, *like.shape[1:]) if p is None else p for p, size in zip(parts, sizes, strict=True)
            ]
            return torch.cat(filled).reshape(*state.shape[:2], -1)

        return [joined(parts) for parts in zip(*attended, strict=True)]


class Decoder(nn.Module):
    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        self.shape = shape
        self.input = InputLayer(shape)
        self.layers = nn.ModuleList(DecoderLayer(shape, index) for index in range(shape.layers))

    def project(self, nodes: Sequence[Tensor]) -> list[tuple[Tensor, Tensor]]:
        """Cross-attention keys and values, from the nodes [B, N, D] that each layer reads."""
        pairs = (
            split_heads(layer.get_submodule("cross_kv")(states), self.shape.heads, 2)
            for layer, states in zip(self.layers, nodes, strict=True)
        )
        return [(keys.contiguous(), values.contiguous()) for keys, values in pairs]

    def forward(self, embedded: Tensor, memories: Sequence[Memory], cache: CacheView | None = None) -> Decoded:
        """`memories` cover the rows of `embedded` [B, T, D] in order."""
        if cache is None:
            slots = torch.arange(embedded.shape[1], device=embedded.device)
            positions = slots[None]
        else:
            slots, positions = torch.arange(cache.store.shape[-2], device=embedded.device), cache.positions
        causal = torch.where(slots <= positions[:, None, :, None], 0.0, MASKED)  # [B, 1, T, slots]
        # Drafts may reach past the last position; the search never accepts those.
        decoded = Decoded(self.input(embedded, positions.clamp_max(self.shape.positions - 1)), None)
        for layer in self.layers:
            decoded = layer(decoded.states, causal, memories, cache)
        return decoded
