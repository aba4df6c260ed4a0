"""Redundancy removal."""

from collections.abc import Iterable

from topicsum.common.text.words import terms


def is_redundant(sentence: str, kept: Iterable[str]) -> bool:
    """Whether over half of the sentence's words are in one that was kept before."""
    words = terms(sentence)
    return any(2 * sum(word in other for word in words) > len(words) for other in (set(terms(text)) for text in kept))


def without_redundancy(sentences: Iterable[str]) -> list[str]:
    kept: list[str] = []
    for sentence in sentences:
        if sentence and not is_redundant(sentence, kept):
            kept.append(sentence)
    return kept
