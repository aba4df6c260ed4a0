"""Step 4, ground: ties each sentence to its sources, and replaces one that they do not support."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex

from topicsum.common.text.facts import Facts
from topicsum.common.text.features import grams
from topicsum.common.text.sentences import SPEAKER, close_sentence
from topicsum.common.text.words import REPORTING_WORDS, content_terms, inflections, stems, terms
from topicsum.pipeline.material import Material

_MOST_SOURCES = 3
_UNRELATED = 0.3  # a sentence with less than this share of its words in the window is dropped
_REPEATED = 0.7  # the share of its words that a sentence has in common with one that it repeats
_LOOSE, _FEW_JOINS = 0.5, 4  # the share and the number of a sentence's word pairs that its window lacks
_STUTTER = regex.compile(r"(?<!\S)(\S+) \1 \1")
_SPEECH = regex.compile(r"\b(?:sa(?:ys?|id)|t(?:old|ells?)|according|wr(?:ote|ites))\b|[\"“]")
_ATTRIBUTION = regex.compile(r"(?<=\w), (?:says(?: [\w-]+){1,3}|(?:[\w-]+ ){1,3}says?)(?=\.?$)")
_QUOTATION = regex.compile(r"(?<!\w)(?:[\"“]([^\"“”]+)[\"”]|['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’](?!\w))")
_DENIAL = r"\b(?:not|never|cannot|barely|hardly)\b|n['’]t\b"
_NEGATION = regex.compile(rf"{_DENIAL}|\b(?:no|neither|nor|without|none)\b", regex.IGNORECASE)
_NEGATED = regex.compile(rf"(?:{_DENIAL})((?: \w+){{1,4}})", regex.IGNORECASE)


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


def ground(
    text: str, material: Material, window: Sequence[int], topic: str | None = None, own_words: bool = False
) -> Line | None:
    """The sentence with its sources, a source sentence in its place, or None if it has no source at all.

    With `own_words` the model was held to the source's words, so any other is one that it pieced together.
    """
    sources = find_sources(text, material, window)
    if not sources or not stems(text):
        return None
    read = " ".join(material.sentences[index].spoken for index in window)
    own = set(stems(text))
    if len(own & set(stems(read))) < _UNRELATED * len(own):
        return None
    if not any(_SPEECH.search(material.sentences[index].text) for index in sources):
        text = _ATTRIBUTION.sub("", text)  # A news model puts an author's claims in somebody's mouth.
    if _is_supported(text, read, material, sources, own_words):
        return Line(_attributed(close_sentence(text[0].upper() + text[1:]), material, sources), sources, topic)
    return quote(material, sources[0], topic, replaced=True)


def _is_supported(text: str, read: str, material: Material, sources: Sequence[int], own_words: bool) -> bool:
    """Names must be among what the model read, and numbers in the very sentences that this one draws on."""
    cited = [material.sentences[index] for index in sources]
    unknown = (
        set(content_terms(text)) - REPORTING_WORDS - {form for word in set(terms(read)) for form in inflections(word)}
    )
    stray = [item for item in Facts(sentence.spoken for sentence in cited).missing_from(text) if item[0].isdigit()]
    return (
        not (unknown and (own_words or 2 * len(unknown) > len(content_terms(text))))
        and not (stray or Facts([read]).missing_from(text) or _STUTTER.search(text))
        and not (own_words and _is_loose(text, read))
        and all(_run_of(match[1] or match[2]) in _run_of(read) for match in _QUOTATION.finditer(text))
        and len({sentence.speaker for sentence in cited}) == 1
        and _keeps_negation(text, material, sources)
    )


def _is_loose(text: str, read: str) -> bool:
    """Whether the source's words are mostly joined in new ways, which is how a model says what its source does not."""
    pairs, known = list(pairwise(terms(text))), set(pairwise(terms(read)))
    return sum(pair not in known for pair in pairs) > max(_FEW_JOINS, _LOOSE * len(pairs))


def _run_of(text: str) -> str:
    return "".join(f" {term}" for term in terms(text)) + " "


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


def repeats(text: str, earlier: Sequence[str]) -> bool:
    own, others = set(stems(text)), (set(stems(other)) for other in earlier)
    return any(len(own & other) > _REPEATED * min(len(own), max(4, len(other))) for other in others)
