"""Tells which language a text is in."""

from topicsum.common.text.english import ALSO_FOREIGN, STOP_WORDS
from topicsum.common.text.words import terms

_SAMPLE = 1000  # characters, taken from each of the start, the middle and the end


def detect_language(text: str) -> str:
    """An ISO 639 code."""
    middle = len(text) // 2
    sample = text if len(text) <= 3 * _SAMPLE else text[:_SAMPLE] + text[middle : middle + _SAMPLE] + text[-_SAMPLE:]
    words = terms(sample)
    # Plain English is told by its function words, which saves loading the identifier's model.
    if sum(word in STOP_WORDS and word not in ALSO_FOREIGN for word in words) > 0.18 * len(words):
        return "en"

    import py3langid

    return str(py3langid.classify(" ".join(words) if sample.isupper() else sample)[0])
