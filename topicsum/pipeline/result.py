"""The Summary that the caller gets."""

from collections.abc import Sequence
from dataclasses import replace

from topicsum.common.text.blocks import Kind
from topicsum.common.text.sentences import join_sentences
from topicsum.pipeline.material import Material
from topicsum.pipeline.records import Draft, Line, Selection
from topicsum.summary import Frame, Sentence, Summary

NOT_ANSWERED = "The sources do not answer this."

_THUMBNAILS = 8
_FRAME_SHARPNESS = 20  # on cosines


def summary_of(paragraphs: Sequence[Sequence[Line]], draft: Draft, selection: Selection) -> Summary:
    material, lines = selection.material, [line for paragraph in paragraphs for line in paragraph]
    frames = _frames(selection, [index for line in lines for index in line.sources])
    pictures = material.side.pictures
    details = replace(
        draft.details or selection.details,
        side=material.side.texts,
        thumbnails=[pictures[row].crop for _, row in frames[:_THUMBNAILS]],
        images=[picture.crop for picture in pictures if picture.frame is None][:_THUMBNAILS],
    )
    return Summary(
        "\n\n".join(_joined(material, own) for own in paragraphs) if draft.bare_text is None else draft.bare_text,
        [_sentence(line, selection) for line in lines],
        material.text.texts,
        selection.topics if draft.topics is None else draft.topics,
        [frame for frame, _ in frames],
        sides=selection.sides,
        details=details,
    )


def refusal(selection: Selection) -> Summary:
    nearest = [selection.material.text.spans([index])[0] for index in selection.chosen]
    return replace(summary_of([], Draft(topics=[]), selection), text=NOT_ANSWERED, answered=False, nearest=nearest)


def whole_text(selection: Selection) -> Summary:
    """Short text comes back as it is, unless it has parts that are never quoted."""
    text = selection.material.text
    lines = [Line.quoting(text.units, index) for index in range(len(text.units))]
    is_clean = not any(block.kind is Kind.FURNITURE for document in text.documents for block in document.blocks)
    unchanged = "\n\n".join(own.strip() for own in text.texts if own.strip())
    draft = Draft(
        bare_text=unchanged if is_clean or not lines else None, details=replace(selection.details, is_whole=True)
    )
    return summary_of([lines], draft, selection)


def _sentence(line: Line, selection: Selection) -> Sentence:
    return Sentence(
        line.text,
        selection.material.text.spans(line.sources),
        topic=next((selection.topic_of.get(index) for index in line.sources), None),
        replaced=line.reason is not None,
        supported=None if line.support is None else True,
        support=line.support,
        reason=line.reason,
    )


def _joined(material: Material, lines: Sequence[Line]) -> str:
    """Code has its lines to itself."""
    runs: list[list[str]] = [[]]
    for line in lines:
        runs[-1].append(line.text)
        if line.is_quotation and material.units[line.sources[0]].kind is Kind.CODE:
            runs[-1:] = [runs[-1][:-1], [line.text], []]
    return "\n".join(join_sentences(run) for run in runs if run)


def _frames(selection: Selection, sources: Sequence[int]) -> list[tuple[Frame, int]]:
    """Frames with their rows among the pictures, weighted by how well they match what the summary drew on."""
    material, vectors = selection.material, selection.picture_vectors
    found = [(row, picture.frame, picture.name) for row, picture in enumerate(material.side.pictures) if picture.frame]
    weights = [1 / max(len(found), 1)] * len(found)
    if found and vectors is not None and sources:
        match = vectors[[row for row, *_ in found]] @ material.text.features.vectors[list(sources)].T
        weights = (_FRAME_SHARPNESS * match.amax(1)).softmax(0).tolist()
    frames = [(Frame(*frame, weight, name), row) for (row, frame, name), weight in zip(found, weights, strict=True)]
    return sorted(frames, key=lambda pair: -pair[0].weight)
