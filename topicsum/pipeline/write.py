"""Step 3, write, for USS and every other model that reads one window of text."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from common.model import Model, Source
from common.search import Decoding
from common.text.sentences import close_sentence
from topicsum.pipeline.draft import Draft, Job, Written
from topicsum.pipeline.length import Length, whole_sentences
from topicsum.pipeline.material import Material
from topicsum.pipeline.select import Selector, Weights, fill_window
from topicsum.pipeline.topics import describe_topics

# The window, in multiples of the summary's length. A narrow one is both faster and more to the point.
_STEERED_WINDOW, _OPEN_WINDOW = (1.7, 2.5), (3.0, 4.0)
_MASS = 0.8
_EMPHASIS = 0.3
_WORDS_A_TOKEN = 0.7
_ANSWER = 0.4  # a sentence with this much of the salience is the answer to the query


def write_windows(
    model: Model, selector: Selector, jobs: Sequence[Job], decoding: Decoding, narrow: bool
) -> list[Draft]:
    weights = [selector.weigh(job.material) for job in jobs]
    tokens = model.config.document_tokens
    plans = [plan_windows(job, weight, tokens, narrow) for job, weight in zip(jobs, weights, strict=True)]
    texts = iter(model.write([source for plan in plans for _, source in plan], decoding))
    drafts = []
    for weight, plan in zip(weights, plans, strict=True):
        written = [Written(sentence, window) for window, _ in plan for sentence in whole_sentences(next(texts))]
        draft = Draft(written, weight.ranked(), picture_vectors=weight.picture_vectors)
        draft.answer = draft.ranked[0] if weight.steered and weight.salience.max() >= _ANSWER else None
        first = plan[0][1]
        read = replace(first, passages=[passage for _, source in plan for passage in source.passages], emphasis=())
        draft.topics, draft.evidence = describe_topics(model, first if len(plan) == 1 else read)
        drafts.append(draft)
    return drafts


def plan_windows(job: Job, weights: Weights, tokens: int, narrow: bool) -> list[tuple[list[int], Source]]:
    """For each part of the summary, the sentences to read, and the same as model input."""
    material, parts = job.material, job.length.parts()
    capacity = int(_WORDS_A_TOKEN * tokens) * len(parts)
    least = most = capacity
    if narrow:
        factors = _STEERED_WINDOW if weights.steered else _OPEN_WINDOW
        least, most = (min(capacity, int(factor * max(job.length.aim, 40))) for factor in factors)
    window = fill_window(material, weights.salience, weights.ranked(), least, most, _MASS)
    ends = material.features.lengths[window].cumsum(0)
    shares = ((ends - 1) * len(parts) // ends[-1]).tolist()
    stretches = [[i for i, share in zip(window, shares, strict=True) if share == part] for part in range(len(parts))]
    return [
        (stretch, _source(material, weights, stretch, length, narrow))
        for stretch, length in zip(stretches, parts, strict=True)
        if stretch
    ]


def _source(material: Material, weights: Weights, window: list[int], length: Length, narrow: bool) -> Source:
    salience = weights.salience[window].clamp_min(1e-9).log()
    emphasis = _EMPHASIS * (salience - salience.max()).clamp_min(-4) if narrow else torch.zeros(0)
    # A model that is fitted to its data has learned what to make of any side; a frozen one is spared the unrelated.
    side = material.whole_source() if weights.steered or not narrow else Source(())
    words = int(material.features.lengths[window].sum())
    return Source(
        passages_of(material, window),
        side.side,
        side.pictures,
        emphasis=emphasis.tolist(),
        enough=length.is_enough,
        min_tokens=min(length.min_tokens, int(0.8 * words)),  # made to say more than it read, a model invents
    )


def passages_of(material: Material, window: Sequence[int]) -> list[str]:
    """The window's sentences, with a speaker named once for each turn."""
    passages, speaker = [], ""
    for index in window:
        sentence = material.sentences[index]
        passages.append(close_sentence(sentence.text) if sentence.speaker == speaker else sentence.spoken)
        speaker = sentence.speaker
    return passages
