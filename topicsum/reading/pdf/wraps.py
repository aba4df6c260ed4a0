"""Undoes line wraps. The document's own spelling tells whether a hyphen at a line's end belongs to the word."""

from collections.abc import Sequence
from itertools import pairwise

import regex

from topicsum.reading.pdf.page import Line

MIN_WORD_LETTERS = 4  # Shorter words, such as "in" and "for", are syllables too.
SOFT_HYPHEN = "\xad"

_COMPOUND_STARTS = regex.compile(
    r"well|self|non|ill|half|cross|high|low|long|short|full|third|first|one|two|three|four|five|six|twenty|thirty"
    r"|forty|fifty|sixty|seventy|eighty|ninety|cost|year|state|large|small|open|real|world|decision|follow"
)
_COMPOUND_ENDS = regex.compile(
    r"based|known|term|free|related|specific|level|party|year|day|old|up|off|scale|driven|owned|friendly|making|of"
)
_SUFFIXES = regex.compile(r"ings?|e[drs]|ers|est|ly|ness|ments?|able|less|ful|ships?|teen(?:th)?|t(?:y|ies)|ward|fore")
_LAST_WORD = regex.compile(r"(?r)(?P<earlier>-)?(?P<word>\p{L}+)-$")
_FIRST_WORD = regex.compile(r"(?P<word>\p{L}+)(?P<later>-\p{L})?")
_UNSPACED = regex.compile(r"(?r)(?:\S[-–—/]|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}。、，])$")
_OPEN_LINK = regex.compile(r"(?r)(?:https?:|www\.)\S*[=_&?%]$|\bwww\.$|\bhttps?:$")


class Unwrapper:
    def __init__(self, lines: Sequence[Line]) -> None:
        text = regex.sub(r"(?<![\p{L}])\p{L}++-\n\p{L}+", " ", "\n".join(line.text for line in lines)).lower()
        tokens = {token.strip(".,;:!?()\"'“”‘’") for token in set(text.split())}
        self.words = {word for token in tokens for word in token.split("-")}
        self.compounds = {pair for token in tokens for pair in pairwise(token.split("-"))}
        breaks = [
            (head["word"].lower(), tail["word"].lower())
            for above, line in pairwise(lines)
            if above.text[-1] == "-"
            and (head := _LAST_WORD.search(above.text))
            and (tail := _FIRST_WORD.match(line.text))
        ]
        whole, split = (
            sum(pair in self.compounds for pair in breaks),
            sum("".join(pair) in self.words for pair in breaks),
        )
        self.never_splits_words = whole >= 2 and not split  # Word processors and browsers mostly do not.

    def join(self, texts: Sequence[str]) -> list[str]:
        """Each text with the end that joins it to the next."""
        ended = [self._ended(text, following) for text, following in pairwise(texts)]
        return [text.replace(SOFT_HYPHEN, "") for text in [*ended, *texts[-1:]]]

    def _ended(self, text: str, following: str) -> str:
        if text.endswith("-") and (head := _LAST_WORD.search(text)) and (tail := _FIRST_WORD.match(following)):
            if tail["word"] in ("and", "or") and (head["word"] + tail["word"]).lower() not in self.words:
                return f"{text} "  # as in "pre- and post-war"
            return text if self._is_compound(head, tail) else text[:-1]
        return text if text.endswith(SOFT_HYPHEN) or _UNSPACED.search(text) or _OPEN_LINK.search(text) else f"{text} "

    def _is_compound(self, head: regex.Match[str], tail: regex.Match[str]) -> bool:
        start, end = head["word"].lower(), tail["word"].lower()
        if (start, end) in self.compounds:
            return True
        if start + end in self.words:
            return False
        if self.never_splits_words or len(start) == 1 or head["word"][-1].isupper() != tail["word"][0].isupper():
            return True
        if _SUFFIXES.fullmatch(end):
            return False
        if (head["earlier"] or tail["later"]) and (start in self.words or end in self.words):
            return True
        are_words = all(len(word) >= MIN_WORD_LETTERS and word in self.words for word in (start, end))
        return are_words or bool(_COMPOUND_STARTS.fullmatch(start) or _COMPOUND_ENDS.fullmatch(end))
