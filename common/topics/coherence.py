"""C_v coherence (Röder et al. 2015) and topic diversity."""

from collections.abc import Iterable, Sequence

import numpy as np

from topicsum.common.text.words import terms

_WINDOW = 110
_EPSILON = 1e-12


def coherence(topics: Sequence[Sequence[str]], texts: Iterable[str], window: int = _WINDOW) -> list[float]:
    """Each topic's C_v: the mean cosine between a word's NPMI vector and the sum of its topic's."""
    index = {word: place for place, word in enumerate(dict.fromkeys(word for topic in topics for word in topic))}
    together, windows = np.zeros((len(index), len(index))), 0
    for text in texts:
        ids = np.array([index.get(term, -1) for term in terms(text)], dtype=int)
        present = np.unique(ids[ids >= 0])
        width = min(window, len(ids))
        running = np.vstack([np.zeros(len(present), dtype=int), (ids[:, None] == present).cumsum(0)])
        inside = (running[width:] > running[: len(running) - width]).astype(np.float32)  # [windows, present]
        together[np.ix_(present, present)] += inside.T @ inside
        windows += len(inside)

    scores = []
    for topic in topics:
        places = [index[word] for word in topic]
        joint = together[np.ix_(places, places)] / max(windows, 1)
        single = joint.diagonal()
        npmi = np.log((joint + _EPSILON) / np.maximum(np.outer(single, single), _EPSILON)) / -np.log(joint + _EPSILON)
        total = npmi.sum(0)
        norms = np.linalg.norm(npmi, axis=1) * np.linalg.norm(total)
        scores.append(float(np.mean(npmi @ total / np.maximum(norms, _EPSILON))))
    return scores


def diversity(topics: Sequence[Sequence[str]]) -> float:
    """The share of the top words that are distinct. Topics that have collapsed into one give 1 / K."""
    return len({word for topic in topics for word in topic}) / sum(map(len, topics))
