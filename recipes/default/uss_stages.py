"""Trains the default USS in stages: topics, salience, the parts around the frozen writer, and its adapters."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from recipes.default.corpus import Corpus
from recipes.default.sides import Row, SideMaker
from recipes.default.speech_rows import speech_rows
from recipes.experiment import write_once
from topicsum.common.media.encoder import ImageEncoder
from topicsum.common.text.vocabulary import Vocabulary, topic_words
from topicsum.pipeline.length import DEFAULT_WORDS
from topicsum.pipeline.material import Material
from topicsum.pipeline.records import Request
from topicsum.pipeline.select.selector import Selector
from topicsum.pipeline.settings import PipelineSettings, VerificationSettings
from topicsum.pipeline.write.passages import passages_of
from topicsum.training.run import train

HERE = Path(__file__).parent

SALIENCE_ROWS, SALIENCE_ARTICLES = 12_000, 3000
WRITER_ROWS = 1000
RANKER_ARTICLES = slice(4500, None)


def train_topics(corpus: Corpus, work: Path) -> Path:
    data = write_once(work / "topics.jsonl", _topic_rows(corpus))
    return train(HERE / "topics.yaml", [f"output={work / 'topics'}", f"data.train={data}"])


def train_salience(corpus: Corpus, work: Path, name: str = "salience", overrides: Sequence[str] = ()) -> Path:
    topics = train_topics(corpus, work)
    data = write_once(work / "salience.jsonl", _made_rows(corpus, topics, slice(SALIENCE_ARTICLES), SALIENCE_ROWS))
    settings = [f"output={work / name}", f"data.train={data}", f"init={topics}", *overrides]
    return train(HERE / "salience.yaml", settings)


def train_writer(corpus: Corpus, work: Path, salience: Path, ranker: Path) -> Path:
    topics = train_topics(corpus, work)
    made = _made_rows(corpus, topics, slice(SALIENCE_ARTICLES, None), WRITER_ROWS)
    data = write_once(work / "writer.jsonl", _windows(made, salience, ranker))
    return train(HERE / "writer.yaml", [f"output={work / 'writer'}", f"data.train={data}", f"init={topics}"])


def train_adapters(corpus: Corpus, work: Path, writer: Path) -> Path:
    data = write_once(work / "speech.jsonl", speech_rows(corpus, VerificationSettings().entailment_model))
    return train(HERE / "adapters.yaml", [f"output={work / 'adapters'}", f"data.train={data}", f"init={writer}"])


def _topic_rows(corpus: Corpus) -> Iterator[Row]:
    """Highlights are too short to give readable topics, so the target is the whole text, or the part asked for."""
    texts = [article.text for article in corpus.news]
    texts += ["\n".join(section["paragraphs"]) for row in corpus.encyclopedia for section in row["sections"]]
    texts += [row["document"] for row in [*corpus.papers[:600], *corpus.dishes * 5]]
    maker = SideMaker(topic_words(texts, 5000))
    for text in filter(str.strip, texts):
        yield {"document": text, "summary": text}
    for article in corpus.news:
        passage = " ".join(maker.passage(article.text))
        side = maker.random.choice((maker.query, maker.theme))(passage)
        yield {"document": article.text, "side": side, "summary": passage}
    for dish in corpus.dishes * 5:
        yield {"document": dish["document"], "images": dish["images"], "summary": dish["document"]}


def _made_rows(corpus: Corpus, topics: Path, articles: slice, count: int) -> Iterator[Row]:
    maker = SideMaker(Vocabulary.load(topics).words)
    yield from islice(
        maker.rows(corpus.news[articles], corpus.encyclopedia[::3], corpus.papers[:400], corpus.dishes), count
    )


def _windows(rows: Iterable[Row], salience: Path, ranker: Path) -> Iterator[Row]:
    """The rows as the writer meets them: cut down to the units that the selector picks."""
    selector = Selector.of(salience, ranker, PipelineSettings(words=DEFAULT_WORDS))
    images = ImageEncoder(selector.salience.vision)
    for row in rows:
        selection = selector(Request(Material(row["document"], row["side"], images)))
        passages = passages_of([selection.material.units[index] for index in sorted(selection.window)])
        has_photo = "photos" in row and "picture" in row["labels"]
        side = {"images": row["photos"]} if has_photo else {"side": row["side"] * selection.is_steered}
        if passages:
            yield {"document": passages, "summary": row["summary"], **side}
