"""What a model family hands back to the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from torch import Tensor

from topicsum.pipeline.length import Length
from topicsum.pipeline.material import Material
from topicsum.summary import Evidence, Topic


class Job(NamedTuple):
    material: Material
    length: Length


class Written(NamedTuple):
    """A sentence, before grounding."""

    text: str
    window: Sequence[int]  # the sentences that the model read
    topic: str | None = None
    quoted: bool = False
    """It is the window's one sentence, and no model has reworded it."""


@dataclass
class Draft:
    written: list[Written]
    ranked: list[int]  # the sentences that may be quoted, best first
    topics: list[Topic] = field(default_factory=list)
    picture_vectors: Tensor | None = None
    own_words: bool = False
    """The model was held to the words of its window."""
    length: Length | None = None
    """The job's length, if the writer has fitted it to what it read."""
    answer: int | None = None
    """A sentence that the summary must draw on."""
    wanted: list[int] = field(default_factory=list)
    """Sentences that it should draw on while there is room, best first."""
    topic_of: dict[int, str] = field(default_factory=dict)  # by sentence
    evidence: Evidence = field(default_factory=Evidence)
