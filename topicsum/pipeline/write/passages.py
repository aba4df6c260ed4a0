"""Units as a writer reads them."""

from collections.abc import Sequence

from topicsum.common.text.sentences import close_sentence
from topicsum.common.text.units import Unit
from topicsum.common.text.words import first_words, one_line

_SIDE_WORDS = 24


def passages_of(units: Sequence[Unit]) -> list[str]:
    """One for each unit, with a speaker named once for each turn."""
    before = ["", *(unit.speaker for unit in units)]
    pairs = zip(units, before, strict=False)
    return [one_line(unit.statement if unit.speaker == speaker else unit.quotation) for unit, speaker in pairs]


def speech_prompt(side: str, units: Sequence[Unit]) -> list[str]:
    """The adapters read the side before the speech, so that they can answer in its terms."""
    return [*([f"({close_sentence(first_words(side, _SIDE_WORDS))})"] if side.strip() else []), *passages_of(units)]
