"""Decides what a model reads, and how much it is to write."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch

from topicsum.common.model import Source
from topicsum.common.text.sentences import close_sentence
from topicsum.pipeline.draft import Job
from topicsum.pipeline.length import Length
from topicsum.pipeline.material import Material
from topicsum.pipeline.select import Weights
from topicsum.pipeline.window import fill_window, introduction

# A narrow window, in multiples of the summary's length. It is both faster and more to the point.
_STEERED_WINDOW, _OPEN_WINDOW = 1.2, 8.0
_STEERED_LENGTH, _OPEN_LENGTH = 1.2, 0.75  # of the default; a side asks for detail, and no side for the gist
_LEAST_WORDS = 25
_ROOM_TO_INTRODUCE = 50  # words of summary
_COMPRESSION = 0.9  # a summary is at most this share of what was read
_INSISTED = 0.6  # tokens for each word read; made to write more, a model invents
_EMPHASIS = 0.15
_COPY_BONUS = 2.0  # Given only a few sentences, a news model pads with claims of its own. Given many, this costs ROUGE.
_WORDS_A_TOKEN = 0.7


class Plan(NamedTuple):
    length: Length
    windows: list[list[int]]  # for each part of the summary, the sentences to read
    sources: list[Source]  # the same, as model input


def plan_windows(job: Job, weights: Weights, tokens: int, narrow: bool) -> Plan:
    material, length = job
    if narrow:
        length = length.scaled(_STEERED_LENGTH if weights.steered else _OPEN_LENGTH)
    least = most = int(_WORDS_A_TOKEN * tokens) * len(length.parts())
    if narrow:
        least = most = min(most, int((_STEERED_WINDOW if weights.steered else _OPEN_WINDOW) * max(length.aim, 40)))
        least = _LEAST_WORDS if weights.steered and length.is_default else least
    is_broad = narrow and weights.steered and length.aim >= _ROOM_TO_INTRODUCE and weights.answer is None
    window = fill_window(material, weights, least, most, introduction(material, weights) if is_broad else None)
    ends = material.features.lengths[window].cumsum(0)
    if length.is_default:
        length = replace(length, aim=min(length.aim, int(_COMPRESSION * ends[-1])))
    parts = length.parts()
    shares = ((ends - 1) * len(parts) // ends[-1]).tolist()
    stretches = [[i for i, share in zip(window, shares, strict=True) if share == part] for part in range(len(parts))]
    pairs = [(stretch, part) for stretch, part in zip(stretches, parts, strict=True) if stretch]
    sources = [_source(material, weights, stretch, part, narrow) for stretch, part in pairs]
    return Plan(length, [stretch for stretch, _ in pairs], sources)


def _source(material: Material, weights: Weights, window: list[int], length: Length, narrow: bool) -> Source:
    salience = weights.salience[window].clamp_min(1e-9).log()
    emphasis = _EMPHASIS * (salience - salience.max()).clamp_min(-4) if narrow else torch.zeros(0)
    # A model that is fitted to its data has learned what to make of any side; a frozen one is spared the unrelated.
    side = material.whole_source() if weights.steered or not narrow else Source(())
    return Source(
        passages_of(material, window),
        side.side,
        side.pictures,
        emphasis=emphasis.tolist(),
        enough=length.is_enough,
        min_tokens=min(length.min_tokens, int(_INSISTED * material.features.lengths[window].sum())),
        own_words=narrow,
        copy_bonus=_COPY_BONUS if narrow and weights.steered else 0,
    )


def passages_of(material: Material, window: Sequence[int]) -> list[str]:
    """The window's sentences, with a speaker named once for each turn."""
    passages, speaker = [], ""
    for index in window:
        sentence = material.sentences[index]
        passages.append(close_sentence(sentence.text) if sentence.speaker == speaker else sentence.spoken)
        speaker = sentence.speaker
    return passages
