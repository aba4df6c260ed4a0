"""Step 2, select: every sentence gets a salience, and the best fill the model's window."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from common.checkpoint import load_checkpoint
from common.media.encoder import ImageEncoder
from common.text.features import NEEDS_CONTEXT
from common.text.sentences import split_sentences
from topicsum.kinds import class_of
from topicsum.pipeline.material import Material
from uss.salience import Cue, Salience

_RELATED = 0.35  # a side that is less likely than this to concern the text is set aside
_MOST_CUES = 12
_SAME_MEANING = 0.93  # cosine
_MOST_CANDIDATES = 4000


@dataclass(frozen=True)
class Weights:
    salience: Tensor  # a distribution over the sentences
    steered: bool = False
    picture_vectors: Tensor | None = None  # in the sentence encoder's space

    def ranked(self) -> list[int]:
        return self.salience.argsort(descending=True, stable=True).tolist()


class Selector:
    def __init__(self, folder: Path) -> None:
        model, _ = load_checkpoint(folder, class_of)
        assert isinstance(model, Salience)
        self.model = model
        self.image_encoder = ImageEncoder(model.vision)

    def weigh(self, material: Material) -> Weights:
        """Each side steers on its own, so that none drowns another, and one that is unrelated does not steer at all."""
        english, pictures = material.language == "en", self._bridge(material)
        cues = self._text_cues(material) + self._picture_cues(material, pictures)
        votes = [self.model.weigh(material.features, cue, english) for cue in cues]
        if related := [salience * belief for salience, belief in votes if belief >= _RELATED]:
            return Weights(functional.normalize(torch.stack(related).sum(0), p=1, dim=0), True, pictures)
        return Weights(self.model.weigh(material.features, None, english)[0], False, pictures)

    def _text_cues(self, material: Material) -> list[Cue]:
        texts = material.side.texts
        groups = [" ".join(texts[first::_MOST_CUES]) for first in range(min(len(texts), _MOST_CUES))]
        return [Cue(_mean(material.sentence_encoder(split_sentences(text)[:200])), text) for text in groups]

    def _bridge(self, material: Material) -> Tensor | None:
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


@cache
def selector_in(folder: Path) -> Selector:
    return Selector(folder)


def fill_window(
    material: Material, salience: Tensor, candidates: Sequence[int], least: int, most: int, mass: float = 1.0
) -> list[int]:
    """The first of `candidates`, in source order: `least` words, then up to `most` until they hold `mass`."""
    lengths, vectors = material.features.lengths, material.features.vectors
    chosen: list[int] = []
    words, held = 0.0, 0.0
    for index in candidates[:_MOST_CANDIDATES]:
        if words >= most - 5 or (words >= least and held >= mass):
            break
        held += float(salience[index])
        if index in chosen or (chosen and (vectors[chosen] @ vectors[index]).max() > _SAME_MEANING):
            continue
        addition = [other for other in with_context(material, index) if other not in chosen]
        size = float(lengths[addition].sum())
        if not chosen or words + size <= most:
            chosen += addition
            words += size
    return sorted(chosen)


def with_context(material: Material, index: int, reach: int = 2) -> list[int]:
    """A sentence, after those that its opening pronoun leans on."""
    first = index
    while index - first < reach and material.sentences[first].position and leans_back(material, first):
        first -= 1
    return list(range(first, index + 1))


def leans_back(material: Material, index: int) -> bool:
    sentence = material.sentences[index]
    return not sentence.speaker and bool(NEEDS_CONTEXT.match(sentence.text))


def _mean(vectors: Tensor) -> Tensor:
    return functional.normalize(vectors.sum(0), dim=0)
