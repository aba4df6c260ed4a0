"""Gives each sentence the picture that shows it, if one does, and a video its cover."""

from collections.abc import Sequence
from typing import NamedTuple

from topicsum.common.media.stills import distinct
from topicsum.pipeline.records import Line, Selection
from topicsum.pipeline.select.gallery import Gallery
from topicsum.summary import Frame, Still

_FRAME_SHARPNESS = 50  # on matches


class Illustrations(NamedTuple):
    """By the rows of `material.side.pictures`."""

    records: dict[int, Frame | Still]
    of_lines: list[int | None]
    frames: dict[int, Frame]  # best first
    cover: int | None


def illustrate(lines: Sequence[Line], selection: Selection) -> Illustrations:
    pictures, gallery = selection.material.side.pictures, selection.picture_vectors
    of_lines = [_row_for(line, gallery, selection) if gallery else None for line in lines]
    places = {row: picture.frame for row, picture in enumerate(pictures) if picture.frame}
    weights = _frame_weights(list(places), lines, of_lines, gallery)
    if not weights and places:  # There is nothing to match them with, so the most typical frame stands for them.
        weights = {list(places)[place]: 1.0 for place in distinct([pictures[row].view for row in places], 1)}
    best_first = sorted(places, key=lambda row: -weights.get(row, 0))
    frames = {row: Frame(*places[row], weights.get(row, 0.0), pictures[row].name) for row in best_first}
    names = selection.material.side.names
    stills = {
        row: Still(picture.item, names[picture.item])
        for row, picture in enumerate(pictures)
        if picture.frame is None and picture.item is not None
    }
    return Illustrations({**frames, **stills}, of_lines, frames, best_first[0] if weights else None)


def _row_for(line: Line, gallery: Gallery, selection: Selection) -> int | None:
    if (cited := next((index for index in line.sources if index in gallery.cited_in), None)) is not None:
        return gallery.cited_in[cited]
    if not line.sources:
        return None
    settings, is_english = gallery.settings, gallery.text.is_english
    used = {item for item, side in enumerate(selection.sides[: selection.material.sides_given]) if side.used}
    given = [row for row in gallery.looked_at if gallery.pictures[row].item in used]
    on_screen = _on_screen(line, gallery)
    if not (rows := on_screen + given):
        return None
    estimates = gallery.estimated_matches(rows, line.sources)
    if is_english and not on_screen and estimates.max() < settings.likely_above:
        return None
    matches = gallery.matches(rows, line.text) if is_english else estimates
    return rows[int(matches.argmax())] if matches.max() >= settings.shows_above else None


def _on_screen(line: Line, gallery: Gallery) -> list[int]:
    """For a line out of a video, the first of its frames once the line has begun."""
    span = gallery.text.spans(line.sources[:1])[0]
    times = {row: own.frame[1] for row, own in enumerate(gallery.pictures) if own.frame and own.name == span.name}
    return [row for row, seconds in times.items() if span.seconds is not None and seconds >= span.seconds][:1]


def _frame_weights(
    rows: list[int], lines: Sequence[Line], of_lines: list[int | None], gallery: Gallery | None
) -> dict[int, float]:
    """Of the frames that were looked at: how well each matches what the summary drew on."""
    sources = [index for line in lines for index in line.sources]
    if not gallery or not sources or not (rows := [row for row in rows if row in gallery.looked_at]):
        return {}
    matches = gallery.estimated_matches(rows, sources)
    for place, row in enumerate(rows):  # A frame that was seen to show a sentence goes before any estimate.
        matches[place] += gallery.settings.shows_above * (row in of_lines)
    return dict(zip(rows, (_FRAME_SHARPNESS * matches).softmax(0).tolist(), strict=True))
