"""Splits text into sentences, as character offsets."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex
from sentencex import get_sentence_boundaries

from topicsum.common.text.words import CJK, count_words, one_line, word_spans

Offsets = tuple[int, int]

LONGEST_SENTENCE = 90  # words; anything longer is a run-on, such as a transcript without punctuation
_PIECE = 30  # words in each piece of a run-on
_WIDEST_WRAP = 200  # characters

LIST_MARKER = regex.compile(r"(?:[-*•‣◦▪–]|\d{1,3}[.)]|#{1,6}|>+)\s+")
SPEAKER = regex.compile(r"\p{Lu}[\w.'-]*(?: [\p{Lu}\d(][\w.'()-]*){0,4} ?:(?:\s+|$)")
_LINE = regex.compile(r"[^\r\n\f\v\x85\u2028\u2029]+")
_ONE_BREAK = ("\n", "\r\n", "\r", "\f")
_CONTINUES = regex.compile(r"[\p{Ll}\p{Lo}]")
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…][\"'”’»)\]」』）]*$")
_LETTER = regex.compile(r"\p{L}")
_ENDS_CJK = regex.compile(rf"[{CJK}。！？，][”’」』）]*$")


def sentence_offsets(text: str, language: str = "en") -> list[Offsets]:
    """Ordered, disjoint spans that together hold every character but the white space between sentences."""
    return [span for start, end in paragraph_offsets(text) for span in paragraph_sentences(text, start, end, language)]


def paragraph_sentences(text: str, start: int, end: int, language: str) -> list[Offsets]:
    return [piece for sentence in _split(text, start, end, language) for piece in _cut_run_on(text, *sentence)]


def split_sentences(text: str, language: str = "en") -> list[str]:
    return [one_line(text[start:end]) for start, end in sentence_offsets(text, language)]


def paragraph_offsets(text: str) -> list[Offsets]:
    """Lines, with those that were only wrapped to a width joined up again."""
    lines = [match for match in _LINE.finditer(text) if not match[0].isspace()]
    if not lines:
        return []
    widths = [len(line[0].rstrip()) for line in lines]
    wrap_width = sorted(widths)[int(0.9 * len(widths))]
    # For each break: may the next line continue this one, is this one full, does the next start mid-sentence?
    breaks = []
    for (line, following), width in zip(pairwise(lines), widths, strict=False):
        head = following[0].lstrip()[:80]
        adjacent = text[line.end() : following.start()] in _ONE_BREAK
        full = width + 1 + len(head.split()[0]) > 0.8 * wrap_width
        mid_sentence = bool(_CONTINUES.match(head)) and not ends_sentence(line[0])
        breaks.append((adjacent and not LIST_MARKER.match(head), full, mid_sentence))
    evidence = [mid_sentence for joinable, full, mid_sentence in breaks if joinable and full]
    wrapped = wrap_width <= _WIDEST_WRAP and sum(evidence) > 0.25 * len(evidence)

    paragraphs = [lines[0].span()]
    for (previous, line), (joinable, full, mid_sentence) in zip(pairwise(lines), breaks, strict=True):
        head = line[0].lstrip()
        new_turn = SPEAKER.match(head) and ends_sentence(previous[0])
        if joinable and ((wrapped and full and not new_turn) or (mid_sentence and head[0].islower())):
            paragraphs[-1] = (paragraphs[-1][0], line.end())
        else:
            paragraphs.append(line.span())
    return [_strip(text, start, end) for start, end in paragraphs]


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text.rstrip()[-8:]))


def close_sentence(text: str) -> str:
    """The text with a full stop, if it lacks one."""
    if ends_sentence(text):
        return text
    return text.rstrip(",;:，；： -–—") + ("。" if _ENDS_CJK.search(text[-4:]) else ".")


def join_sentences(sentences: Iterable[str]) -> str:
    spaced = (sentence if _ENDS_CJK.search(sentence[-4:]) else sentence + " " for sentence in sentences)
    return "".join(spaced).rstrip()


def _split(text: str, start: int, end: int, language: str) -> Iterator[Offsets]:
    # Same length as the original, so that offsets carry over; lone surrogates would not survive the splitter.
    flat = regex.sub(r"[\s\ud800-\udfff]", " ", text[start:end])
    opened = 0
    for boundary in get_sentence_boundaries(language, flat):
        closed = boundary["end_index"]
        # A piece with no letter, such as "1.", belongs to the sentence after it.
        if _LETTER.search(flat, boundary["start_index"], closed) and closed < len(flat):
            yield _strip(text, start + opened, start + closed)
            opened = closed
    yield _strip(text, start + opened, end)


def _cut_run_on(text: str, start: int, end: int) -> Iterator[Offsets]:
    sentence = text[start:end]
    if len(sentence) <= LONGEST_SENTENCE or count_words(sentence) <= LONGEST_SENTENCE:
        yield start, end
        return
    words = word_spans(sentence)

    def pause_after(index: int) -> int:
        word = sentence[slice(*words[index])]
        if ends_sentence(word):
            return 3
        following = sentence[slice(*words[index + 1])]
        return 2 if word[-1] in ",;:，；、" else int(following in ("and", "but", "so", "because", "then", "now"))

    first = 0
    while len(words) - first > 2 * _PIECE:
        candidates = range(first + _PIECE // 3, first + 5 * _PIECE // 3)
        last = max((pause_after(index), -abs(index - first - _PIECE), index) for index in candidates)[2]
        yield start + words[first][0], start + words[last][1]
        first = last + 1
    yield start + words[first][0], end


def _strip(text: str, start: int, end: int) -> Offsets:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())
