"""Translates BART, BERT and DeBERTa checkpoints into this package's shapes and weight names."""

import json
from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional

from topicsum.common.errors import InputError, blame
from topicsum.common.hub import model_file
from topicsum.common.transformer.layers import TransformerShape, split_heads
from topicsum.common.transformer.loading import Weights

_BART_POSITION_OFFSET = 2

# Our name in a layer -> the checkpoint's modules that are stacked to make it.
_BART_ENCODER_LAYER = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.out_proj",),
    "norm": ("self_attn_layer_norm",),
    "feed_forward.up": ("fc1",),
    "feed_forward.down": ("fc2",),
    "feed_forward.norm": ("final_layer_norm",),
}
_BART_DECODER_LAYER = _BART_ENCODER_LAYER | {
    "cross_query": ("encoder_attn.q_proj",),
    "cross_kv": ("encoder_attn.k_proj", "encoder_attn.v_proj"),
    "cross_out": ("encoder_attn.out_proj",),
    "cross_norm": ("encoder_attn_layer_norm",),
}
_BERT_LAYER = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "out": ("attention.output.dense",),
    "norm": ("attention.output.LayerNorm",),
    "feed_forward.up": ("intermediate.dense",),
    "feed_forward.down": ("output.dense",),
    "feed_forward.norm": ("output.LayerNorm",),
}
_DEBERTA_LAYER = _BERT_LAYER | {"qkv": tuple(f"attention.self.{part}_proj" for part in ("query", "key", "value"))}


def read_config(model: str, *model_types: str) -> dict[str, Any]:
    path = model_file(model, "config.json")
    with blame(path, "not JSON", ValueError):
        config = json.loads(path.read_bytes())
    if config.get("model_type") not in model_types:
        raise InputError(f"{model}: a {' or '.join(model_types)} model is needed, not {config.get('model_type')}")
    activation = config.get("activation_function") or config.get("hidden_act") or config.get("feed_forward_proj")
    if activation not in ("gelu", "gated-gelu") or config.get("scale_embedding"):
        raise InputError(f"{model}: only models with GELU and unscaled embeddings can be loaded")
    return dict(config)


def bart_shape(config: dict[str, Any], stack: str) -> TransformerShape:
    return TransformerShape(
        width=config["d_model"],
        heads=config[f"{stack}_attention_heads"],
        feed_forward=config[f"{stack}_ffn_dim"],
        layers=config[f"{stack}_layers"],
        positions=config["max_position_embeddings"],
        dropout=config["dropout"],
    )


def bert_shape(config: dict[str, Any], positions: int = 0) -> TransformerShape:
    return TransformerShape(
        width=config["hidden_size"],
        heads=config["num_attention_heads"],
        feed_forward=config["intermediate_size"],
        layers=config["num_hidden_layers"],
        positions=max(positions, config["max_position_embeddings"]),
        dropout=config["hidden_dropout_prob"],
        norm_eps=config["layer_norm_eps"],
    )


def bart_weights(stored: Weights) -> Weights:
    stored = {name.removeprefix("model."): tensor for name, tensor in stored.items()}
    table = stored["shared.weight" if "shared.weight" in stored else "decoder.embed_tokens.weight"]
    weights = {"tokens.weight": table, "tokens.bias": stored.get("final_logits_bias", torch.zeros(1, len(table)))[0]}
    for stack, layer in (("encoder", _BART_ENCODER_LAYER), ("decoder", _BART_DECODER_LAYER)):
        weights[f"{stack}.input.positions.weight"] = stored[f"{stack}.embed_positions.weight"][_BART_POSITION_OFFSET:]
        weights |= _stacked(stored, f"{stack}.input.norm", [f"{stack}.layernorm_embedding"])
        weights |= _layers(stored, f"{stack}.layers", f"{stack}.layers", layer)
    return weights


def bert_weights(stored: Weights, positions: int = 0) -> Weights:
    stored = {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in stored.items()
    }
    # All text is of type 0, so that vector is folded into the positions. Positions past the table's end repeat it.
    table = stored["embeddings.position_embeddings.weight"] + stored["embeddings.token_type_embeddings.weight"][0]
    return {
        "source_tokens.weight": stored["embeddings.word_embeddings.weight"],
        "encoder.input.positions.weight": table[torch.arange(max(positions, len(table))) % len(table)],
        **_stacked(stored, "encoder.input.norm", ["embeddings.LayerNorm"]),
        **_layers(stored, "encoder.layers", "encoder.layer", _BERT_LAYER),
    }


def deberta_weights(stored: Weights, shape: TransformerShape) -> Weights:
    stored = {name.removeprefix("deberta."): tensor.float() for name, tensor in stored.items()}
    weights = {
        "source_tokens.weight": stored["embeddings.word_embeddings.weight"],
        **_stacked(stored, "encoder.norm", ["embeddings.LayerNorm"]),
        **_layers(stored, "encoder.layers", "encoder.layer", _DEBERTA_LAYER),
    }
    norm = stored["encoder.LayerNorm.weight"], stored["encoder.LayerNorm.bias"]
    distances = functional.layer_norm(stored["encoder.rel_embeddings.weight"], [shape.width], *norm, shape.norm_eps)
    for layer in (f"encoder.layers.{index}" for index in range(shape.layers)):
        projected = functional.linear(distances[None], weights[f"{layer}.qkv.weight"], weights[f"{layer}.qkv.bias"])
        queries, keys, _ = split_heads(projected, shape.heads, 3)
        weights |= {
            f"{layer}.distance_queries": queries[0].contiguous(),
            f"{layer}.distance_keys": keys[0].contiguous(),
        }
    return weights


def _layers(stored: Weights, ours: str, theirs: str, names: dict[str, Any]) -> Weights:
    indices = {name.removeprefix(f"{theirs}.").split(".")[0] for name in stored if name.startswith(f"{theirs}.")}
    weights: Weights = {}
    for index in indices:
        for name, parts in names.items():
            weights |= _stacked(stored, f"{ours}.{index}.{name}", [f"{theirs}.{index}.{part}" for part in parts])
    return weights


def _stacked(stored: Weights, ours: str, theirs: Sequence[str]) -> Weights:
    def stack(kind: str) -> torch.Tensor:
        parts = [stored[f"{name}.{kind}"] for name in theirs]
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    return {f"{ours}.{kind}": stack(kind) for kind in ("weight", "bias")}
