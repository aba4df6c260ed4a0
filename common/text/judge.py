"""Asks a Flan-T5 a yes-or-no question. Only the first token of its reply is needed, so nothing is decoded."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from topicsum.common.hub import WEIGHTS, model_file
from topicsum.common.text.vocabulary import load_tokenizer
from topicsum.common.transformer.layers import (
    BulkLinear,
    TokenTable,
    by_length,
    mask_bias,
    merge_heads,
    split_heads,
)
from topicsum.common.transformer.loading import Weights, choose_precision, fill
from topicsum.common.transformer.pretrained import read_config


class _Layer(nn.Module):
    """An encoder layer or, given the encoder's states, a decoder layer at its first position."""

    def __init__(self, config: dict[str, Any], is_decoder: bool) -> None:
        super().__init__()
        width, self.heads = config["d_model"], config["num_heads"]
        inner = self.heads * config["d_kv"]
        self.norms = nn.ModuleList(nn.RMSNorm(width, config["layer_norm_epsilon"]) for _ in range(2 + is_decoder))
        # A lone token attends only to itself, which is one linear map.
        self.to_self = BulkLinear(width, width) if is_decoder else None
        self.query, self.key_value = BulkLinear(width, inner), BulkLinear(width, 2 * inner)
        self.out, self.up = BulkLinear(inner, width), BulkLinear(width, 2 * config["d_ff"])
        self.down = nn.Linear(config["d_ff"], width, bias=False)  # Its inputs have outliers that int8 cannot hold.

    def forward(self, state: Tensor, bias: Tensor, encoded: Tensor | None = None) -> Tensor:
        if self.to_self:
            state = state + self.to_self(self.norms[0](state))
        normed = self.norms[-2](state)
        (query,) = split_heads(self.query(normed), self.heads)
        keys, values = split_heads(self.key_value(normed if encoded is None else encoded), self.heads, 2)
        state = state + self.out(
            merge_heads(functional.scaled_dot_product_attention(query, keys, values, bias, scale=1))
        )
        gate, value = self.up(self.norms[-1](state)).chunk(2, -1)
        return state + self.down(functional.gelu(gate, approximate="tanh") * value)


class Judge(nn.Module):
    def __init__(self, model: str, precision: str | None = None) -> None:
        super().__init__()
        self.config = config = read_config(model, "t5")
        self.tokenizer = load_tokenizer(model)
        self.tokenizer.enable_truncation(512, direction="left")  # The question stands last.
        with torch.device("meta"):
            self.tokens = TokenTable(config["d_model"], config["vocab_size"])
            self.distances = nn.Parameter(torch.empty(config["relative_attention_num_buckets"], config["num_heads"]))
            self.encoder = nn.ModuleList(_Layer(config, False) for _ in range(config["num_layers"]))
            self.decoder = nn.ModuleList(_Layer(config, True) for _ in range(config["num_decoder_layers"]))
            self.norms = nn.ModuleList(nn.RMSNorm(config["d_model"], config["layer_norm_epsilon"]) for _ in range(2))
            self.yes_over_no = nn.Parameter(torch.empty(config["d_model"]))
        fill(self, model_file(model, WEIGHTS), choose_precision(precision, torch.device("cpu")), self._weights)

    @torch.no_grad()
    def forward(self, prompts: Sequence[str]) -> Tensor:
        """The log-odds of "yes", [prompts]."""
        return by_length([encoding.ids for encoding in self.tokenizer.encode_batch_fast(list(prompts))], self._run)

    def _run(self, rows: list[int], ids: Tensor, mask: Tensor) -> Tensor:
        encoded, padding = self.tokens.embed(ids), mask_bias(mask)
        bias = padding + self._distance_bias(ids.shape[1])
        for layer in self.encoder:
            encoded = layer(encoded, bias)
        encoded = self.norms[0](encoded)
        state = self.tokens.embed(torch.full((len(rows), 1), self.config["decoder_start_token_id"]))
        for layer in self.decoder:
            state = layer(state, padding, encoded)
        return self.norms[1](state[:, 0]) @ self.yes_over_no

    def _distance_bias(self, length: int) -> Tensor:
        """[H, N, N]. Each direction has half of the buckets: one for each near token, then ones that grow."""
        places, side = torch.arange(length), len(self.distances) // 2
        distance, near = places - places[:, None], side // 2
        growth = (distance.abs().clamp_min(near) / near).log() / math.log(
            self.config["relative_attention_max_distance"] / near
        )
        far = (near + growth * (side - near)).long().clamp_max(side - 1)
        return self.distances[side * (distance > 0) + torch.where(distance.abs() < near, distance.abs(), far)].permute(
            2, 0, 1
        )

    def _weights(self, stored: Weights) -> Weights:
        yes, no = (stored["lm_head.weight"][self.tokenizer.encode(word).ids[0]] for word in ("yes", "no"))
        weights = {
            "tokens.weight": stored["shared.weight"],
            "distances": stored["encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight"],
            "yes_over_no": yes - no,
        }
        for number, stack in enumerate(("encoder", "decoder")):
            weights[f"norms.{number}.weight"] = stored[f"{stack}.final_layer_norm.weight"]
            for index in range(len(getattr(self, stack))):
                layer = _layer_weights(stored, f"{stack}.block.{index}.layer", is_decoder=bool(number))
                weights |= {f"{stack}.{index}.{name}.weight": tensor for name, tensor in layer.items()}
        biases = {
            name: torch.zeros(tensor.shape) for name, tensor in self.state_dict().items() if name.endswith("bias")
        }
        return weights | biases


def _layer_weights(stored: Weights, block: str, is_decoder: bool) -> Weights:
    def stacked(part: str, *names: str) -> Tensor:
        return torch.cat([stored[f"{block}.{part}.{name}.weight"] for name in names])

    attention = "1.EncDecAttention" if is_decoder else "0.SelfAttention"
    feed_forward = f"{1 + is_decoder}.DenseReluDense"
    weights = {
        "query": stacked(attention, "q"),
        "key_value": stacked(attention, "k", "v"),
        "out": stacked(attention, "o"),
        "up": stacked(feed_forward, "wi_0", "wi_1"),
        "down": stacked(feed_forward, "wo"),
        **{f"norms.{number}": stacked(str(number), "layer_norm") for number in range(2 + is_decoder)},
    }
    if is_decoder:
        weights["to_self"] = stacked("0.SelfAttention", "o") @ stacked("0.SelfAttention", "v")
    return weights


@cache
def judge(model: str) -> Judge:
    return Judge(model)
