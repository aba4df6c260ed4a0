"""`writer=`: another model writes, inside the same selection and verification."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from topicsum.common.search import Decoding
from topicsum.common.text.sentences import ends_sentence
from topicsum.common.text.units import read_units
from topicsum.pipeline.records import Draft, Selection, Written
from topicsum.pipeline.write.chat import Chat, Instruction
from topicsum.pipeline.write.passages import passages_of
from topicsum.pipeline.write.quoting import quoted


@dataclass(frozen=True)
class OutsideWriter:
    load: Callable[[], Chat]

    def __call__(self, selections: Sequence[Selection], decoding: Decoding) -> list[Draft]:
        # Only English can be verified.
        return [self._write(own) if own.window and own.material.text.is_english else quoted(own) for own in selections]

    def _write(self, selection: Selection) -> Draft:
        material, window, length = selection.material, sorted(selection.window), selection.length
        sources = "\n".join(passages_of([material.units[index] for index in window]))
        side = material.side.text if selection.is_steered else ""
        reply = self.load().reply(Instruction(sources, side, length.aim, length.sentences))
        units = read_units([reply.text])
        if reply.is_cut_off and units and not ends_sentence(units[-1].text):
            units.pop()
        return Draft([Written(unit.alone.quotation, window) for unit in units], is_composed=True)
