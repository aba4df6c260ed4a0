"""Step 2, select: the most salient sentences fill the model's window."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from common.text.features import NEEDS_CONTEXT
from common.text.words import terms
from topicsum.pipeline.material import Material
from topicsum.pipeline.select import Weights

_SAME_MEANING = 0.93  # cosine
_MOST_CANDIDATES = 4000
_FLOOR = 0.1  # of the best sentence's salience
_POOL = 2.5  # times the window's words
_VOTERS = 100  # sentences


def fill_window(material: Material, weights: Weights, least: int, most: int) -> list[int]:
    """In source order: `least` words, then up to `most` while sentences are nearly as salient as the best."""
    lengths, vectors = material.features.lengths, material.features.vectors
    ranked = weights.ranked()[:_MOST_CANDIDATES]
    near = int((weights.salience >= _FLOOR * weights.salience.max()).sum())
    pool = min(near, 1 + int((lengths[ranked].cumsum(0) < _POOL * most).sum()))
    if weights.steered:
        ranked[:pool] = _by_coverage(material, weights, ranked[:pool])
    chosen: list[int] = []
    words = 0.0
    for place, index in enumerate(ranked):
        if words >= most - 5 or (words >= least and place >= near):
            break
        if index in chosen or (chosen and (vectors[chosen] @ vectors[index]).max() > _SAME_MEANING):
            continue
        addition = [other for other in with_context(material, index) if other not in chosen]
        size = float(lengths[addition].sum())
        if not chosen or words + size <= most:
            chosen += addition
            words += size
    return sorted(chosen)


def _by_coverage(material: Material, weights: Weights, pool: list[int]) -> Iterator[int]:
    """Each time, the sentence whose words a summary most likely holds, given those before it."""
    counts = {index: Counter(terms(material.sentences[index].text)) for index in weights.ranked()[:_VOTERS] + pool}
    expected: dict[str, float] = defaultdict(float)  # how often a summary has the word
    for index, own in counts.items():
        for word, count in own.items():
            expected[word] += count * float(weights.salience[index])
    left, held = list(pool), Counter[str]()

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
    return not sentence.speaker and bool(NEEDS_CONTEXT.match(sentence.text))
