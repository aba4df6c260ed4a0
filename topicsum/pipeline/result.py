"""The Summary that the caller gets."""

from collections.abc import Sequence
from dataclasses import replace

from topicsum.common.text.blocks import Kind
from topicsum.common.text.sentences import join_sentences
from topicsum.pipeline.illustrate import illustrate
from topicsum.pipeline.material import Material
from topicsum.pipeline.records import Draft, Line, Selection
from topicsum.summary import Frame, Sentence, Still, Summary

NOT_ANSWERED = "The sources do not answer this."

_THUMBNAILS = 8


def summary_of(paragraphs: Sequence[Sequence[Line]], draft: Draft, selection: Selection) -> Summary:
    material, lines = selection.material, [line for paragraph in paragraphs for line in paragraph]
    pictures, shown = material.side.pictures, illustrate(lines, selection)
    details = replace(
        draft.details or selection.details,
        side=material.side.texts,
        thumbnails=[pictures[row].view for row, frame in shown.frames.items() if frame.weight][:_THUMBNAILS],
        images=[picture.view for picture in pictures if picture.frame is None][:_THUMBNAILS],
        pictures={shown.records[row]: pictures[row].view for row in (*shown.of_lines, shown.cover) if row is not None},
    )
    illustrated = zip(lines, (None if row is None else shown.records[row] for row in shown.of_lines), strict=True)
    return Summary(
        "\n\n".join(_joined(material, own) for own in paragraphs) if draft.bare_text is None else draft.bare_text,
        [_sentence(line, picture, selection) for line, picture in illustrated],
        material.text.texts,
        selection.topics if draft.topics is None else draft.topics,
        list(shown.frames.values()),
        sides=selection.sides[: material.sides_given],
        cover=None if shown.cover is None else shown.frames[shown.cover],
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


def _sentence(line: Line, picture: Frame | Still | None, selection: Selection) -> Sentence:
    return Sentence(
        line.text,
        selection.material.text.spans(line.sources),
        topic=next((selection.topic_of.get(index) for index in line.sources), None),
        replaced=line.reason is not None,
        supported=None if line.support is None else True,
        support=line.support,
        reason=line.reason,
        picture=picture,
    )


def _joined(material: Material, lines: Sequence[Line]) -> str:
    """Code has its lines to itself."""
    runs: list[list[str]] = [[]]
    for line in lines:
        runs[-1].append(line.text)
        if line.is_quotation and material.units[line.sources[0]].kind is Kind.CODE:
            runs[-1:] = [runs[-1][:-1], [line.text], []]
    return "\n".join(join_sentences(run) for run in runs if run)
