"""Tells by the words in a picture which of a document's own figures it is, and finds what is said of that figure."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import regex
import torch
from torch import Tensor

from topicsum.common.text.units import Unit
from topicsum.common.text.words import stems
from topicsum.pipeline.settings import PictureSettings

_NAME = r"(?:fig(?:ure|ura)?s?|abb(?:ildung)?|charts?|diagrams?)\.? ?"
_NUMBER = r"(?P<number>S?\d+(?:\.\d+)?)[a-z]?"
_CITATION = regex.compile(rf"(?i)(?<!supplementary )\b{_NAME}{_NUMBER}(?:(?:, | and | & ){_NUMBER}\b)*")
_LABEL = regex.compile(rf"(?im)^{_NAME}{_NUMBER}(?:[.:|](?!\d)| [-–—|] |$)")
_LEAST_SHARED = 3  # words
_BESIDE = 0.3  # the weight of a paragraph's other sentences, against one that cites the figure


class Figure(NamedTuple):
    citing: list[int]  # the units of its caption, and those that name it
    salience: Tensor


class Figures:
    def __init__(self, units: Sequence[Unit]) -> None:
        self._words = [Counter(_words(unit.text)) for unit in units]
        # For each figure of each document, the weights of the units that have to do with it.
        self._weights: dict[tuple[int, str], dict[int, float]] = defaultdict(dict)
        self._uncited: list[set[str]] = []
        self._spread = Counter[str]()  # over paragraphs
        for _, group in groupby(range(len(units)), lambda index: units[index].paragraph):
            self._add_paragraph(units, list(group))
        self._paragraphs = len({unit.paragraph for unit in units})

    def _add_paragraph(self, units: Sequence[Unit], members: list[int]) -> None:
        cited = {index: _numbers(units[index].text) for index in members}
        if label := _LABEL.match(units[members[0]].text):
            cited = {index: {label["number"]} for index in members}
        numbers, words = set().union(*cited.values()), {word for index in members for word in self._words[index]}
        self._spread.update(words)
        self._uncited += [] if numbers else [words]
        for number in sorted(numbers):
            weights = {index: 1 if number in own else _BESIDE / len(numbers) for index, own in cited.items()}
            self._weights[units[members[0]].document, number] |= weights

    def find(self, written: str, settings: PictureSettings) -> Figure | None:
        """`written` is the picture's text."""
        words = Counter(_words(written))
        known = {word: math.log1p(count) * self._rarity(word) for word, count in words.items() if word in self._spread}
        if not self._weights or len(known) < max(_LEAST_SHARED, settings.figure_words_found * len(words)):
            return None

        def held(own: set[str] | Counter[str]) -> float:
            return sum(weight for word, weight in known.items() if word in own)

        label = _LABEL.search(written)
        named = [weights for (_, number), weights in self._weights.items() if label and number == label["number"]]
        weights = max(named or self._weights.values(), key=lambda own: self._likeness(known, own))
        elsewhere = max(map(held, self._uncited), default=0)
        if (
            not named
            and held({word for index in weights for word in self._words[index]}) <= settings.figure_lead * elsewhere
        ):
            return None
        salience, most = torch.zeros(len(self._words)), max(held(self._words[index]) for index in weights) or 1
        for index, weight in weights.items():
            salience[index] = weight * (1 + held(self._words[index]) / most)
        return Figure([index for index, weight in weights.items() if weight == 1], salience / salience.sum())

    def _rarity(self, word: str) -> float:
        return math.log((self._paragraphs + 1) / (self._spread[word] + 0.5))

    def _likeness(self, picture: dict[str, float], weights: dict[int, float]) -> float:
        """Their cosine in tf-idf, but for the picture's own length."""
        counts: dict[str, float] = defaultdict(float)
        for index, weight in weights.items():
            for word, count in self._words[index].items():
                counts[word] += weight * count
        own = {word: math.log1p(count) * self._rarity(word) for word, count in counts.items()}
        return sum(weight * own.get(word, 0) for word, weight in picture.items()) / (math.hypot(*own.values()) or 1)


def _words(text: str) -> list[str]:
    """Without numbers and panels' letters, which every figure has."""
    return [stem for stem in stems(text) if not stem.isdigit() and (len(stem) > 1 or not stem.isascii())]


def _numbers(text: str) -> set[str]:
    return {number for citation in _CITATION.finditer(text) for number in citation.captures("number")}
