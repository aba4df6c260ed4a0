"""Tells a repeat from a contrast."""

from collections.abc import Iterable
from functools import lru_cache

import regex

from topicsum.common.text.english import CONTRASTIVE
from topicsum.common.text.words import stems, terms

_SIGN = regex.compile(r"[<>≤≥=+−]|-(?=\d)")


def says_no_more(text: str, earlier: Iterable[str]) -> bool:
    """Whether an earlier text holds all of its words. One word of difference may be the whole point."""
    own, marks = _content(text)
    return any(own <= other and marks == other_marks for other, other_marks in map(_content, earlier))


def rewords(text: str, other: str, share: float = 0.7) -> bool:
    """For two sentences that draw on the same unit."""
    (own, _), (others, _) = _content(text), _content(other)
    return len(own & others) > share * min(len(own), max(4, len(others)))


@lru_cache(maxsize=4096)
def _content(text: str) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(stems(text)), CONTRASTIVE.intersection(terms(text)).union(_SIGN.findall(text))
