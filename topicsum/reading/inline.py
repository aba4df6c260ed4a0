"""Characters that a format sets apart, as plain text that says the same."""

from collections.abc import Iterable
from itertools import groupby

import regex

from topicsum.common.text.words import LIGATURES

_RAISED = str.maketrans("0123456789+-−–()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_READS_ON_THE_LINE = regex.compile(r"st|nd|rd|th|e|er|re|ème|[ºª°®™©*†‡]*")
_FOOTNOTE_MARK = regex.compile(r"[\d,–-]+|\p{Ll}")
_CITATION = regex.compile(r"(?:\[[^\]]*\])+")


def without_ligatures(text: str) -> str:
    return text if text.isascii() else text.translate(LIGATURES)


def raised(text: str, before: str) -> str:
    """A superscript, kept apart from the text before it: 10⁶ is not 106. A footnote's mark after punctuation goes."""
    own = text.strip()
    if _READS_ON_THE_LINE.fullmatch(own):
        return text
    if _CITATION.fullmatch(own) or (before.endswith(tuple('.,;:”"')) and _FOOTNOTE_MARK.fullmatch(own)):
        return text.replace(own, "")
    if all(ord(character) in _RAISED for character in own):
        return text.translate(_RAISED)
    return text.replace(own, f"^{own}" if own.isalnum() else f"^({own})")


def lowered(text: str, before: str) -> str:
    """A subscript. CO2 stays as people type it in a question."""
    return text.translate(_LOWERED) if before[-1:].isdigit() else text


def shifted(runs: Iterable[tuple[int, str]]) -> str:
    """Joins runs of text, each with its height: 1 for raised, -1 for lowered, or 0."""
    pieces = [""]
    for height, group in groupby((run for run in runs if run[1]), key=lambda run: run[0]):
        text = "".join(text for _, text in group)
        pieces.append((raised if height > 0 else lowered)(text, pieces[-1]) if height else text)
    return "".join(pieces)
