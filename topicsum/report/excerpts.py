"""Cuts a document into its cited passages, what is shown around them, and what is left out."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from topicsum.summary import Span

_AROUND = 300  # characters
_LAST_WORD, _FIRST_WORD = regex.compile(r"\s+\S{0,30}\Z"), regex.compile(r"\A\S{0,30}\s+")


class Citation(NamedTuple):
    span: Span
    claim: int  # the number of the sentence that cites it, from 1
    key: str  # unique in the summary


class Piece(NamedTuple):
    text: str
    citations: Sequence[Citation] = ()
    skipped: int = 0  # characters left out here


def pieces_of(text: str, citations: Sequence[Citation], whole_text: bool) -> list[Piece]:
    edges = {0, len(text), *(edge for citation in citations for edge in (citation.span.start, citation.span.end))}
    pieces = []
    for start, end in pairwise(sorted(edges)):
        own = [citation for citation in citations if citation.span.start <= start < citation.span.end]
        head, tail = start + _AROUND * (start > 0), end - _AROUND * (end < len(text))
        if own or whole_text or tail - head < _AROUND:
            pieces.append(Piece(text[start:end], own))
        else:
            after, before = _LAST_WORD.sub("", text[start:head]), _FIRST_WORD.sub("", text[tail:end])
            pieces += [Piece(after), Piece("", skipped=end - start - len(after) - len(before)), Piece(before)]
    return pieces
