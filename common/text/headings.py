"""Tells a heading from a short line of content. A heading is never quoted, so any doubt keeps the line content."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from topicsum.common.text.blocks import Block, Kind

LONGEST_HEADING = 100  # characters
_MOST_WORDS = 12
_MOST_WORDS_IN_SENTENCE_CASE = 4  # longer ones are mostly statements

_SMALL_WORD = regex.compile(r"an?|and|a[st]|by|for|from|in|into|o[fnr]|the|to|upon|via|vs|with|without|under|etc")
_WORD = regex.compile(r"\p{L}[\w'’-]*")
_SHAPE = regex.compile(r"(?:\d\d? )?[\p{Lu}\p{Lo}][^.!?…\"“”=<>@|\n]*(?<![,;:\-–—])")
_STATES_A_FACT = regex.compile(
    r"(?i)\b(?:is|are|was|were|be|been|has|have|had|will|shall|must|may|can|cannot|should|would|do|does|did|not|never"
    r"|avoid|i|we|you|he|she|it|they|dear|hi|hello|regards|sincerely|thanks|please)\b|n['’]t\b|\w: |[$€£%]|\d[,:/]\d"
)
_SAYS_MORE = regex.compile(
    r"\b[Nn][Oo]\b|\s\p{Ll}{3,}ed$"
    r"|(?<!^|(?i:chapter|part|section|article|exhibit|appendix|step|phase) )\b(?!(?:19|20)\d\d\b)\d+\b"
)
_NUMBERED = regex.compile(r"\d\.?\s+$")
_OPENING_SECTION = regex.compile(r"(?i)\d.*|abstract|introduction|background|summary|overview|ingredients|preamble")


def may_be_heading(line: str, is_numbered: bool = False) -> bool:
    """Whether the line names a subject, and says nothing of it."""
    if len(line) > LONGEST_HEADING or not _SHAPE.fullmatch(line) or _STATES_A_FACT.search(line) or "   " in line:
        return False
    is_title = in_title_case(line)
    most = _MOST_WORDS if is_title or is_numbered else _MOST_WORDS_IN_SENTENCE_CASE
    return len(_WORD.findall(line)) <= most and ((is_numbered and is_title) or not _SAYS_MORE.search(line))


def is_statement(heading: str) -> bool:
    """Whether what a format marks as a heading says something that may have to be quoted."""
    is_long = len(_WORD.findall(heading)) > _MOST_WORDS_IN_SENTENCE_CASE and not in_title_case(heading)
    return (is_long or bool(_STATES_A_FACT.search(heading) or _SAYS_MORE.search(heading))) and not heading.endswith("?")


def in_title_case(line: str) -> bool:
    return all(word[0].isupper() or _SMALL_WORD.fullmatch(word) for word in _WORD.findall(line))


def may_be_title(heading: str) -> bool:
    return not _OPENING_SECTION.fullmatch(heading)


def ranked(text: str, blocks: Sequence[Block]) -> list[Block]:
    """The blocks with headings' levels counted from 1, or from 0 if the first heading outranks all others."""
    headings = [block for block in blocks if block.kind is Kind.HEADING]
    if not headings:
        return list(blocks)
    first = headings[0]
    is_unnumbered = not _NUMBERED.search(text, max(0, first.start - 5), first.start)
    outranks = is_unnumbered and all(first.level < other.level for other in headings[1:])
    is_title = not first.level or (outranks and first in blocks[:3] and may_be_title(text[first.start : first.end]))
    levels = sorted({heading.level for heading in headings[is_title:]})
    return [
        replace(block, level=0 if is_title and block is first else levels.index(block.level) + 1)
        if block.kind is Kind.HEADING
        else block
        for block in blocks
    ]
