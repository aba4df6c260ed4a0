"""Finds the parts of a sentence that is too long to quote whole, and the opening that governs them all."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from topicsum.common.text.sentences import Offsets, ends_sentence
from topicsum.common.text.words import count_words

_LONG = 45  # words
_MOST_CUTS = 30  # more pieces than this with no full stop are not one sentence
_SERIES = (
    [*"abcdefghijklmnopqrstuvwxyz"],
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii", "xiv", "xv"],
    [str(number) for number in range(1, 30)],
)
_FIRST_MARKER = regex.compile(r"\s\(([aAiI1])\)\s+")


class Opening(NamedTuple):
    span: Offsets
    is_cut: bool = False
    """It does not lead straight into its clauses."""


def sub_clauses(text: str, pieces: Sequence[Offsets]) -> Iterator[tuple[Opening | None, list[Offsets]]]:
    """`pieces` are a paragraph's sentences, of which a very long one comes in several."""
    run: list[Offsets] = []
    for piece in pieces:
        run.append(piece)
        is_ended = ends_sentence(text[slice(*piece)])
        if not is_ended and piece != pieces[-1]:
            continue
        if enumerated := _enumerated(text, run[0][0], piece[1]):
            yield enumerated
        elif is_ended and 1 < len(run) <= _MOST_CUTS:
            yield None, run[:1]
            yield Opening(run[0], is_cut=True), run[1:]
        else:
            yield from ((None, [own]) for own in run)
        run = []


def _enumerated(text: str, start: int, end: int) -> tuple[Opening, list[Offsets]] | None:
    """As in "We do not warrant that: (a) …; (b) …". "If (a) … or (b) …, then" has neither colon nor semicolons."""
    first = _FIRST_MARKER.search(text, start, end)
    if not first or count_words(text[start:end]) <= _LONG:
        return None
    opening = text[start : first.start()].rstrip()
    gap = "[;,]" if opening.endswith(":") else ";"
    markers = [first]
    for label in next(series for series in _SERIES if series[0] == first[1].lower())[1:]:
        pattern = rf"(?<={gap}(?:\s+(?:and|or|and/or))?)\s+\({label}\)\s+"
        if not (marker := regex.search(pattern, text, regex.IGNORECASE, pos=markers[-1].end(), endpos=end)):
            break
        markers.append(marker)
    if len(markers) < 2 or not opening:
        return None
    clauses = [(marker.end(), following.start()) for marker, following in pairwise(markers)]
    return Opening((start, start + len(opening))), [*clauses, (markers[-1].end(), end)]
