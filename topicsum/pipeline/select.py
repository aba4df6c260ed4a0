"""Step 2, select: every sentence gets a salience."""

from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from topicsum.common.checkpoint import load_checkpoint
from topicsum.common.media.encoder import ImageEncoder
from topicsum.common.text.sentences import split_sentences
from topicsum.common.text.words import count_words
from topicsum.kinds import class_of
from topicsum.pipeline.material import Material
from topicsum.uss.salience import Cue, Salience

_LIKELY, _SURE = 0.7, 0.88  # both above a half, because few training sides were unrelated
_CERTAIN = 0.96  # for an item of a list, since one of many may match by chance
_BRIEF = 3  # words
_ANSWER = 0.3  # of the salience
_NEIGHBOUR = 0.15
_PASSAGE = 10  # sentences, over which the pull of one on another falls to 1/e
_MOST_CUES = 12


@dataclass(frozen=True)
class Weights:
    salience: Tensor  # a distribution over the sentences
    steered: bool = False
    picture_vectors: Tensor | None = None  # in the sentence encoder's space

    def ranked(self) -> list[int]:
        return self.salience.argsort(descending=True, stable=True).tolist()

    @property
    def answer(self) -> int | None:
        """The one sentence that the side asks for, if there is one."""
        return int(self.salience.argmax()) if self.steered and self.salience.max() >= _ANSWER else None


class Selector:
    def __init__(self, folder: Path) -> None:
        model, _ = load_checkpoint(folder, class_of)
        assert isinstance(model, Salience)
        self.model = model
        self.image_encoder = ImageEncoder(model.vision)

    def weigh(self, material: Material) -> Weights:
        """Each side steers on its own, so that none drowns another, and one that is unrelated does not steer at all."""
        english, pictures = material.language == "en", self.bridge(material)

        def vote(cue: Cue, least: float) -> list[Tensor]:
            salience, belief = self.model.weigh(material.features, cue, english)
            return [_in_passages(salience) * belief] if belief >= least else []

        votes = [own for cue in self.cues(material, pictures) for own in vote(cue, _least_belief(cue))]
        if votes := votes or [own for cue in _listed_cues(material) for own in vote(cue, _CERTAIN)]:
            return Weights(_shared_with_neighbours(material, torch.stack(votes).sum(0)), True, pictures)
        return Weights(self.model.weigh(material.features, None, english)[0], False, pictures)

    def cues(self, material: Material, pictures: Tensor | None) -> list[Cue]:
        return self._text_cues(material) + self._picture_cues(material, pictures)

    def _text_cues(self, material: Material) -> list[Cue]:
        texts = material.side.texts
        groups = [" ".join(texts[first::_MOST_CUES]) for first in range(min(len(texts), _MOST_CUES))]
        return [Cue(_mean(material.sentence_encoder(split_sentences(text)[:200])), text) for text in groups]

    def bridge(self, material: Material) -> Tensor | None:
        if not material.side.pictures:
            return None
        same_network = material.image_encoder.config == self.image_encoder.config
        encoder = material.image_encoder if same_network else self.image_encoder
        vectors = material.pictures if same_network else encoder.encode(p.crop for p in material.side.pictures)
        assert vectors is not None
        logits = encoder.classify(vectors)
        if material.language == "en":
            return self.model.bridge(vectors, logits)
        return self.model.bridge.through_labels(logits, material.sentence_encoder)

    def _picture_cues(self, material: Material, vectors: Tensor | None) -> list[Cue]:
        """One for each image or video. A video's frames count by how well they match the text."""
        if vectors is None:
            return []
        match = (vectors @ material.features.vectors.T).amax(1)
        items = [picture.item for picture in material.side.pictures]
        groups = [list(rows) for _, rows in groupby(range(len(items)), items.__getitem__)]
        groups = sorted(groups, key=lambda rows: -float(match[rows].max()))[:_MOST_CUES]
        return [Cue(functional.normalize((10 * match[rows]).softmax(0) @ vectors[rows], dim=0)) for rows in groups]


def _least_belief(cue: Cue) -> float:
    """A picture or a word or two never matches closely, so it gets the benefit of the doubt."""
    return _LIKELY if count_words(cue.text) <= _BRIEF else _SURE


def _listed_cues(material: Material) -> list[Cue]:
    """A list of subjects may be unrelated as a whole, and still hold one that the text is about."""
    items = [item for text in material.side.texts if "," in text for item in text.split(",") if item.strip()]
    if not 0 < len(items) <= _MOST_CUES:
        return []
    return [Cue(vector, item) for vector, item in zip(material.sentence_encoder(items), items, strict=True)]


def _in_passages(salience: Tensor) -> Tensor:
    """A sentence among other matches beats one that matches on its own, which is more often by chance."""
    reach = 4 * _PASSAGE
    kernel = (-torch.arange(-reach, reach + 1).abs() / _PASSAGE).exp()[None, None]
    around, room = functional.conv1d(torch.stack([salience, torch.ones_like(salience)])[:, None], kernel, padding=reach)
    return functional.normalize(salience * (around / room)[0], p=1, dim=0)


def _shared_with_neighbours(material: Material, salience: Tensor) -> Tensor:
    """What stands beside an answer in its paragraph usually explains it."""
    paragraphs = torch.tensor([sentence.paragraph for sentence in material.sentences])
    joined, shared = _NEIGHBOUR * (paragraphs[1:] == paragraphs[:-1]), salience.clone()
    shared[1:] += joined * salience[:-1]
    shared[:-1] += joined * salience[1:]
    return functional.normalize(shared, p=1, dim=0)


@cache
def selector_in(folder: Path) -> Selector:
    return Selector(folder)


def _mean(vectors: Tensor) -> Tensor:
    return functional.normalize(vectors.sum(0), dim=0)
