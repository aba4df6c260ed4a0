"""Step 3, write, for USS and every other model that reads one window of text."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from topicsum.common.model import Model
from topicsum.common.search import Decoding
from topicsum.common.text.words import names_in
from topicsum.pipeline.draft import Draft, Job, Written
from topicsum.pipeline.length import whole_sentences
from topicsum.pipeline.plan import plan_windows
from topicsum.pipeline.select import Selector
from topicsum.pipeline.topics import describe_topics

# "The line cost …" needs the document's first sentence before it, to say which line.
_VAGUE_OPENING = regex.compile(r"The(?: [\p{Ll}\d][\w-]*,?){3}")
_AFTER_QUOTATION = regex.compile(r"(?<=(?:^|\s)['\"‘“(][^'\"‘“’”()]+)(\w['\"’”)]) (['\"‘“]?\p{Lu}\w*)")


def write_windows(
    model: Model, selector: Selector, jobs: Sequence[Job], decoding: Decoding, narrow: bool
) -> list[Draft]:
    weights = [selector.weigh(job.material) for job in jobs]
    tokens = model.config.document_tokens
    plans = [plan_windows(job, weight, tokens, narrow) for job, weight in zip(jobs, weights, strict=True)]
    texts = iter(model.write([source for plan in plans for source in plan.sources], decoding))
    drafts = []
    for (material, _), weight, (length, windows, sources) in zip(jobs, weights, plans, strict=True):
        written = [
            Written(sentence, window)
            for window, source in zip(windows, sources, strict=True)
            for sentence in whole_sentences(with_stops(next(texts), source.text))
        ]
        draft = Draft(written, weight.ranked(), [], weight.picture_vectors, narrow, length, weight.answer)
        if narrow and weight.steered:
            chosen = {index for window in windows for index in window}
            draft.wanted = [index for index in draft.ranked if index in chosen]
        elif narrow and written and _VAGUE_OPENING.match(written[0].text):
            draft.answer = next((index for index in draft.ranked[:3] if not material.sentences[index].position), None)
        read = replace(sources[0], passages=[passage for source in sources for passage in source.passages], emphasis=())
        draft.topics, draft.evidence = describe_topics(model, sources[0] if len(sources) == 1 else read, material)
        drafts.append(draft)
    return drafts


def with_stops(text: str, read: str) -> str:
    """A news model leaves out the full stop of a sentence that ends in a quotation or a bracket."""

    def stopped(match: regex.Match[str]) -> str:
        goes_on = match[0] in read or (f"{match[1]} that " in read and names_in(match[2]))
        return match[0] if goes_on else f"{match[1]}. {match[2]}"

    return _AFTER_QUOTATION.sub(stopped, text)
