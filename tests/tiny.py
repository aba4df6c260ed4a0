"""Tiny models and data that tests build for themselves."""

import json
import random
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

ROOT = Path(__file__).parent.parent
TRAM = (ROOT / "examples" / "tram.txt").read_text(encoding="utf-8")

COLOURS = ["red", "green", "blue", "yellow"]
THINGS = ["apple", "boat", "cloud", "door", "engine", "forest", "garden", "house"]
WORDS = [*COLOURS, *THINGS, "the", "is", "and", "near", "."]


def word_tokenizer(special, begin, end, unknown):
    vocabulary = {token: index for index, token in enumerate([*special, *WORDS])}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token=unknown))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(special)
    frame = [(token, vocabulary[token]) for token in (begin, end)]
    tokenizer.post_processor = processors.TemplateProcessing(f"{begin} $A {end}", special_tokens=frame)
    return tokenizer


def save_bart(folder):
    from transformers import BartConfig, BartForConditionalGeneration, PreTrainedTokenizerFast

    tokenizer = word_tokenizer(["<s>", "<pad>", "</s>", "<unk>"], "<s>", "</s>", "<unk>")
    stacks = {"layers": 2, "attention_heads": 2, "ffn_dim": 64}
    sizes = {f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in stacks.items()}
    config = BartConfig(
        vocab_size=tokenizer.get_vocab_size(), d_model=32, dropout=0.0, init_std=0.15, forced_eos_token_id=None, **sizes
    )
    torch.manual_seed(0)
    BartForConditionalGeneration(config).save_pretrained(folder)
    names = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names).save_pretrained(folder)
    return str(folder)


def save_bert(folder):
    from transformers import BertConfig, BertModel

    tokenizer = word_tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]"], "[CLS]", "[SEP]", "[UNK]")
    config = BertConfig(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=32,
        hidden_dropout_prob=0.0,
        initializer_range=0.1,
    )
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)


def uss_settings(backbone, preset="pretrained", **changes):
    return {
        "preset": preset,
        "backbone": backbone,
        "document_tokens": 48,
        "summary_tokens": 8,
        "decoder": {"width": 32, "layers": 1, "heads": 2, "feed_forward": 64, "dropout": 0},
        "graph": {"layers": 1, "width": 16, "heads": 2, "feed_forward": 32, "dropout": 0},
        "topics": {"count": 4, "words": 50, "hidden": 16, "dropout": 0},
    } | changes


def uss(backbone, preset="pretrained", open_gates=False, **changes):
    from topicsum.uss.model import USS

    model = USS.create(USS.Config(**uss_settings(backbone, preset, vision={"width": 6}, **changes)), WORDS)
    for name, parameter in model.named_parameters():
        if open_gates and name.endswith("gate"):
            parameter.data.fill_(0.05)
    return model.eval()


def text(chance, sentences):
    return " ".join(f"the {chance.choice(THINGS)} is {chance.choice(COLOURS)}." for _ in range(sentences))


def mixed_sources():
    """Rows of different lengths, with a text side, pictures, both and none."""
    from topicsum.common.model import Source

    chance, generator = random.Random(0), torch.Generator().manual_seed(0)
    sides = [("red apple", 0), ("", 3), ("", 0), ("the blue boat near the door", 1)]
    return [
        Source(
            [text(chance, 2 + row)],
            side,
            torch.randn(count, 6, generator=generator) if count else None,
            text(chance, 1),
        )
        for row, (side, count) in enumerate(sides)
    ]


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def rows(count, seed=0):
    """The summary is the document's first sentence."""
    chance = random.Random(seed)
    documents = [text(chance, chance.randint(2, 5)) for _ in range(count)]
    return [
        {
            "id": f"row{number}",
            "document": document,
            "side": chance.choice(THINGS),
            "summary": document.split(".")[0] + ".",
        }
        for number, document in enumerate(documents)
    ]


def write_video(path, frames, codec="libx264", times=None, rotation=0, options=None, muxer=None):
    """`times` are in milliseconds."""
    with av.open(str(path), "w", options=muxer or {}) as container:
        height, width = frames[0].shape[:2]
        stream = container.add_stream(codec, rate=25, options=options or {}, width=width, height=height)
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            if times:
                frame.pts, frame.time_base = times[number], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
