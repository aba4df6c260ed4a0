"""Step 4, ground: ties each sentence to its sources, and replaces one that they do not support."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from common.text.facts import Facts
from common.text.features import grams
from common.text.sentences import SPEAKER, close_sentence
from common.text.words import stems
from topicsum.pipeline.material import Material

_MOST_SOURCES = 3
_LEAST_SUPPORT = 0.6  # the share of a sentence's content words that its sources must hold
_NEGATION = regex.compile(r"\b(?:not|no|never|neither|nor|without|cannot|none)\b|n['’]t\b", regex.IGNORECASE)
_NEGATED = regex.compile(r"(?:\b(?:not|never|cannot)|n['’]t) ((?:\w+ ){0,2}?\w{4,}(?: \w+)?)", regex.IGNORECASE)


@dataclass(frozen=True)
class Line:
    """A sentence of the summary."""

    text: str
    sources: Sequence[int]  # the material's sentences, best first
    topic: str | None = None
    replaced: bool = False


def quote(material: Material, index: int, topic: str | None = None, replaced: bool = False) -> Line:
    text = material.sentences[index].spoken
    return Line(text[0].upper() + text[1:] if text.islower() else text, [index], topic, replaced)


def find_sources(text: str, material: Material, window: Sequence[int]) -> list[int]:
    """The fewest sentences of the window that cover the text's words."""
    wanted = grams(text)
    offers = {index: grams(material.sentences[index].text) & wanted for index in window}
    sources: list[int] = []
    while offers and len(sources) < _MOST_SOURCES:
        best = max(offers, key=lambda index: len(offers[index] & wanted))
        if len(offers[best] & wanted) < (3 if sources else 1):
            break
        sources.append(best)
        wanted -= offers.pop(best)
    return sources


def ground(text: str, material: Material, window: Sequence[int], topic: str | None = None) -> Line | None:
    """The sentence with its sources, a source sentence in its place, or None if it has no source at all."""
    sources = find_sources(text, material, window)
    if not sources or not stems(text):
        return None
    own = set(stems(text))
    known = {stem for index in window for stem in stems(material.sentences[index].spoken)}
    if len(own & known) < _LEAST_SUPPORT / 2 * len(own):
        return None
    supported = len(own & known) >= _LEAST_SUPPORT * len(own)
    # Against what the model read: a name from elsewhere in the document would be as much a guess as any other.
    facts = Facts(material.sentences[index].spoken for index in window)
    one_voice = len({material.sentences[index].speaker for index in sources}) == 1
    if supported and one_voice and not facts.missing_from(text) and _keeps_negation(text, material, sources):
        return Line(_attributed(close_sentence(text[0].upper() + text[1:]), material, sources), sources, topic)
    return quote(material, sources[0], topic, replaced=True)


def _attributed(text: str, material: Material, sources: Sequence[int]) -> str:
    """Speech gets the name of whoever said it, which the model often drops or carries over from the turn before."""
    speaker = material.sentences[sources[0]].speaker
    if not speaker:
        return text
    label = SPEAKER.match(text)
    return text if not label and text.startswith(speaker) else f"{speaker}: {text[label.end() if label else 0 :]}"


def _keeps_negation(text: str, material: Material, sources: Sequence[int]) -> bool:
    """False if the text asserts what its source denies, or denies with no source that does."""
    if _NEGATION.search(text):
        return any(_NEGATION.search(material.sentences[index].text) for index in sources) or not _NEGATED.search(text)
    source, own = material.sentences[sources[0]].text, stems(text)
    for match in _NEGATED.finditer(source):
        denied = stems(match[1])[:2]
        elsewhere = stems(source[: match.start()] + source[match.end() :])
        if denied and all(stem in own for stem in denied) and denied[0] not in elsewhere:
            return False
    return True


def repeats(text: str, earlier: Sequence[str], share: float = 0.7) -> bool:
    own = set(stems(text))
    return any(len(own & set(stems(other))) > share * len(own) for other in earlier)
