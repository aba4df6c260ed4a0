"""Images, video and sound as sides: they steer by what they show, by the words in them, and by their speech."""

from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor
from torch.nn import functional

from topicsum.common.text.words import content_terms, one_line
from topicsum.pipeline.material import Material
from topicsum.pipeline.select.figures import Figures
from topicsum.pipeline.select.gallery import Gallery
from topicsum.pipeline.settings import PipelineSettings
from topicsum.reading.sides import Media, is_recording
from topicsum.uss.salience import Cue, Salience

Steer = Callable[[str], Tensor | None]


def weigh_pictures(
    material: Material, model: Salience, pipeline: PipelineSettings, steer: Steer
) -> tuple[Gallery | None, dict[int, Tensor]]:
    """The pictures, and the units' salience for each side that has to do with the text."""
    side = material.side
    if not side.pictures and not side.media:
        return None, {}
    gallery, saliences = Gallery(material, pipeline.pictures), {}
    around = cache(partial(_around, gallery, model))
    for item in (item for item in range(len(side.names)) if item not in side.texts_by_item):
        rows = gallery.distinct_rows(item)
        writing = [row for row in rows if gallery.shows_writing(row)]
        # A document's own video is no given side: its slides and its speech are in the text already.
        votes, wordy = _by_words(gallery, side.media[item], writing, steer) if item in side.media else ([], writing)
        if scenes := [row for row in rows if row not in wordy]:
            votes += map(around, gallery.pictured_passages(scenes))
        if votes:
            saliences[item] = torch.stack(votes).mean(0)
    return gallery, saliences


def _by_words(gallery: Gallery, media: Media, writing: list[int], steer: Steer) -> tuple[list[Tensor], list[int]]:
    """The saliences, and the rows whose words spoke for them."""
    from topicsum.common.media.ocr import can_read_text
    from topicsum.pipeline.select.media_words import spoken_in, written_in

    settings, votes, wordy = gallery.settings, list[Tensor | None](), []
    if writing and can_read_text():
        rows = sorted(writing[: settings.frames_read])
        for row, text in zip(rows, written_in(media, [gallery.pictures[row] for row in rows]), strict=False):
            if sum(not term.isdigit() for term in content_terms(text)) >= settings.least_words:
                wordy.append(row)
                votes.append(_by_writing(gallery, row, text, steer))
    if is_recording(media):
        votes += map(steer, spoken_in(media, settings))
    return [vote for vote in votes if vote is not None], wordy


def _by_writing(gallery: Gallery, row: int, written: str, steer: Steer) -> Tensor | None:
    derived = gallery.text.derived
    figures = derived.get(Figures) or derived.setdefault(Figures, Figures(gallery.text.units))
    if figure := figures.find(written, gallery.settings):
        gallery.cited_in |= dict.fromkeys(figure.citing, row)
        return figure.salience
    return steer(one_line(written))


def _around(gallery: Gallery, model: Salience, passage: range) -> Tensor:
    """The salience for a picture of this passage: what is on its subject, and near it."""
    text = gallery.text
    cue = Cue(functional.normalize(text.features.vectors[passage.start : passage.stop].sum(0), dim=0))
    ends = text.features.lengths.cumsum(0)
    starts = ends - text.features.lengths
    distance = torch.maximum(starts[passage.start] - starts, ends - ends[passage.stop - 1]).clamp_min(0)
    salience = model.weigh(text.features, cue, text.is_english)[0] * (-distance / gallery.settings.reach_words).exp()
    return salience / salience.sum()
