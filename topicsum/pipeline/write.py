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
from topicsum.pipeline.window import fill_window

# A narrow window, in multiples of the summary's length. It is both faster and more to the point.
_STEERED_WINDOW, _OPEN_WINDOW = 1.15, 8.0
_STEERED_LENGTH, _OPEN_LENGTH = 1.2, 0.75  # of the default; a side asks for detail, and no side for the gist
_LEAST_WORDS = 25
_COMPRESSION = 0.9  # made to say more than this share of what it read, a model invents
_EMPHASIS = 0.15
_WORDS_A_TOKEN = 0.7
_ANSWER = 0.3  # a sentence with this much of the salience is the answer to the query
# "The line cost …" needs the document's first sentence before it, to say which line.
_VAGUE_OPENING = regex.compile(r"The(?: [\p{Ll}\d][\w-]*,?){3}")


def write_windows(
    model: Model, selector: Selector, jobs: Sequence[Job], decoding: Decoding, narrow: bool
) -> list[Draft]:
    weights = [selector.weigh(job.material) for job in jobs]
    tokens = model.config.document_tokens
    plans = [plan_windows(job, weight, tokens, narrow) for job, weight in zip(jobs, weights, strict=True)]
    texts = iter(model.write([source for plan in plans for source in plan.sources], decoding))
    drafts = []
    for job, weight, (length, windows, sources) in zip(jobs, weights, plans, strict=True):
        written = [Written(sentence, window) for window in windows for sentence in whole_sentences(next(texts))]
        draft = Draft(written, weight.ranked(), picture_vectors=weight.picture_vectors, own_words=narrow, length=length)
        draft.answer = draft.ranked[0] if weight.steered and weight.salience.max() >= _ANSWER else None
        if narrow and not weight.steered and written and _VAGUE_OPENING.match(written[0].text):
            draft.answer = next(
                (index for index in draft.ranked[:3] if not job.material.sentences[index].position), None
            )
        read = replace(sources[0], passages=[passage for source in sources for passage in source.passages], emphasis=())
        draft.topics, draft.evidence = describe_topics(model, sources[0] if len(sources) == 1 else read, job.material)
        drafts.append(draft)
    return drafts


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
    window = fill_window(material, weights, least, most)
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
        min_tokens=min(length.min_tokens, int(_COMPRESSION * material.features.lengths[window].sum())),
        own_words=narrow,
    )


def passages_of(material: Material, window: Sequence[int]) -> list[str]:
    """The window's sentences, with a speaker named once for each turn."""
    passages, speaker = [], ""
    for index in window:
        sentence = material.sentences[index]
        passages.append(close_sentence(sentence.text) if sentence.speaker == speaker else sentence.spoken)
        speaker = sentence.speaker
    return passages
