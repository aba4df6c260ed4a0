"""Step 2, select: the most salient sentences fill the model's window."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

import regex
from torch.nn import functional

from topicsum.common.text.features import NEEDS_CONTEXT
from topicsum.common.text.sentences import ends_sentence
from topicsum.common.text.words import names_in, terms
from topicsum.pipeline.material import Material
from topicsum.pipeline.select import Weights

_SAME_MEANING = 0.93  # cosine
_MOST_CANDIDATES = 4000
_FLOOR = 0.1  # of the best sentence's salience
_POOL = 2.5  # times the window's words
_VOTERS = 100  # sentences
_FRAGMENT = 6  # words; anything shorter says little out of its place
_SHORTEST_OPENING, _LONGEST_OPENING = 8, 42  # words; a longer one would leave no room for what was asked
_SAME_SUBJECT = 0.45  # cosine
_INTRODUCED = 6  # sentences
_UNNAMED_SPEAKER = regex.compile(r"[,!?][\"'”’] (?:he|she|they) \w+")


def introduction(material: Material, weights: Weights) -> int | None:
    """The sentence that opens the best one's document, if it says who and what the chosen sentences are about."""
    best = int(weights.salience.argmax())
    first, features = best - material.sentences[best].position, material.features
    opening = next((index for index in range(first, best) if features.lengths[index] >= _SHORTEST_OPENING), best)
    sentence = material.sentences[opening]
    if sentence.speaker or features.lengths[opening] > _LONGEST_OPENING or not ends_sentence(sentence.text):
        return None
    subject = functional.normalize(weights.salience @ features.vectors, dim=0)
    others = " ".join(material.sentences[index].text for index in weights.ranked()[:_INTRODUCED] if index != opening)
    shares_a_name = names_in(sentence.text) & names_in(others)
    return opening if shares_a_name and features.vectors[opening] @ subject >= _SAME_SUBJECT else None


def fill_window(material: Material, weights: Weights, least: int, most: int, given: int | None = None) -> list[int]:
    """In source order: `least` words, then up to `most` while sentences are nearly as salient as the best."""
    lengths, vectors = material.features.lengths, material.features.vectors
    ranked = weights.ranked()[:_MOST_CANDIDATES]
    near = int((weights.salience >= _FLOOR * weights.salience.max()).sum())
    pool = min(near, 1 + int((lengths[ranked].cumsum(0) < _POOL * most).sum()))
    chosen = [] if given is None else [given]
    if weights.steered:
        ranked[:pool] = _by_coverage(material, weights, ranked[:pool], chosen)
    words, extra = float(lengths[chosen].sum()), len(chosen)
    for place, index in enumerate(ranked):
        if words >= most - 5 or (words >= least and place >= near):
            break
        if index in chosen or (chosen and (vectors[chosen] @ vectors[index]).max() > _SAME_MEANING):
            continue
        if weights.steered and lengths[index] < _FRAGMENT and weights.salience[index] < 0.5 * weights.salience.max():
            continue
        addition = [other for other in with_context(material, index) if other not in chosen]
        size = float(lengths[addition].sum())
        if len(chosen) == extra or words + size <= most:
            chosen += addition
            words += size
    return sorted(chosen)


def _by_coverage(material: Material, weights: Weights, pool: list[int], given: list[int]) -> Iterator[int]:
    """Each time, the sentence whose words a summary most likely holds, given those before it."""
    counts = {index: Counter(terms(material.sentences[index].text)) for index in weights.ranked()[:_VOTERS] + pool}
    expected: dict[str, float] = defaultdict(float)  # how often a summary has the word
    for index, own in counts.items():
        for word, count in own.items():
            expected[word] += count * float(weights.salience[index])
    left, held = list(pool), Counter(term for index in given for term in terms(material.sentences[index].text))

    def worth(index: int) -> float:
        uses = ((word, held[word] + use) for word, count in counts[index].items() for use in range(1, count + 1))
        return sum(1 - math.exp(-expected[word] / use**1.5) for word, use in uses) / max(8, counts[index].total())

    while left:
        yield (best := max(left, key=worth))
        left.remove(best)
        held += counts[best]


def with_context(material: Material, index: int, reach: int = 2) -> list[int]:
    """A sentence, after those that its opening pronoun leans on."""
    first = index
    while index - first < reach and material.sentences[first].position and leans_back(material, first):
        first -= 1
    return list(range(first, index + 1))


def leans_back(material: Material, index: int) -> bool:
    sentence = material.sentences[index]
    return not sentence.speaker and bool(NEEDS_CONTEXT.match(sentence.text) or _UNNAMED_SPEAKER.search(sentence.text))
