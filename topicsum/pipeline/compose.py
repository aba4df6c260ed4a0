"""Puts sentences together into a summary of the asked length."""

from collections.abc import Iterable, Sequence

import regex

from common.text.sentences import close_sentence
from common.text.words import count_words, first_words
from topicsum.pipeline.ground import Line, quote, repeats
from topicsum.pipeline.length import Length
from topicsum.pipeline.material import Material
from topicsum.pipeline.window import leans_back, with_context

_SHORTEST_QUOTE = 4  # words
_MADE_UP = 0.8  # written lines are added to until they reach this share of the aim
_MOST_QUOTES_TRIED = 1000
_PERSON = regex.compile(r"(?:He|She|They|It|His|Her|Their|Its)\b")


def compose(material: Material, written: Sequence[Line], ranked: Sequence[int], length: Length) -> list[Line]:
    """What fits of the `written` lines, made up with the best source sentences if that is too little."""
    lines: list[Line] = []
    for line in _introduced(material, written, length):
        if _fits(lines, line, length):
            lines.append(line)
        elif lines and not length.has_room(_texts(lines), line.text):
            break
    if not (length.is_free and lines):
        lines = _made_up(material, lines, ranked, length, _MADE_UP if lines else 0.85)
    return lines or [_clipped(quote(material, ranked[0]), length.most)]


def _introduced(material: Material, written: Sequence[Line], length: Length) -> list[Line]:
    """A summary may not open with a pronoun, so the source sentence that it refers to goes first."""
    if written and _PERSON.match(written[0].text) and length.sentences != 1:
        source = written[0].sources[0]
        if not leans_back(material, source):  # The source has the name that the model left out.
            return [quote(material, source, written[0].topic), *written[1:]]
        if context := with_context(material, source, 6)[:-1]:
            opening = quote(material, context[0], written[0].topic)
            if length.has_room([opening.text], written[0].text):
                return [opening, *written]
    return list(written)


def _made_up(material: Material, lines: list[Line], ranked: Sequence[int], length: Length, share: float) -> list[Line]:
    lines = list(lines)
    for index in _standalone_first(material, ranked[:_MOST_QUOTES_TRIED]):
        if length.is_reached(_texts(lines), share):
            break
        line = quote(material, index)
        if _fits(lines, line, length) and not any(index in other.sources for other in lines):
            place = next((place for place, other in enumerate(lines) if other.sources[0] > index), len(lines))
            lines.insert(place, line)
    return lines


def _standalone_first(material: Material, ranked: Sequence[int]) -> Iterable[int]:
    def is_weak(index: int) -> bool:
        return leans_back(material, index) or count_words(material.sentences[index].text) < _SHORTEST_QUOTE

    return sorted(ranked, key=is_weak)


def _fits(lines: Sequence[Line], line: Line, length: Length) -> bool:
    return length.has_room(_texts(lines), line.text) and not repeats(line.text, _texts(lines))


def _clipped(line: Line, words: int) -> Line:
    """For a limit that not one sentence of the source fits."""
    return Line(close_sentence(first_words(line.text, words))[:-1] + "…", line.sources)


def _texts(lines: Sequence[Line]) -> list[str]:
    return [line.text for line in lines]
