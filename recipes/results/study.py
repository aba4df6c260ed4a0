"""What the parts of the results page share. Every output is kept, so a second run only prints."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from recipes.experiment import write_once
from recipes.speed.peers import CTranslate2
from topicsum import Sentence, Summarizer, Summary, benchmark
from topicsum.common.data.dataset import Dataset
from topicsum.common.data.rows import read_rows
from topicsum.common.text.words import count_words
from topicsum.evaluation.comparison import Comparison, with_interval
from topicsum.evaluation.predicting import run_system
from topicsum.evaluation.predictions import prediction_row
from topicsum.evaluation.statistics import interval
from topicsum.summarizer import Wording

# Settings were tuned on the rows after these.
REPORTED_ROWS = {"newts": 150, "cnndm": 200, "dialogsum": 30}


@dataclass
class Study:
    data: Path
    work: Path
    every_row: bool = False

    def valid(self, name: str, **columns: str) -> Dataset:
        return Dataset(
            self.data / name / "valid.jsonl.gz", columns, None if self.every_row else REPORTED_ROWS.get(name)
        )

    @cached_property
    def uss(self) -> Summarizer:
        return Summarizer("uss")

    def summaries(self, name: str, rows: Dataset, model: Summarizer, wording: Wording = "write") -> Path:
        """Predictions, with each sentence's source and how it came about."""

        def predicted() -> Iterator[dict[str, Any]]:
            examples = list(rows)
            summaries = model.batch([r.documents for r in examples], [r.sides for r in examples], wording=wording)
            for example, summary in zip(examples, summaries, strict=True):
                sentences = [_described(sentence, summary) for sentence in summary.sentences]
                yield prediction_row(example.id, summary) | {"sentences": sentences}

        return write_once(self.work / "ours" / f"{name}.jsonl", predicted())

    def bart(self, name: str, rows: Dataset) -> Path:
        """bart-large-cnn with its own search. CTranslate2 runs it several times as fast as transformers."""
        return run_system(
            CTranslate2(batch=4), {"system": "ctranslate2"}, rows, self.work / "bart" / f"{name}.jsonl"
        ).path

    def compare(self, title: str, rows: Dataset, systems: Mapping[str, str | Path]) -> Comparison:
        comparison = benchmark(rows, systems, self.work / "benchmark")
        print(f"\n### {title}\n\n{comparison}", flush=True)
        return comparison


def _described(sentence: Sentence, summary: Summary) -> dict[str, Any]:
    source = " … ".join(summary.documents[span.document][span.start : span.end] for span in sentence.sources)
    is_written = sentence.support is not None and sentence.support < 1
    return {"text": sentence.text, "source": source, "is_written": is_written, "reason": sentence.reason}


def records(path: Path) -> list[dict[str, Any]]:
    return [row.values for row in read_rows(path, ())]


def mean_words(path: Path) -> int:
    return round(float(np.mean([count_words(row["summary"]) for row in records(path)])))


def mean_with_interval(values: Sequence[float] | np.ndarray, style: str = "+.1f") -> str:
    values = np.asarray(values, float)
    return with_interval(float(values.mean()), interval(values), style)
