"""Turns what a model wrote into sentences."""

from collections.abc import Callable

import regex

from topicsum.common.text.english import INVENTED_ATTRIBUTION, REPORTS_SPEECH
from topicsum.common.text.sentences import ends_sentence, split_sentences
from topicsum.common.text.words import count_words, names_in
from topicsum.pipeline.length import Length

_AFTER_QUOTATION = regex.compile(r"(?<=(?:^|\s)['\"‘“(][^'\"‘“’”()]+)(\w['\"’”)]) (['\"‘“]?\p{Lu}\w*)")


def whole_sentences(text: str) -> list[str]:
    """Without a last sentence that was cut off."""
    sentences = split_sentences(text)
    return sentences[:-1] if len(sentences) > 1 and not ends_sentence(sentences[-1]) else sentences


def news_sentences(text: str, read: str) -> list[str]:
    """A news model leaves out the full stop after a quotation, and puts an author's claims in somebody's mouth."""

    def stopped(match: regex.Match[str]) -> str:
        goes_on = match[0] in read or (f"{match[1]} that " in read and names_in(match[2]))
        return match[0] if goes_on else f"{match[1]}. {match[2]}"

    sentences = whole_sentences(_AFTER_QUOTATION.sub(stopped, text))
    return sentences if REPORTS_SPEECH.search(read) else [INVENTED_ATTRIBUTION.sub("", own) for own in sentences]


def stop_at(length: Length, share: float) -> Callable[[str], bool] | None:
    """Tells a model when nothing more that it wrote would be kept."""

    def is_enough(text: str) -> bool:
        if not (length.sentences or count_words(text) >= share * length.aim):
            return False
        # "Dr." looks like an end too; only the next word shows that a sentence is over.
        whole = split_sentences(text)[:-1]
        is_reached = length.is_reached(sum(map(count_words, whole)), len(whole), share)
        return bool(whole) and (is_reached or count_words(text) > length.most)

    return None if length.is_free else is_enough
