"""ROUGE F1 that equals rouge-score's on English, and also reads every other script."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from topicsum.common.text.sentences import split_sentences
from topicsum.common.text.words import terms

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

    return RougeScorer([variant for variant in VARIANTS if variant != "rougeL"], tokenizer=_Tokenizer()).score_multi


def rouge(summary: str, references: Sequence[str]) -> dict[str, float]:
    """Scores from 0 to 100. With several references, each variant takes its best."""
    written, gold = one_sentence_a_line(summary), [one_sentence_a_line(reference) for reference in references]
    scores = {variant: score.fmeasure for variant, score in _scorer()(gold, written).items()}
    scores["rougeL"] = max(_rouge_l(_tokens(written), _tokens(reference)) for reference in gold)
    return {variant: 100.0 * scores[variant] for variant in VARIANTS}


def _rouge_l(first: list[str], second: list[str]) -> float:
    """The longest common subsequence with each row of its table held in one integer, which is far quicker."""
    places: dict[str, int] = {}
    for place, token in enumerate(first):
        places[token] = places.get(token, 0) | 1 << place
    row = full = (1 << len(first)) - 1
    for token in second:
        matched = row & places.get(token, 0)
        row = ((row + matched) | (row - matched)) & full
    return 2 * (len(first) - row.bit_count()) / max(1, len(first) + len(second))


def one_sentence_a_line(text: str) -> str:
    return "\n".join(split_sentences(text))


def ngrams(text: str, size: int) -> Counter[tuple[str, ...]]:
    tokens = _tokens(text)
    return Counter(zip(*(tokens[shift:] for shift in range(size)), strict=False))
