"""Makes training rows with sides out of data that has few."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from topicsum.common.text.embedding import ENGLISH, sentence_encoder
from topicsum.common.text.sentences import split_sentences
from topicsum.common.text.units import read_units
from topicsum.common.text.words import content_terms, stems

Row = dict[str, Any]

_QUESTIONS = (
    "What did they say about {}?",
    "What was decided on {}?",
    "Summarize the discussion of {}.",
    "Why does {} matter?",
    "What happened with {}?",
    "effect on {}",
)
_NEIGHBOURS = 12


@dataclass(frozen=True)
class Article:
    text: str
    highlights: list[str]


class SideMaker:
    def __init__(self, words: Sequence[str], seed: int = 0) -> None:
        self.random = random.Random(seed)
        vectors = sentence_encoder(ENGLISH).stored(words)
        nearest = (vectors @ vectors.T).topk(min(_NEIGHBOURS + 1, len(words))).indices[:, 1:].tolist()
        self._related = {word: [words[index] for index in row] for word, row in zip(words, nearest, strict=True)}

    def keywords(self, text: str, most: int, reworded: float) -> list[str]:
        """Some of the text's words. Users' words are seldom the text's, so a share is swapped for related ones."""
        words = list(dict.fromkeys(content_terms(text))) or ["news"]
        chosen = self.random.sample(words, min(len(words), self.random.randint(2, most)))
        swap = {word for word in chosen if word in self._related and self.random.random() < reworded}
        return [self.random.choice(self._related[word][:6]) if word in swap else word for word in chosen]

    def query(self, text: str) -> str:
        """A phrase, keywords or a question that asks for `text`."""
        style = self.random.random()
        if style < 0.25:
            words, size = text.split(), self.random.randint(3, 7)
            start = self.random.randint(0, max(0, len(words) - size))
            return " ".join(words[start : start + size])
        keywords = " ".join(self.keywords(text, 4, 0.3))
        return keywords if style < 0.65 else self.random.choice(_QUESTIONS).format(keywords)

    def theme(self, text: str) -> str:
        """A loose list of words on the subject of `text`, few of which it holds."""
        seeds = [word for word in self.keywords(text, 5, 0) if word in self._related] or self.keywords(text, 3, 0)
        pool = [*seeds, *(word for seed in seeds for word in self._related.get(seed, ()))]
        return ", ".join(self.random.sample(pool, min(len(pool), self.random.randint(6, 16))))

    def news_row(self, article: Article, others: Sequence[Article]) -> Row:
        choice, whole = self.random.choice, article.highlights
        highlight, kind = choice(whole), self.random.random()
        if kind < 0.25:
            return _row([article.text], "", whole)
        if kind < 0.42:
            return _row([article.text], self.query(highlight), [highlight])
        if kind < 0.62:
            subject = self.passage(article.text)
            return _row([article.text], self.theme(" ".join(subject)), [*subject, *whole])
        if kind < 0.74:
            side = choice((self.query, self.theme))(choice(choice(others).highlights))
            return _row([article.text], side, whole, "unrelated", *(["picture"] if kind < 0.65 else []))

        joined = [article.text, *(other.text for other in self.random.sample(others, choice((0, 1, 1, 2, 5))))]
        self.random.shuffle(joined)
        if kind < 0.92:
            subject = self.passage(article.text)
            return _row(joined, self.query(" ".join(subject)), subject)
        return _row(joined, " ".join(self.keywords(" ".join(whole), 5, 0.5)), whole, "picture")

    def passage(self, text: str) -> list[str]:
        """A sentence or a few from anywhere: people also ask about what an editor left out."""
        sentences = [sentence.text for sentence in read_units([text])]
        sentences = [sentence for sentence in sentences if len(sentence.split()) > 7] or sentences
        start = self.random.randrange(len(sentences))
        return sentences[start : start + self.random.choice((1, 2, 2, 3))]

    def encyclopedia_row(self, article: Row) -> Row:
        """A heading, and the sentences of the lead that it explains, or else its own first ones."""
        sections = [section for section in article["sections"] if section["paragraphs"]]
        section = self.random.choice(sections)
        body = set(stems(" ".join(section["paragraphs"])))
        lead = [line for line in split_sentences(article["summary"])[1:] if _share(line, body) > 0.7]
        target = lead or split_sentences(section["paragraphs"][0])[:3]
        paragraphs = [paragraph for part in sections for paragraph in part["paragraphs"]]
        return _row(paragraphs, section["heading"] or article["side"], target)

    def dish_row(self, dish: Row, others: Sequence[Row]) -> Row:
        other, lookalike = self.random.sample([other for other in others if other is not dish], 2)
        documents = self.random.sample([dish["document"], other["document"]], 2)
        sentences = [sentence.text for sentence in read_units([dish["document"]])]
        steps = [sentence for sentence in sentences[1:] if len(sentence.split()) > 6]
        target = [sentences[0], *self.random.sample(steps, min(4, len(steps)))]
        side = dish["summary"] + self.random.choice(("", f", {lookalike['summary']}"))
        labels = self.random.choice((["picture"], ["picture"], []))
        return _row(documents, side, target, *labels) | {"photos": dish["images"]}

    def rows(
        self, news: Sequence[Article], wiki: Sequence[Row], papers: Sequence[Row], dishes: Sequence[Row]
    ) -> Iterator[Row]:
        """Without end, mixed."""
        while True:
            kind = self.random.random()
            if kind < 0.84:
                yield self.news_row(self.random.choice(news), news)
            elif kind < 0.91:
                yield self.encyclopedia_row(self.random.choice(wiki))
            elif kind < 0.94:
                paper = self.random.choice(papers)
                yield _row([paper["document"]], paper["side"], [paper["summary"]])
            else:
                yield self.dish_row(self.random.choice(dishes), dishes)


def _row(documents: Sequence[str], side: str, target: Sequence[str], *labels: str) -> Row:
    return {"document": list(documents), "side": side, "summary": "\n".join(target), "labels": labels}


def _share(text: str, known: set[str]) -> float:
    own = stems(text)
    return sum(stem in known for stem in own) / max(1, len(own))
