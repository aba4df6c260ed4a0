"""The transformer encoder."""

from torch import Tensor, nn

from topicsum.common.transformer.layers import (
    AddNorm,
    BulkLinear,
    FeedForward,
    InputLayer,
    TransformerShape,
    attend,
    mask_bias,
    merge_heads,
    split_heads,
)


class EncoderLayer(nn.Module):
    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.qkv = BulkLinear(shape.width, 3 * shape.width)
        self.out = BulkLinear(shape.width, shape.width)
        self.norm = AddNorm(shape)
        self.feed_forward = FeedForward(shape)

    def forward(self, state: Tensor, bias: Tensor | None) -> Tensor:
        query, keys, values = split_heads(self.qkv(state), self.heads, 3)
        context = merge_heads(attend(query, keys, values, bias))
        return self.feed_forward(self.norm.merge(state, self.out(context)))


class Encoder(nn.Module):
    def __init__(self, shape: TransformerShape) -> None:
        super().__init__()
        self.input = InputLayer(shape)
        self.layers = nn.ModuleList(EncoderLayer(shape) for _ in range(shape.layers))

    def forward(self, embedded: Tensor, mask: Tensor, positions: Tensor | None = None) -> Tensor:
        """[B, N, D] -> [B, N, D]. The mask is [B, N], or [B, N, N] where several texts share a row."""
        bias = None if mask.all() else mask_bias(mask)
        state = self.input(embedded, positions)
        for layer in self.layers:
            state = layer(state, bias)
        return state
