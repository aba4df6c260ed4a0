"""Turns a draft into the Summary that the caller gets."""

from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor

from topicsum.common.errors import InputError
from topicsum.common.text.sentences import join_sentences, sentence_offsets, split_sentences
from topicsum.common.text.words import one_line
from topicsum.pipeline.compose import compose
from topicsum.pipeline.draft import Draft, Job
from topicsum.pipeline.ground import Line, find_sources, ground, quote
from topicsum.pipeline.length import DEFAULT_WORDS, Length
from topicsum.pipeline.material import Material
from topicsum.pipeline.window import with_context
from topicsum.summary import Frame, Sentence, Summary

_THUMBNAILS = 8
_BARE_SOURCES = 200  # sentences


def is_short(material: Material, asked: Length | None) -> bool:
    if not material.sentences and material.words > (min(asked.aim, asked.most) if asked else DEFAULT_WORDS):
        raise InputError("document: the text has only symbols, and no words")
    if asked and asked.sentences:
        return len(material.sentences) <= asked.sentences
    return material.words <= (asked.most if asked else DEFAULT_WORDS)


def unchanged(material: Material) -> Summary:
    sentences = [
        Sentence(one_line(document.text[start:end]), [document.span(index, start, end)])
        for index, document in enumerate(material.documents)
        for start, end in sentence_offsets(document.text, material.language)
    ]
    text = "\n\n".join(text.strip() for text in material.texts if text.strip())
    return Summary(text, sentences, material.texts, frames=[frame for frame, _ in _frames(material, None, [])])


def bare_window(material: Material) -> list[int]:
    """Where to look for the sources of a bare model's output. It reads only the start."""
    return list(range(min(len(material.sentences), _BARE_SOURCES)))


def as_written(material: Material, text: str) -> Summary:
    """A bare model's output, untouched."""
    window = bare_window(material)
    lines = [Line(sentence, find_sources(sentence, material, window)) for sentence in split_sentences(text)]
    return replace(_summary(material, lines, Draft([], [])), text=text)


def finish(job: Job, draft: Draft, grounded: bool) -> Summary:
    material, length, lines = job.material, draft.length or job.length, []
    for text, window, topic, quoted in draft.written:
        if grounded and not quoted:
            line = ground(text, material, window, topic, draft.own_words)
        else:
            line = Line(text, find_sources(text, material, window) or window[:1], topic)
        lines += [line] if line and line.sources else []
    lines = compose(material, lines, draft.ranked, length, draft.wanted)
    if draft.answer is not None and not any(draft.answer in line.sources for line in lines):
        answer = [quote(material, index) for index in with_context(material, draft.answer, 1)]
        lines = compose(material, [*answer[-(length.sentences or 2) :], *lines], draft.ranked, length, draft.wanted)
    return _summary(material, _without_repeated_speakers(material, lines), draft)


def _without_repeated_speakers(material: Material, lines: Sequence[Line]) -> list[Line]:
    labels = [f"{material.sentences[line.sources[0]].speaker}: " for line in lines]
    return [
        replace(line, text=line.text.removeprefix(label)) if label == before else line
        for line, label, before in zip(lines, labels, ["", *labels], strict=False)
    ]


def _summary(material: Material, lines: Sequence[Line], draft: Draft) -> Summary:
    sentences = [
        Sentence(
            line.text,
            [material.span(index) for index in sorted(line.sources)],
            line.topic or next((draft.topic_of.get(index) for index in line.sources), None),
            line.replaced,
        )
        for line in lines
    ]
    frames = _frames(material, draft.picture_vectors, [index for line in lines for index in line.sources])
    pictures = material.side.pictures
    evidence = replace(
        draft.evidence,
        side=material.side.texts,
        thumbnails=[pictures[row].crop for _, row in frames[:_THUMBNAILS]],
        images=[picture.crop for picture in pictures if picture.frame is None][:_THUMBNAILS],
    )
    text = join_sentences(line.text for line in lines)
    return Summary(text, sentences, material.texts, draft.topics, [frame for frame, _ in frames], evidence)


def _frames(material: Material, vectors: Tensor | None, sources: Sequence[int]) -> list[tuple[Frame, int]]:
    """Frames with their rows among the pictures, weighted by how well they match what the summary drew on."""
    found = [(row, picture.frame, picture.name) for row, picture in enumerate(material.side.pictures) if picture.frame]
    weights = [1 / max(len(found), 1)] * len(found)
    if found and vectors is not None and sources:
        match = vectors[[row for row, *_ in found]] @ material.features.vectors[list(sources)].T
        weights = (20 * match.amax(1)).softmax(0).tolist()
    frames = [(Frame(*frame, weight, name), row) for (row, frame, name), weight in zip(found, weights, strict=True)]
    return sorted(frames, key=lambda pair: -pair[0].weight)
