"""Topic-guided attention: a decoder layer looks at the topics first, and through them at the inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from topicsum.common.transformer.decoder import Attended
from topicsum.common.transformer.layers import attend, mask_bias, merge_heads
from topicsum.uss.graph_encoder import Graph

_SMALLEST = 1e-9  # keeps log(z_o e) finite
# Gates are stored divided by this, so that they can open within a short run at the other parts' learning rate.
GATE_GAIN = 10.0


class Routes(NamedTuple):
    """What stays the same for a layer throughout a summary."""

    topics: Tensor  # H_o, [B, K, width]
    topic_keys: Tensor  # H_o W_b
    similarity: Tensor  # [e_d ; e_s], [B, K, N_d + N_s]
    bias: Tensor  # [B, 1, 1, N_d + N_s]
    has_side: Tensor  # [B, 1, 1]
    document_nodes: int


class TopicAttention(nn.Module):
    """One decoder layer's guidance. `gated` starts it with no effect, for a pretrained decoder."""

    def __init__(self, decoder_width: int, heads: int, graph_width: int, gated: bool, direct: bool) -> None:
        super().__init__()
        self.gated, self.direct = gated, direct
        self.state_query = nn.Linear(decoder_width, graph_width, bias=False)  # W_a
        self.topic_key = nn.Linear(graph_width, graph_width, bias=False)  # W_b
        self.topic_out = nn.Linear(graph_width, decoder_width)
        if direct:
            self.route_gate = nn.Parameter(torch.full((heads, 1, 1), 0.0 if gated else 1 / GATE_GAIN))
        if gated:
            self.topic_gate = nn.Parameter(torch.zeros(1))
            self.side_gate = nn.Parameter(torch.zeros(heads, 1, 1))

    def routes(self, graph: Graph, document_bias: Tensor, document_mask: Tensor, side_mask: Tensor) -> Routes:
        def similarity(nodes: Tensor, mask: Tensor) -> Tensor:
            # e = softmax over nodes of H_o Hᵀ / √d
            scores = graph.topics @ nodes.mT / nodes.shape[-1] ** 0.5
            return (scores + mask_bias(mask)[:, 0]).softmax(-1).to(nodes.dtype)

        return Routes(
            graph.topics,
            self.topic_key(graph.topics),
            torch.cat([similarity(graph.document, document_mask), similarity(graph.side, side_mask)], -1),
            torch.cat([document_bias, mask_bias(side_mask)], -1),
            side_mask.any(1)[:, None, None],
            document_mask.shape[1],
        )

    def forward(self, routes: Routes, state: Tensor, query: Tensor, keys: Tensor, values: Tensor) -> Attended:
        # z_o = softmax((g W_a)(H_o W_b)ᵀ / √d), [B, T, K]
        scores = self.state_query(state) @ routes.topic_keys.mT / routes.topics.shape[-1] ** 0.5
        topic_attention = scores.softmax(-1)
        topic_context = self.topic_out(topic_attention @ routes.topics)  # c_o
        routed = (topic_attention @ routes.similarity).clamp_min(_SMALLEST).log()[:, None]  # log(z_o e)
        if self.direct:
            routed = GATE_GAIN * self.route_gate * routed
        else:
            query = query * 0
        bias = routed + routes.bias

        def context(nodes: slice, bias: Tensor) -> Tensor:
            return attend(query, keys[:, :, nodes], values[:, :, nodes], bias[..., nodes])

        document = context(slice(routes.document_nodes), bias)  # c_d
        if self.gated:
            # With its gate at 1, the side competes for attention as if it were part of the document.
            mixed = document + GATE_GAIN * self.side_gate * (context(slice(None), bias) - document)
            return Attended(merge_heads(mixed), GATE_GAIN * self.topic_gate * topic_context, topic_attention)
        side = merge_heads(context(slice(routes.document_nodes, None), bias)) * routes.has_side  # c_s
        contexts = torch.cat([topic_context, merge_heads(document), side, topic_attention], -1)
        return Attended(merge_heads(document) + side, topic_context, contexts)


@dataclass
class TopicGuide:
    """Guides the decoder layers that have a TopicAttention. The last K extra features are z_o."""

    layers: Mapping[int, tuple[TopicAttention, Routes]]

    def __call__(self, layer: int, state: Tensor, query: Tensor, keys: Tensor, values: Tensor) -> Attended | None:
        if layer not in self.layers:
            return None
        attention, routes = self.layers[layer]
        return attention.forward(routes, state, query, keys, values)
