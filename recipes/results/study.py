"""What the parts of the results page share. Every output is kept, so a second run only prints."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from recipes.experiment import write_once
from recipes.speed.peers import CTranslate2
from topicsum import Summarizer, benchmark
from topicsum.common.data.dataset import Dataset
from topicsum.common.data.rows import read_rows
from topicsum.evaluation.comparison import Comparison, with_interval
from topicsum.evaluation.predicting import run_system
from topicsum.evaluation.statistics import interval

# Settings were tuned on the rows after these.
REPORTED_ROWS = {"newts": 150, "cnndm": 200}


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

    def summaries(self, name: str, rows: Dataset, model: Summarizer) -> Path:
        """Predictions, with how many sentences grounding replaced."""

        def predicted() -> Iterator[dict[str, Any]]:
            examples = list(rows)
            summaries = model.batch([row.documents for row in examples], [row.sides for row in examples])
            for example, summary in zip(examples, summaries, strict=True):
                counts = {"sentences": len(summary.sentences), "replaced": sum(s.replaced for s in summary.sentences)}
                yield {"id": example.id, "summary": summary.text, **counts}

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


def records(path: Path) -> list[dict[str, Any]]:
    return [row.values for row in read_rows(path, ())]


def mean_words(path: Path) -> int:
    return round(float(np.mean([len(row["summary"].split()) for row in records(path)])))


def mean_with_interval(values: Sequence[float] | np.ndarray, style: str = "+.1f") -> str:
    values = np.asarray(values, float)
    return with_interval(float(values.mean()), interval(values), style)
