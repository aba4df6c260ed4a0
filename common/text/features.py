"""What a salience model knows about each sentence, apart from its embedding."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex
import torch
from torch import Tensor
from torch.nn import functional

from topicsum.common.text.english import NEEDS_CONTEXT, PERSONAL
from topicsum.common.text.sentences import ends_sentence, split_sentences
from topicsum.common.text.units import Unit
from topicsum.common.text.words import count_words, stems, terms

FORM_FEATURES, CONTENT_FEATURES, POSITION_FEATURES, SIDE_FEATURES, MATCH_FEATURES = 9, 6, 6, 13, 5

_CAPITALIZED = regex.compile(r" \p{Lu}")
_DIGITS = regex.compile(r"\d+")
_REACHES = (1, 4, 12)  # sentences, over which relevance spreads to neighbours


class SentenceFeatures:
    """Each method gives [sentences, features], and takes time in proportion to the text."""

    def __init__(self, sentences: Sequence[Unit], vectors: Tensor) -> None:
        self.sentences, self.vectors = sentences, vectors
        self.stems = [set(stems(sentence.text)) for sentence in sentences]
        self.spread = Counter(stem for group in self.stems for stem in group)
        self.lengths = torch.tensor([float(count_words(sentence.text)) for sentence in sentences])

    def form(self) -> Tensor:
        return torch.tensor(
            [
                (
                    math.log1p(length) - 3,
                    length < 6,
                    len(group) / max(length, 1),
                    ends_sentence(text),
                    text.endswith("?"),
                    text[0] in "\"'“‘",
                    bool(NEEDS_CONTEXT.match(text)) + 0.5 * bool(PERSONAL.search(text)),
                    min(1, 2 * len(_CAPITALIZED.findall(text)) / max(length, 1)),
                    min(len(_DIGITS.findall(text)), 3) / 3,
                )
                for (text, *_), length, group in zip(self.sentences, self.lengths.tolist(), self.stems, strict=True)
            ]
        )

    def content(self) -> Tensor:
        """How central each sentence is, by meaning and by its words."""
        centrality = self.vectors @ functional.normalize(self.lengths.clamp_max(30) @ self.vectors, dim=0)
        repeated = torch.tensor(
            [sum(math.log(self.spread[stem]) for stem in sorted(group)) for group in self.stems]
        ).float()
        density = repeated / torch.tensor([len(group) + 2 for group in self.stems])
        size = torch.full_like(centrality, min(math.log(len(centrality)), 6) - 3.5)
        near = (self.vectors * functional.normalize(smoothed(self.vectors, 4) - self.vectors / 9)).sum(1)
        return torch.stack(
            [2 * centrality, standardized(centrality), standardized(repeated), standardized(density), near, size], 1
        )

    def position(self) -> Tensor:
        place = torch.tensor([float(sentence.position) for sentence in self.sentences])
        openings = torch.arange(len(place)) - place.long()
        like_opening = (self.vectors * self.vectors[openings]).sum(1)
        seen: set[str] = set()
        novelty = []
        for group in self.stems:
            novelty.append(sum(self.spread[stem] > 1 for stem in group - seen) / 8)
            seen |= group
        columns = [
            place == 0,
            1 / (1 + place),
            (-place / 4).exp(),
            (-place / 16).exp(),
            like_opening,
            torch.tensor(novelty),
        ]
        return torch.stack(columns, 1)

    def side(self, vector: Tensor, text: str) -> tuple[Tensor, Tensor]:
        """Each sentence's relevance to one side, and [MATCH_FEATURES] on how well the side fits the text at all."""
        similarity = self.vectors @ vector
        wanted = sorted(set(stems(text)))
        rarity = {stem: math.log((len(self.stems) + 1) / (self.spread[stem] + 0.5)) for stem in wanted}
        shared = torch.tensor([float(sum(rarity[stem] for stem in wanted if stem in group)) for group in self.stems])
        overlap = shared / max(sum(rarity[stem] for stem in wanted if stem in self.spread), 3.0)
        # Sentences like the best matches are relevant too, even where they do not resemble the side.
        feedback = self.vectors @ functional.normalize((15 * similarity).softmax(0) @ self.vectors, dim=0)
        weight = self.lengths.clamp_max(12)[:, None]
        pair = torch.stack([similarity, overlap], 1)
        nearby = [standardized(smoothed(pair * weight, reach) / smoothed(weight, reach)) for reach in _REACHES]
        own = [2 * similarity, 4 * (similarity - similarity.max()), standardized(similarity), 2 * overlap]
        own += [standardized(overlap), 2 * feedback, standardized(feedback)]
        found = sum(stem in self.spread for stem in wanted) / max(len(wanted), 1)
        best = similarity.topk(min(5, len(similarity))).values
        match = [4 * best[0], 4 * best.mean(), 4 * similarity.mean(), found, math.log1p(len(wanted)) / 2]
        return torch.cat([torch.stack(own, 1), *nearby], 1), torch.tensor(match)

    def oracle(self, summary: str) -> Tensor:
        """The training target [sentences]: each summary sentence spreads its weight over those that it overlaps."""
        return functional.normalize(self.oracles(split_sentences(summary)).sum(0), p=1, dim=0)

    def oracles(self, lines: Sequence[str]) -> Tensor:
        """[lines, sentences]. A row sums to the best overlap that its line has."""
        own = [grams(sentence.text) for sentence in self.sentences]
        targets = torch.zeros(len(lines), len(own))
        for target, line in zip(targets, lines, strict=True):
            wanted = grams(line)
            overlap = torch.tensor([len(wanted & held) / (len(wanted) + 0.2 * len(held) + 1) for held in own])
            target += overlap.max() * (8 * overlap / overlap.max().clamp_min(1e-6)).softmax(0)
        return targets


def grams(text: str) -> set[object]:
    return {*stems(text), *pairwise(terms(text))}


def standardized(values: Tensor) -> Tensor:
    return ((values - values.mean(0)) / (values.std(0, correction=0) + 1e-3)).clamp(-4, 6) / 2


def smoothed(values: Tensor, reach: int) -> Tensor:
    """A moving average along the sentences, with zeros beyond the ends."""
    padded = np.pad(values.numpy().astype(np.float64), ((reach + 1, reach), (0, 0))).cumsum(0)
    return torch.from_numpy((padded[2 * reach + 1 :] - padded[: -2 * reach - 1]) / (2 * reach + 1)).float()
