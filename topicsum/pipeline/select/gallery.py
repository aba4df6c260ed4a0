"""One call's pictures beside its text, in the image-text model's space. The model reads as little as it can."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import torch
from torch import Tensor

from topicsum.common.media.image_text import SIGLIP, image_text_model
from topicsum.common.media.stills import distinct
from topicsum.pipeline.material import Material
from topicsum.pipeline.select.picture_passages import Passages, estimated_vectors, shipped_vectors
from topicsum.pipeline.settings import PictureSettings


class Gallery:
    """Pictures are named by their rows in `material.side.pictures`."""

    def __init__(self, material: Material, settings: PictureSettings) -> None:
        self.text, self.pictures, self.settings = material.text, material.side.pictures, settings
        self.looked_at: dict[int, Tensor] = {}
        self.cited_in: dict[int, int] = {}  # for a unit that cites one of the pictures as a figure, its row

    @cached_property
    def passages(self) -> Passages:
        return self.text.derived.get(Passages) or self.text.derived.setdefault(Passages, Passages(self.text))

    def distinct_rows(self, item: int) -> list[int]:
        """Of one side, without blank pictures and frames that repeat others."""
        rows = [row for row, picture in enumerate(self.pictures) if picture.item == item]
        if not rows:
            return []
        _, seconds = self.pictures[rows[-1]].frame or (0, 0.0)
        most = min(self.settings.most_frames, round(self.settings.frames_a_minute * max(1, seconds / 60)))
        return [rows[place] for place in distinct([self.pictures[row].view for row in rows], most)]

    def vectors(self, rows: Sequence[int]) -> Tensor:
        for row in set(rows) - self.looked_at.keys():
            view = self.pictures[row].view
            self.looked_at[row] = _picture_vector(view.tobytes(), view.shape)
        return torch.stack([self.looked_at[row] for row in rows])

    def shows_writing(self, row: int) -> bool:
        """Whether it looks more like a chart, a slide or a page than like a photo."""
        vector, kinds = self.vectors([row])[0], shipped_vectors()
        return bool((kinds["writing"] @ vector).max() > (kinds["scene"] @ vector).max())

    def pictured_passages(self, rows: Sequence[int]) -> list[range]:
        """The best passage of each picture that has to do with the text."""
        settings, vectors = self.settings, self.vectors(rows)
        matches, least = vectors @ self.passages.estimates.T, settings.likely_above
        if self.text.is_english:  # which is all that the model reads
            matches, least = self._read_the_promising(vectors, matches), settings.related_above
        return [self.passages.ranges[int(own.argmax())] for own in matches if own.max() >= least]

    def _read_the_promising(self, vectors: Tensor, estimates: Tensor) -> Tensor:
        """Matches [pictures, passages], which are −∞ for the passages that were not read."""
        settings, matches = self.settings, torch.full_like(estimates, -math.inf)
        for count in range(min(settings.most_passages + len(vectors) - 1, estimates.shape[1])):
            is_open = matches.amax(1) < settings.certain_above
            if not is_open.any():
                break
            promise, best = estimates[is_open].amax(0).masked_fill(matches[0].isfinite(), -math.inf).max(0)
            if count >= settings.least_passages and promise < settings.promising_above:
                break
            matches[:, best] = vectors @ _text_vector(self.passages.text_of(int(best)))
        return matches

    def estimated_matches(self, rows: Sequence[int], units: Sequence[int]) -> Tensor:
        """Each picture's, with the unit that suits it best."""
        estimates = estimated_vectors(self.text.features.vectors[list(units)], self.text.is_english)
        return (self.vectors(rows) @ estimates.T).amax(1)

    def matches(self, rows: Sequence[int], sentence: str) -> Tensor:
        return self.vectors(rows) @ _text_vector(sentence)


@lru_cache(64)
def _picture_vector(pixels: bytes, shape: tuple[int, ...]) -> Tensor:
    return image_text_model(SIGLIP).pictures([np.frombuffer(pixels, np.uint8).reshape(shape)])[0]


@lru_cache(2048)
def _text_vector(text: str) -> Tensor:
    return image_text_model(SIGLIP).texts([text])[0]
