"""Step 3, write, for USS and every other model that reads one window of text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import regex
import torch

from common.model import Model, Source
from common.search import Decoding
from common.text.sentences import close_sentence
from topicsum.pipeline.draft import Draft, Job, Written
from topicsum.pipeline.length import Length, whole_sentences
from topicsum.pipeline.material import Material
from topicsum.pipeline.select import Selector, Weights
from topicsum.pipeline.topics import describe_topics
from topicsum.pipeline.window import fill_window, introduction

# A narrow window, in multiples of the summary's length. It is both faster and more to the point.
_STEERED_WINDOW, _OPEN_WINDOW = 1.5, 8.0
_STEERED_LENGTH, _OPEN_LENGTH = 1.2, 0.75  # of the default; a side asks for detail, and no side for the gist
_LEAST_WORDS = 25
_ROOM_TO_INTRODUCE = 50  # words of summary
_COMPRESSION = 0.9  # a summary is at most this share of what was read
_INSISTED = 0.6  # tokens for each word read; made to write more, a model invents
_EMPHASIS = 0.15
_STEERED_COPYING, _OPEN_COPYING = 2.0, 0.0
_WORDS_A_TOKEN = 0.7
_ANSWER = 0.3  # a sentence with this much of the salience is the answer to the query
# "The line cost …" needs the document's first sentence before it, to say which line.
_VAGUE_OPENING = regex.compile(r"The(?: [\p{Ll}\d][\w-]*,?){3}")
_AFTER_QUOTATION = regex.compile(r"(?<=(?:^|\s)['\"‘“][^'\"‘“’”]+)(\w['\"’”]) (\p{Lu}\w*)")


def write_windows(
    model: Model, selector: Selector, jobs: Sequence[Job], decoding: Decoding, narrow: bool
) -> list[Draft]:
    weights = [selector.weigh(job.material) for job in jobs]
    tokens = model.config.document_tokens
    plans = [plan_windows(job, weight, tokens, narrow) for job, weight in zip(jobs, weights, strict=True)]
    texts = iter(model.write([source for plan in plans for source in plan.sources], decoding))
    drafts = []
    for job, weight, (length, windows, sources) in zip(jobs, weights, plans, strict=True):
        written = [
            Written(sentence, window)
            for window, source in zip(windows, sources, strict=True)
            for sentence in whole_sentences(_with_stops(next(texts), source.text))
        ]
        draft = Draft(written, weight.ranked(), picture_vectors=weight.picture_vectors, own_words=narrow, length=length)
        draft.answer = draft.ranked[0] if _has_answer(weight) else None
        if narrow and weight.steered:
            chosen = {index for window in windows for index in window}
            draft.ranked.sort(key=lambda index: index not in chosen)
            draft.wanted = [index for index in draft.ranked if index in chosen]
        if narrow and not weight.steered and written and _VAGUE_OPENING.match(written[0].text):
            draft.answer = next(
                (index for index in draft.ranked[:3] if not job.material.sentences[index].position), None
            )
        read = replace(sources[0], passages=[passage for source in sources for passage in source.passages], emphasis=())
        draft.topics, draft.evidence = describe_topics(model, sources[0] if len(sources) == 1 else read, job.material)
        drafts.append(draft)
    return drafts


def _has_answer(weights: Weights) -> bool:
    return weights.steered and float(weights.salience.max()) >= _ANSWER


def _with_stops(text: str, read: str) -> str:
    """A news model leaves out the full stop of a sentence that ends in a quotation."""

    def stopped(match: regex.Match[str]) -> str:
        return match[0] if match[0] in read or f"{match[1]} that " in read else f"{match[1]}. {match[2]}"

    return _AFTER_QUOTATION.sub(stopped, text)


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
    is_broad = narrow and weights.steered and length.aim >= _ROOM_TO_INTRODUCE and not _has_answer(weights)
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
        copy_bonus=narrow * (_STEERED_COPYING if weights.steered else _OPEN_COPYING),
    )


def passages_of(material: Material, window: Sequence[int]) -> list[str]:
    """The window's sentences, with a speaker named once for each turn."""
    passages, speaker = [], ""
    for index in window:
        sentence = material.sentences[index]
        passages.append(close_sentence(sentence.text) if sentence.speaker == speaker else sentence.spoken)
        speaker = sentence.speaker
    return passages
