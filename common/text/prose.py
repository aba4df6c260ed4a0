"""Turns documents into clean sentences that remember where they came from."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import regex

from topicsum.common.text.sentences import LIST_MARKER, SPEAKER, close_sentence, paragraph_offsets, paragraph_sentences
from topicsum.common.text.words import one_line

# "LONDON (Reuters) -", "(CNN)" and the like: a summarizer would copy them.
_DATELINE = regex.compile(
    r"(?:\p{Lu}[\w.,' -]{0,40}\s)?\(\p{Lu}[\w. ]{1,20}\)\s*(?:--|[-–—])\s*"
    r"|(?:\p{Lu}[\w, ]{0,40}\s)?\(\p{Lu}{2,5}\)(?=[\p{Lu}\"])"
    r"|\(\p{Lu}{2,5}\)\s*"
)
_FILLER = regex.compile(
    r"\{\w+\}|\b(?:[Uu][hm]+(?:-huh)?|[Ee]rm|[MmHh]m+(?:-hmm)?)\b(?: ?[,.])?|(?<=\s)[b-hj-z](?=\s(?!\.))"
)
_STUTTER = regex.compile(r"\b(\p{L}[\p{L}']*(?: \p{L}[\p{L}']*){0,2})(?:(?: ?[,-])* \1\b(?!'))+", regex.IGNORECASE)
_LOOSE_PUNCTUATION = regex.compile(r" (?=[,.;?!](?:\s|$)|'(?:s|m|re|ve|ll|d)\b|n't\b)")
# Pasted Markdown: links and bold.
_MARKUP = regex.compile(r"(?|\[([^\[\]]{1,200})\]\([^\s()]{1,500}\)|\*\*(\w[^*]{0,200})\*\*)")
_PICTURED = regex.compile(r" \(pictured[ a-z,]{0,30}\)")
_WORD_CHARACTER = regex.compile(r"[\p{L}\p{N}]")


class Sentence(NamedTuple):
    text: str  # on one line, without list markers, datelines or fillers
    document: int
    start: int
    end: int
    paragraph: int  # counted over all the documents
    position: int  # among its document's sentences
    speaker: str = ""

    @property
    def spoken(self) -> str:
        """The sentence as it can stand alone."""
        return close_sentence(f"{self.speaker}: {self.text}" if self.speaker else self.text)


def read_sentences(documents: Sequence[str], language: str = "en") -> list[Sentence]:
    sentences: list[Sentence] = []
    paragraph = 0
    for document, text in enumerate(documents):
        paragraphs, first = paragraph_offsets(text), len(sentences)
        is_transcript, speaker = _is_transcript(text, paragraphs), ""
        for start, end in paragraphs:
            if marker := LIST_MARKER.match(text, start, end):
                start = marker.end()
            if is_transcript and (label := SPEAKER.match(text, start, end)):
                speaker, start = one_line(label[0]).rstrip(": "), label.end()
            elif len(sentences) - first < 3 and (dateline := _DATELINE.match(text, start, end)):
                start = dateline.end()
            for span in paragraph_sentences(text, start, end, language):
                clean = _MARKUP.sub(r"\1", one_line(text[slice(*span)])).lstrip(",;: ")
                if language == "en":
                    clean = _without_disfluency(clean) if is_transcript else _PICTURED.sub("", clean)
                    clean = _LOOSE_PUNCTUATION.sub("", clean)
                if _WORD_CHARACTER.search(clean):
                    sentences.append(Sentence(clean, document, *span, paragraph, len(sentences) - first, speaker))
            paragraph += 1
    return sentences


def _is_transcript(text: str, paragraphs: list[tuple[int, int]]) -> bool:
    speakers = Counter(label[0].rstrip(": ") for span in paragraphs if (label := SPEAKER.match(text, *span)))
    return sum(count for count in speakers.values() if count > 1) >= max(4, 0.4 * len(paragraphs))


def _without_disfluency(speech: str) -> str:
    fluent = _STUTTER.sub(r"\1", " ".join(_FILLER.sub("", speech).split())).lstrip(" ,.-")
    return fluent[:1].upper() + fluent[1:]
