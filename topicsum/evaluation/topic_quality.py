"""A model's topics, and how good they are."""

from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import yaml

from topicsum.common.checkpoint import load_topics
from topicsum.common.data.dataset import Dataset
from topicsum.common.topics.coherence import coherence, diversity
from topicsum.evaluation.tables import markdown_table
from topicsum.kinds import SHIPPED, checkpoint_folder, class_of
from topicsum.reading.documents import read_documents

COHERENCE_FILE = "coherence.json"

_REFERENCE_ROWS = 10_000


@dataclass(frozen=True)
class TopicReport:
    topics: list[list[str]]
    coherence: list[float] | None
    """C_v of each topic, if there were texts to measure it on."""
    diversity: float

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"mean_coherence": fmean(self.coherence) if self.coherence else None}

    def __str__(self) -> str:
        scores = [f"{score:.3f}" for score in self.coherence] if self.coherence else [""] * len(self.topics)
        rows = [
            [number, score, " ".join(words)]
            for number, (score, words) in enumerate(zip(scores, self.topics, strict=True))
        ]
        mean = f"Mean C_v {fmean(self.coherence):.3f}" if self.coherence else "For C_v, give texts with --data"
        return f"{markdown_table(['Topic', 'C_v', 'Top words'], rows)}\n\n{mean}. Diversity {self.diversity:.2f}."


def topic_report(model: str | Path, data: Dataset | None = None, words: int = 10) -> TopicReport:
    # The default twag borrows the selector's topic model.
    folder = SHIPPED / "salience" if model == "twag" else checkpoint_folder(model)
    topic_model, vocabulary = load_topics(folder, class_of)
    topics = topic_model.top_words(vocabulary, words)
    if data := data or _training_data(folder):
        texts = (document.text for example in data for document in read_documents(example.documents))
        return TopicReport(topics, coherence(topics, texts), diversity(topics))
    stored = folder / COHERENCE_FILE
    measured = yaml.safe_load(stored.read_bytes()) if stored.exists() and words == 10 else None
    return TopicReport(topics, measured, diversity(topics))


def _training_data(checkpoint: Path) -> Dataset | None:
    from topicsum.training.run import RUN_CONFIG

    for run in checkpoint.resolve().parents[:2]:
        if (run / RUN_CONFIG).exists():
            data = yaml.safe_load((run / RUN_CONFIG).read_bytes())["data"]
            if Path(data["train"]).exists():
                return Dataset(data["train"], data.get("columns", {}), _REFERENCE_ROWS)
    return None
