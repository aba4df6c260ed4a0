"""Puts sentences together into a summary of the asked length."""

from collections.abc import Sequence

from topicsum.common.text.sentences import close_sentence
from topicsum.common.text.words import count_words, first_words
from topicsum.pipeline.flow import follows_on, place_for, with_antecedents, without_loose_links
from topicsum.pipeline.ground import Line, quote, repeats
from topicsum.pipeline.length import ENOUGH, Length
from topicsum.pipeline.material import Material
from topicsum.pipeline.window import leans_back

_SHORTEST_QUOTE = 4  # words
_MADE_UP = 0.8  # written lines are added to until they reach this share of the aim
_MOST_QUOTES_TRIED = 1000


def compose(
    material: Material, written: Sequence[Line], ranked: Sequence[int], length: Length, wanted: Sequence[int] = ()
) -> list[Line]:
    """What fits of the `written` lines, then of the `wanted` sentences that they leave out.

    If that is too little, the best of `ranked` make it up.
    """
    lines: list[Line] = []
    for line in with_antecedents(material, written, length):
        if _fits(lines, line, length):
            lines.append(line)
        elif lines and not length.has_room(_texts(lines), line.text):
            break
    for index in wanted:
        if not length.is_reached(_texts(lines), 1) and (not leans_back(material, index) or follows_on(lines, index)):
            _add(material, lines, index, length)
    if not (lines and (length.is_free or (wanted and length.is_default))):
        share = _MADE_UP if lines else ENOUGH
        for index in sorted(ranked[:_MOST_QUOTES_TRIED], key=lambda index: _is_weak(material, index)):
            if length.is_reached(_texts(lines), share):
                break
            _add(material, lines, index, length)
    return without_loose_links(material, lines) or [_clipped(quote(material, ranked[0]), length.most)]


def _add(material: Material, lines: list[Line], index: int, length: Length) -> None:
    line = quote(material, index)
    if _fits(lines, line, length) and not any(index in other.sources for other in lines):
        lines.insert(place_for(lines, index), line)


def _is_weak(material: Material, index: int) -> bool:
    return leans_back(material, index) or count_words(material.sentences[index].text) < _SHORTEST_QUOTE


def _fits(lines: Sequence[Line], line: Line, length: Length) -> bool:
    return length.has_room(_texts(lines), line.text) and not repeats(line.text, _texts(lines))


def _clipped(line: Line, words: int) -> Line:
    """For a limit that not one sentence of the source fits."""
    return Line(close_sentence(first_words(line.text, words))[:-1] + "…", line.sources)


def _texts(lines: Sequence[Line]) -> list[str]:
    return [line.text for line in lines]
