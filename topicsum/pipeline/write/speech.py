"""Reported speech: one sentence for each stretch of what one speaker said."""

import regex

from topicsum.common.model import Constraints, Source
from topicsum.common.text.english import REPORTING_VERBS
from topicsum.common.text.words import count_words
from topicsum.pipeline.length import Length
from topicsum.pipeline.records import Purpose, Selection, Written
from topicsum.pipeline.write.passages import speech_prompt
from topicsum.pipeline.write.reply import stop_at, whole_sentences

_APART = 4  # units, between two that still belong together
_WHOLE_THOUGHT = 12  # words; a unit this long is reported alone, so that the writer cannot join it to another wrongly
_NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")
_EXTRA_WORDS = " ".join(sorted(REPORTING_VERBS))


def stretches_of(selection: Selection, most_words: int) -> list[list[int]]:
    """Best first, and each with its best unit first."""
    units = selection.material.units
    stretches: list[list[int]] = []

    def takes(stretch: list[int], index: int) -> bool:
        sizes = [count_words(units[other].text) for other in (*stretch, index)]
        is_near = units[stretch[0]].speaker == units[index].speaker and abs(stretch[0] - index) <= _APART
        return is_near and sum(sizes) <= most_words and min(sum(sizes[:-1]), sizes[-1]) < _WHOLE_THOUGHT

    for index in selection.window:
        if selection.length.sentences is None and (own := next((s for s in stretches if takes(s, index)), None)):
            own.append(index)
        else:
            stretches.append([index])
    return stretches


def speech_job(selection: Selection, stretch: list[int]) -> tuple[Source, Constraints]:
    material = selection.material
    side = material.side.text if selection.is_steered else ""
    source = Source(speech_prompt(side, [material.units[index] for index in sorted(stretch)]))
    return source, Constraints(stop_at(Length(1, sentences=1), 1), source_words_only=True, extra_words=_EXTRA_WORDS)


def reported(selection: Selection, stretch: list[int], text: str) -> Written:
    """The speech itself, if the report does not say who spoke or leaves out an answer's figure."""
    units, sentence = selection.material.units, next(iter(whole_sentences(text)), "")
    figures = set(_NUMBER.findall(units[stretch[0]].text)) if selection.purpose is Purpose.ANSWER else set()
    if sentence.startswith(units[stretch[0]].speaker) and figures <= set(_NUMBER.findall(sentence)):
        return Written(sentence, stretch)
    return Written.quoting(units, stretch[0])
