"""The default TWAG: its detectors, what it drops as NOISE, and its abstracts."""

import random
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from common.data.dataset import Dataset
from common.files import write_text
from common.text.prose import read_sentences
from recipes.default.corpus import DOMAINS, rows_of
from recipes.experiment import write_once
from recipes.results.study import Study, mean_words
from topicsum import Summarizer
from topicsum.evaluation.tables import markdown_table
from topicsum.training.detector_data import boilerplate_lines
from twag.evidence import Evidence
from twag.noise import is_prose
from twag.outline import without_noise
from twag.pretrained import PretrainedTWAG


@cache
def _twag() -> tuple[Summarizer, PretrainedTWAG]:
    summarizer = Summarizer("twag")
    assert isinstance(summarizer.model, PretrainedTWAG)
    return summarizer, summarizer.model


@torch.inference_mode()
def detectors(study: Study) -> None:
    model, table, matrices = _twag()[1], [], []
    for domain in DOMAINS:
        scheme = model.schemes[domain]
        topics = list(scheme.topics)
        confusion = np.zeros((len(topics), len(topics)), int)
        for article in rows_of(study.data, f"wikipedia-{domain}", "valid"):
            pairs = [
                (text, scheme.topic_of(part["heading"])) for part in article["sections"] for text in part["paragraphs"]
            ]
            sentences = [s._replace(paragraph=s.document) for s in read_sentences([text for text, _ in pairs])]
            found = model.heads.of(domain).detect(model.evidence(sentences, article["side"])).tolist()
            for paragraph, guess in zip(sorted({sentence.paragraph for sentence in sentences}), found, strict=True):
                if topic := pairs[paragraph][1]:
                    confusion[topics.index(topic), guess] += 1
        majority = np.zeros_like(confusion)
        majority[:, confusion.sum(1).argmax()] = confusion.sum(1)
        table.append([domain, confusion.sum(), *_accuracy_and_f1(confusion), *_accuracy_and_f1(majority)])
        rows = [[topic, *counts] for topic, counts in zip(topics, confusion.tolist(), strict=True)]
        matrices.append(markdown_table([f"{domain}: true, by detected", *topics], rows))
    header = ["Domain", "Paragraphs", "Accuracy", "Macro-F1", "Majority's accuracy", "Majority's macro-F1"]
    print("\n### Detectors", markdown_table(header, table), *matrices, sep="\n\n")


def _accuracy_and_f1(confusion: np.ndarray) -> tuple[str, str]:
    f1 = 2 * confusion.diagonal() / np.maximum(1, confusion.sum(0) + confusion.sum(1))
    return f"{confusion.trace() / confusion.sum():.1%}", f"{f1.mean():.2f}"


@torch.inference_mode()
def noise(study: Study) -> None:
    model, dropped, total, prose = _twag()[1], [], 0, 0
    for page in study.valid("web-pages"):
        sentences = read_sentences([str(page.documents[0])])
        kept = set(without_noise(model.heads, model.evidence(sentences, " ".join(page.side))))
        dropped += [sentence.text for index, sentence in enumerate(sentences) if index not in kept]
        total, prose = total + len(sentences), prose + sum(is_prose(sentence.text) for sentence in sentences)
    write_text(study.work / "noise.txt", "\n".join(dropped))
    print(f"\n### NOISE\n\nDropped {len(dropped):,} of {total:,} lines, listed in {study.work / 'noise.txt'}.")
    print(f"Of the {prose:,} that look like prose, {sum(map(is_prose, dropped)):,} are dropped.")


def with_boilerplate(rows: Dataset, lines: list[str]) -> Iterator[dict[str, Any]]:
    """A third of each row's paragraphs give way to as many words of boilerplate."""
    chance = random.Random(0)
    for row in rows:
        paragraphs = list(map(str, row.documents))
        for place in chance.sample(range(len(paragraphs)), round(len(paragraphs) / 3)):
            block: list[str] = []
            while len(" ".join(block).split()) < len(paragraphs[place].split()):
                block.append(chance.choice(lines))
            paragraphs[place] = "\n\n".join(block)
        yield {"id": row.id, "document": paragraphs, "side": row.side, "summary": row.references}


def abstracts(study: Study) -> None:
    shuffled = Summarizer("twag")
    assert isinstance(shuffled.model, PretrainedTWAG)
    chance = torch.Generator().manual_seed(0)

    def at_random(count: int, evidence: Evidence) -> torch.Tensor:
        return torch.randint(count, evidence.paragraph_words.shape, generator=chance)

    for domain in DOMAINS:
        heads = shuffled.model.heads.of(domain)
        heads.detect = partial(at_random, len(heads.identity))  # type: ignore[method-assign]
    lines = boilerplate_lines(study.valid("web-pages"), 3000)
    for domain in DOMAINS:
        clean = study.valid(name := f"wikipedia-{domain}")
        noisy = Dataset(write_once(study.work / "data" / f"{name}-noisy.jsonl", with_boilerplate(clean, lines)))
        for key, rows in ((name, clean), (f"{name}-noisy", noisy)):
            ours = study.summaries(key, rows, _twag()[0])
            held = f"lexrank@{mean_words(ours)}"
            systems: dict[str, str | Path] = {"twag": ours, "bart-large-cnn": study.bart(key, rows)}
            systems |= {"lead3": "lead3", "lexrank3": "lexrank3", held: held}
            if rows is clean:
                systems["twag, random topics"] = study.summaries(f"{key}-random", rows, shuffled)
            study.compare(key, rows, systems)
