"""A text as the image-text model sees it: short passages, each with a cheap estimate of its vector."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from topicsum.common.text.blocks import Kind
from topicsum.common.text.embedding import ENGLISH, MULTILINGUAL
from topicsum.common.text.units import Unit
from topicsum.common.text.words import count_words
from topicsum.common.transformer.loading import read_weights
from topicsum.kinds import SHIPPED
from topicsum.pipeline.material import Text

MAPS = Path("pictures", "maps.safetensors")  # among the shipped weights

_WORDS = 40  # about what the model reads
_FEW_WORDS = 15


def short_passages(units: Sequence[Unit]) -> list[range]:
    """Runs of units. A new paragraph starts a new one, unless it goes on a list or follows only a few words."""
    passages, first, words = [], 0, 0
    for index, unit in enumerate(units):
        own, last = count_words(unit.text), units[index - 1]
        is_apart = (unit.document, unit.heading, unit.kind) != (last.document, last.heading, last.kind)
        is_new = unit.paragraph != last.paragraph and unit.kind is Kind.PARAGRAPH and words >= _FEW_WORDS
        if index and (is_apart or is_new or words + own > _WORDS):
            passages.append(range(first, index))
            first, words = index, 0
        words += own
    return [*passages, range(first, len(units))]


def passage_text(units: Sequence[Unit], passage: range) -> str:
    return " ".join(units[index].text for index in passage)


def passage_vectors(unit_vectors: Tensor, units: Sequence[Unit], passages: Sequence[range]) -> Tensor:
    """In the sentence encoder's space, without running it again."""
    weighted = unit_vectors * torch.tensor([count_words(unit.text) for unit in units]).clamp_min(1).sqrt()[:, None]
    return functional.normalize(torch.stack([weighted[passage.start : passage.stop].sum(0) for passage in passages]))


class Passages:
    def __init__(self, text: Text) -> None:
        self._units, self.ranges = text.units, short_passages(text.units)
        vectors = passage_vectors(text.features.vectors, text.units, self.ranges)
        self.estimates = estimated_vectors(vectors, text.is_english)

    def text_of(self, number: int) -> str:
        return passage_text(self._units, self.ranges[number])


def estimated_vectors(sentence_vectors: Tensor, is_english: bool) -> Tensor:
    """What the image-text model would make of the texts that the sentence encoder gave these vectors for."""
    affine = shipped_vectors()[ENGLISH if is_english else MULTILINGUAL]
    return functional.normalize(sentence_vectors @ affine[:-1] + affine[-1])


@cache
def shipped_vectors() -> dict[str, Tensor]:
    """An affine map for each sentence encoder; and descriptions of pictures of "writing" and of a "scene"."""
    return {name: tensor.float() for name, tensor in read_weights(SHIPPED / MAPS).items()}
