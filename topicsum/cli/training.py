"""`topicsum train`, `topics`, `headings` and `paragraphs`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from topicsum.cli import options

Corpus = Annotated[Path, Argument(help="Rows with `sections`, a TitleText file or a Wikipedia XML dump.")]


def train(
    config: Annotated[Path, Argument(metavar="CONFIG.yaml")],
    overrides: Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Such as training.steps=9.")] = None,
) -> None:
    """Train a model, or resume the same run. Prints the best checkpoint's folder."""
    from topicsum.training.run import train

    print(train(config, overrides or ()))


def topics(
    model: Annotated[str, Argument(help="uss, twag or a checkpoint.")] = "uss",
    data: Annotated[str | None, Option(help="The texts to measure coherence on. By default the training data.")] = None,
    columns: options.Columns = None,
    limit: options.Limit = None,
    words: Annotated[int, Option(min=2, max=50, help="For each topic.")] = 10,
    as_json: options.Json = False,
) -> None:
    """List a model's topics: their top words, C_v coherence and diversity."""
    from topicsum.evaluation.topic_quality import topic_report

    report = topic_report(model, options.dataset(data, columns, limit) if data else None, words)
    print(json.dumps(report.to_dict(), indent=2, ensure_ascii=False) if as_json else report)


def headings(corpus: Corpus, top: Annotated[int, Option(min=1)] = 30) -> None:
    """List a corpus's commonest section headings, to write a TWAG topic scheme from."""
    from topicsum.evaluation.tables import markdown_table
    from topicsum.twag.articles import count_headings, read_articles

    print(markdown_table(["Heading", "Articles"], count_headings(read_articles(corpus)).most_common(top)))


def paragraphs(
    corpus: Corpus,
    scheme: Annotated[str, Option(help="film, company, animal, or a YAML file.")],
    output: Annotated[Path, Option("--output", "-o", metavar="OUT.jsonl")],
    noise: Annotated[str | None, Option(metavar="DATA", help="Web pages to take NOISE examples from.")] = None,
    headings: Annotated[int | None, Option(min=1, help="Use only the corpus's commonest headings.")] = None,
) -> None:
    """Build the topic-paragraph pairs that TWAG's detector learns from."""
    from topicsum.training.detector_data import write_detector_data

    counts = write_detector_data(corpus, scheme, output, noise, headings)
    print(*(f"{count:8} {topic}" for topic, count in counts.most_common()), sep="\n")
