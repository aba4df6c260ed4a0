"""ROUGE F1 that equals rouge-score's on English, and also reads every other script."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from common.text.sentences import split_sentences
from common.text.words import terms

VARIANTS = ("rouge1", "rouge2", "rougeL", "rougeLsum")


class _Tokenizer:
    """rouge-score's own drops every character outside a-z and 0-9, and stems each word anew."""

    def tokenize(self, text: str) -> list[str]:
        return _tokens(text)


@lru_cache(maxsize=256)
def _tokens(text: str) -> list[str]:
    return [_stem(term) for term in terms(text)]


@lru_cache(maxsize=1 << 18)
def _stem(term: str) -> str:
    return _porter()(term) if len(term) > 3 and term.isascii() else term


@cache
def _porter() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer().stem


@cache
def _scorer() -> Callable[..., dict]:
    from rouge_score.rouge_scorer import RougeScorer

    return RougeScorer(VARIANTS, tokenizer=_Tokenizer()).score_multi


def rouge(summary: str, references: Sequence[str]) -> dict[str, float]:
    """Scores from 0 to 100. With several references, each variant takes its best."""
    scores = _scorer()([one_sentence_a_line(reference) for reference in references], one_sentence_a_line(summary))
    return {variant: 100.0 * scores[variant].fmeasure for variant in VARIANTS}


def one_sentence_a_line(text: str) -> str:
    return "\n".join(split_sentences(text))


def ngrams(text: str, size: int) -> Counter[tuple[str, ...]]:
    tokens = _tokens(text)
    return Counter(zip(*(tokens[shift:] for shift in range(size)), strict=False))
