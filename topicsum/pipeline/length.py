"""How long a summary is to be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral

from topicsum.common.errors import InputError
from topicsum.common.text.sentences import ends_sentence, split_sentences
from topicsum.common.text.words import count_words

DEFAULT_WORDS = 60
MAX_WORDS, MAX_SENTENCES = 5000, 250
ENOUGH = 0.85  # the share of the aim at which a summary may end

_SENTENCE_WORDS = 18
_PART_WORDS = 85  # about the most that a news model writes well in one go
_TOKENS_A_WORD = 1.25
_UNBOUNDED = 10**9


@dataclass(frozen=True)
class Length:
    aim: int  # words
    most: int = _UNBOUNDED
    sentences: int | None = None
    is_free: bool = False
    """The model ends the summary when it sees fit."""
    is_default: bool = False

    @classmethod
    def asked(cls, max_words: int | None, sentences: int | None) -> "Length | None":
        if max_words is not None and sentences is not None:
            raise InputError("give max_words or sentences, not both")
        if max_words is not None:
            words = _checked("max_words", max_words, MAX_WORDS)
            return cls(words, words)
        if sentences is not None:
            count = _checked("sentences", sentences, MAX_SENTENCES)
            return cls(count * _SENTENCE_WORDS, sentences=count)
        return None

    @classmethod
    def default(cls, words: int | None, source_words: int) -> "Length":
        """About `words`, and less for a short source."""
        aim = min(words or DEFAULT_WORDS, max(20, int(0.4 * source_words)))
        return cls(aim, is_free=True) if words is None else cls(aim, int(1.45 * aim), is_default=True)

    def scaled(self, factor: float) -> "Length":
        """A default length aims higher or lower. One that was asked for stays."""
        return replace(self, aim=int(factor * self.aim)) if self.is_default else self

    def parts(self) -> list["Length"]:
        """A long summary is written in parts, each from its own stretch of the source."""
        count = -(-self.aim // _PART_WORDS)
        if count == 1:
            return [self]
        if self.sentences:
            shares = [(self.sentences + part) // count for part in range(count)]
            return [Length(share * _SENTENCE_WORDS, sentences=share) for share in shares]
        return [Length(self.aim // count, self.most // count)] * count

    @property
    def min_tokens(self) -> int:
        return 0 if self.is_free else int(ENOUGH * self.aim * _TOKENS_A_WORD)

    def is_reached(self, sentences: Sequence[str], share: float = ENOUGH) -> bool:
        if self.sentences:
            return len(sentences) >= self.sentences
        return sum(map(count_words, sentences)) >= share * self.aim

    def has_room(self, sentences: Sequence[str], addition: str) -> bool:
        if self.sentences:
            return len(sentences) < self.sentences
        return sum(map(count_words, [*sentences, addition])) <= self.most

    def is_enough(self, text: str) -> bool:
        """Whether a model that has written `text` may stop: nothing more would be kept."""
        if self.is_free or not (self.sentences or count_words(text) >= ENOUGH * self.aim):
            return False
        # "Dr." looks like an end too; only the next word shows that a sentence is over.
        whole = split_sentences(text)[:-1]
        return bool(whole) and (self.is_reached(whole) or count_words(text) > self.most)


def whole_sentences(text: str) -> list[str]:
    """What a model wrote, without a last sentence that was cut off."""
    sentences = split_sentences(text)
    return sentences[:-1] if len(sentences) > 1 and not ends_sentence(sentences[-1]) else sentences


def _checked(name: str, value: int, limit: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= value <= limit:
        raise InputError(f"{name} must be a whole number from 1 to {limit:,}, not {value!r}")
    return int(value)
