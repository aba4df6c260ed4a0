"""A small classifier of short texts, on their embeddings and their words."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from topicsum.common.text.words import terms

_SLOTS = 8192  # that words are hashed into
_GAIN = 2.0  # unit vectors have small entries
_OPENING = 3  # words, which tell "How does it fold" from "How to fold it"


class Labeller(nn.Module):
    """Each label has a logit of its own. Without `reads_words` it works in any language that its encoder knows."""

    def __init__(self, labels: Sequence[str], width: int, reads_words: bool) -> None:
        super().__init__()
        self.labels, self.reads_words = list(labels), reads_words
        self.from_meaning = nn.Linear(width, len(labels))
        self.from_words = nn.Parameter(torch.zeros(_SLOTS if reads_words else 1, len(labels)))

    def forward(self, texts: Sequence[str], vectors: Tensor) -> Tensor:
        """Logits, [texts, labels]."""
        return self.score(self.words_of(texts), vectors)

    def score(self, words: tuple[Tensor, Tensor, Tensor], vectors: Tensor) -> Tensor:
        ids, offsets, weights = words
        bags = functional.embedding_bag(ids, self.from_words, offsets, mode="sum", per_sample_weights=weights)
        return self.from_meaning(_GAIN * vectors) + bags

    def words_of(self, texts: Sequence[str]) -> tuple[Tensor, Tensor, Tensor]:
        bags = [_slots(text) if self.reads_words else [0] for text in texts]
        weights = [len(bag) ** -0.25 for bag in bags for _ in bag]
        ids = torch.tensor([slot for bag in bags for slot in bag], dtype=torch.long)
        return ids, torch.tensor([0, *accumulate(map(len, bags[:-1]))]), torch.tensor(weights)


def _slots(text: str) -> list[int]:
    words = ["0" if word.isdigit() else word[:7] for word in terms(text)]
    openings = [f"^{' '.join(words[:size])}" for size in range(1, _OPENING + 1)]
    return sorted({_slot(gram) for gram in (*words, *map(" ".join, pairwise(words)), *openings)})


@lru_cache(maxsize=1 << 16)
def _slot(gram: str) -> int:
    return zlib.crc32(gram.encode()) % _SLOTS
