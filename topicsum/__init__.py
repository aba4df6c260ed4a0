"""Focused, checkable summaries from a document and whatever came with it."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from topicsum.checking import check
    from topicsum.common.data.dataset import Dataset
    from topicsum.common.errors import InputError
    from topicsum.common.search import Decoding
    from topicsum.evaluation.benchmarking import benchmark
    from topicsum.evaluation.predicting import predict
    from topicsum.evaluation.scoring import evaluate
    from topicsum.summarizer import Summarizer, summarize
    from topicsum.summary import Frame, Sentence, SideUse, Span, Still, Summary, Topic
    from topicsum.training.run import train

# Imported on first use, so that `topicsum --help` does not wait for torch.
_HOMES = {
    "Dataset": "topicsum.common.data.dataset",
    "InputError": "topicsum.common.errors",
    "Decoding": "topicsum.common.search",
    "check": "topicsum.checking",
    "benchmark": "topicsum.evaluation.benchmarking",
    "predict": "topicsum.evaluation.predicting",
    "evaluate": "topicsum.evaluation.scoring",
    "train": "topicsum.training.run",
    **dict.fromkeys(("Summarizer", "summarize"), "topicsum.summarizer"),
    **dict.fromkeys(("Frame", "Sentence", "SideUse", "Span", "Still", "Summary", "Topic"), "topicsum.summary"),
}

__all__ = [
    "Dataset",
    "Decoding",
    "Frame",
    "InputError",
    "Sentence",
    "SideUse",
    "Span",
    "Still",
    "Summarizer",
    "Summary",
    "Topic",
    "benchmark",
    "check",
    "evaluate",
    "predict",
    "summarize",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'topicsum' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
