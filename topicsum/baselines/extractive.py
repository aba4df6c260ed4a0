"""Baselines that quote sentences and need no training."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from topicsum.common.data.dataset import Example
from topicsum.common.text.language import detect_language
from topicsum.common.text.sentences import join_sentences, split_sentences
from topicsum.common.text.words import content_terms, first_words
from topicsum.evaluation.rouge import ngrams
from topicsum.reading.documents import read_documents

_MOST_NODES = 1000  # sentences in a graph; the library's cost is quadratic

Ranking = Callable[[list[str], Example], Iterable[int]]


@dataclass(frozen=True)
class Extractive:
    """The best `sentences` in source order or, with `words`, as many as reach that length, cut there."""

    rank: Ranking
    sentences: int | None = 3
    words: int | None = None

    def load(self) -> None:
        self([Example("", ("One sentence. And another.",), ("One sentence.",), ("one",))])

    def __call__(self, examples: Sequence[Example]) -> list[str]:
        return [join_sentences(self.sentences_of(example)) for example in examples]

    def sentences_of(self, example: Example) -> list[str]:
        documents = read_documents(example.documents)
        sentences = [sentence for document in documents for sentence in split_sentences(document.text)]
        chosen: dict[int, str] = {}
        for index in self.rank(sentences, example):
            if self.words:
                chosen[index] = first_words(sentences[index], self.words, after=chosen.values())
                if chosen[index] != sentences[index]:
                    break
            elif len(chosen) == self.sentences:
                break
            else:
                chosen[index] = sentences[index]
        return [chosen[index] for index in sorted(chosen) if chosen[index]]


def lead(sentences: list[str], example: Example) -> Iterable[int]:
    return range(len(sentences))


def oracle(sentences: list[str], example: Example) -> Iterable[int]:
    """Greedily, whichever sentence most raises ROUGE-1 + ROUGE-2 against the first reference, while one does."""
    wanted = [ngrams("".join(example.references[:1]), size) for size in (1, 2)]
    offers = {index: [ngrams(sentence, size) for size in (1, 2)] for index, sentence in enumerate(sentences)}
    held: list[Counter[tuple[str, ...]]] = [Counter(), Counter()]

    def score_with(index: int) -> float:
        joined = [(own + more, goal) for own, more, goal in zip(held, offers[index], wanted, strict=True)]
        return sum((own & goal).total() / max(1, own.total() + goal.total()) for own, goal in joined)

    reached = 0.0
    while offers and score_with(best := max(offers, key=score_with)) > reached:
        reached = score_with(best)
        held = [own + more for own, more in zip(held, offers.pop(best), strict=True)]
        yield best


def query_similarity(sentences: list[str], example: Example) -> Iterable[int]:
    """By MiniLM's cosine to the text side or, without one, to the whole document."""
    from topicsum.common.text.embedding import ENGLISH, MULTILINGUAL, sentence_encoder

    encoder = sentence_encoder(ENGLISH if detect_language(" ".join(sentences)) == "en" else MULTILINGUAL)
    vectors = encoder(sentences)
    query = (encoder(example.side) if example.side else vectors).mean(0)
    return list((vectors @ query).argsort(descending=True, stable=True).tolist())


def lexrank(sentences: list[str], example: Example) -> Iterable[int]:
    from sumy.summarizers.lex_rank import LexRankSummarizer

    return _rank_with_sumy(LexRankSummarizer(), sentences)


def textrank(sentences: list[str], example: Example) -> Iterable[int]:
    from sumy.summarizers.text_rank import TextRankSummarizer

    return _rank_with_sumy(TextRankSummarizer(), sentences)


class _Words:
    """sumy's own tokenizer would download NLTK data."""

    to_words = staticmethod(content_terms)


def _rank_with_sumy(summarizer: Any, sentences: list[str]) -> list[int]:
    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence

    first_places = {text: index for index, text in reversed(list(enumerate(sentences[:_MOST_NODES])))}
    nodes = [Sentence(text, _Words()) for text in reversed(first_places)]
    ranked: list[int] = []

    def keep_all(rated: list[Any]) -> list[Any]:
        ranked.extend(first_places[str(item.sentence)] for item in rated)
        return rated

    with np.errstate(invalid="ignore"):  # sentences that share no word all rate the same
        summarizer(ObjectDocumentModel([Paragraph(nodes)]), keep_all)
    return ranked
