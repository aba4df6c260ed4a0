"""Writes with the pretrained TWAG, a sentence for each step of its outline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from topicsum.common.model import Model
from topicsum.common.search import Decoding
from topicsum.pipeline.records import Draft, Selection, Written
from topicsum.pipeline.select.outline import OutlineSelection
from topicsum.pipeline.write.quoting import quoted
from topicsum.twag.pretrained import PretrainedTWAG


@dataclass(frozen=True)
class AbstractWriter:
    load: Callable[[], Model]

    def __call__(self, selections: Sequence[Selection], decoding: Decoding) -> list[Draft]:
        return [self._write(own, decoding) if isinstance(own, OutlineSelection) else quoted(own) for own in selections]

    def _write(self, selection: OutlineSelection, decoding: Decoding) -> Draft:
        model = self.load()
        assert isinstance(model, PretrainedTWAG)
        texts = zip(selection.steps, model.write_steps(selection.steps, decoding), strict=True)
        return Draft(
            [Written(text, [step.anchor], text == step.text) for step, text in texts if text], is_composed=True
        )
