"""The default TWAG: what it drops as NOISE, and its abstracts."""

import random
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch

from recipes.default.corpus import DOMAINS
from recipes.experiment import write_once
from recipes.results.study import Study, mean_words
from topicsum import Summarizer
from topicsum.common.data.dataset import Dataset
from topicsum.common.files import write_text
from topicsum.common.text.units import read_units
from topicsum.training.detector_data import boilerplate_lines
from topicsum.twag.evidence import Evidence
from topicsum.twag.noise import is_prose
from topicsum.twag.outline import without_noise
from topicsum.twag.pretrained import PretrainedTWAG


@cache
def default_twag() -> tuple[Summarizer, PretrainedTWAG]:
    summarizer = Summarizer("twag")
    assert isinstance(summarizer.model, PretrainedTWAG)
    return summarizer, summarizer.model


@torch.inference_mode()
def noise(study: Study) -> None:
    model, dropped, total, prose = default_twag()[1], [], 0, 0
    for page in study.valid("web-pages"):
        sentences = read_units([str(page.documents[0])])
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
            ours = study.summaries(key, rows, default_twag()[0])
            held = f"lexrank@{mean_words(ours)}"
            systems: dict[str, str | Path] = {"twag": ours, "bart-large-cnn": study.bart(key, rows)}
            systems |= {"lead3": "lead3", "lexrank3": "lexrank3", held: held}
            if rows is clean:
                systems["twag, random topics"] = study.summaries(f"{key}-random", rows, shuffled)
            study.compare(key, rows, systems)
