"""One call, from its input as it was read to its Summary."""

from collections.abc import Sequence
from typing import NamedTuple

from topicsum.common.search import Decoding
from topicsum.pipeline.assemble import assemble
from topicsum.pipeline.records import Draft, Purpose, Request, Selection, Selects, Writer
from topicsum.pipeline.result import refusal, summary_of, whole_text
from topicsum.pipeline.settings import PipelineSettings
from topicsum.pipeline.verify.verifier import verify
from topicsum.summary import Summary


class Stages(NamedTuple):
    select: Selects
    write: Writer
    settings: PipelineSettings


def run(requests: Sequence[Request], stages: Stages, decoding: Decoding) -> list[Summary]:
    """Read → select → write → verify → assemble. The requests are written together, which is faster."""
    selections = [stages.select(request) for request in requests]
    drafts = stages.write(selections, decoding)
    return [_finish(draft, selection, stages.settings) for draft, selection in zip(drafts, selections, strict=True)]


def _finish(draft: Draft, selection: Selection, settings: PipelineSettings) -> Summary:
    if selection.purpose is Purpose.WHOLE:
        return whole_text(selection)
    if selection.purpose is Purpose.REFUSAL:
        return refusal(selection)
    lines = verify(draft, selection, settings)
    paragraphs = [lines] if draft.bare_text is not None else assemble(lines, draft, selection, settings.length)
    return summary_of(paragraphs, draft, selection)
