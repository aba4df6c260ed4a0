"""What `summarize` returns."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Span:
    """`summary.documents[document][start:end]`"""

    document: int
    start: int
    end: int
    name: str | None = None
    page: int | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Frame:
    index: int
    seconds: float
    weight: float
    name: str | None = None


@dataclass(frozen=True)
class Still:
    """An image that was given as a side."""

    side: int  # its place in `Summary.sides`
    name: str


@dataclass(frozen=True)
class Sentence:
    text: str
    sources: list[Span]
    topic: str | None = None
    replaced: bool = False
    """Whether this quotation stands in for a written sentence that failed verification."""
    supported: bool | None = True
    support: float | None = 1.0
    """From 0 to 1, and 1 for a quotation. Both are None if verification was off."""
    reason: str | None = None
    """Why the sentence is not supported or, if `replaced`, why the written one was not."""
    picture: Frame | Still | None = None
    """The frame or image that shows what the sentence says, if one does."""


@dataclass(frozen=True)
class SideUse:
    name: str
    used: bool


@dataclass(frozen=True)
class Topic:
    name: str
    weight: float
    words: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PageDetails:
    """What only the page shows."""

    side: list[str] = field(default_factory=list)
    is_whole: bool = False
    """The text was short enough to come back unchanged."""
    is_check: bool = False
    """The summary came from elsewhere, through `check`."""
    thumbnails: list[Any] = field(default_factory=list)  # RGB arrays, one for each of the most used frames
    images: list[Any] = field(default_factory=list)
    pictures: dict[Frame | Still, Any] = field(default_factory=dict)  # RGB arrays of the cover and sentences' pictures
    topic_shares: dict[str, list[float]] = field(default_factory=dict)  # of each topic, in the document and the side
    attention: Callable[[str], list[tuple[str, list[float]]]] | None = None
    """Each piece of the summary with its attention to the topics. It costs a pass of the model, so it waits."""

    def __getstate__(self) -> dict[str, Any]:
        # A summary that is sent to another process does not take the model along.
        return vars(self) | {"attention": None}


@dataclass(frozen=True)
class Summary:
    text: str
    sentences: list[Sentence]
    documents: list[str] = field(repr=False)
    topics: list[Topic] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    answered: bool = True
    """False when every side is a question that the sources do not answer. `nearest` then holds the closest spans."""
    nearest: list[Span] = field(default_factory=list)
    sides: list[SideUse] = field(default_factory=list)
    cover: Frame | None = None
    """The frame that best stands for the summary, if there was a video."""
    details: PageDetails = field(default_factory=PageDetails, repr=False, compare=False)

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        parts: dict[str, list[Any]] = {"sentences": self.sentences, "topics": self.topics, "frames": self.frames}
        parts |= {"nearest": self.nearest, "sides": self.sides}
        records = {name: [asdict(item) for item in items] for name, items in parts.items()}
        cover = self.cover and asdict(self.cover)
        return {"text": self.text, "answered": self.answered, **records, "cover": cover, "documents": self.documents}

    def to_html(self, *, whole_text: bool = False) -> str:
        """One self-contained page that shows each cited passage with its surroundings, or in the `whole_text`."""
        from topicsum.report.page import render_page

        return render_page([self], whole_text)

    def to_markdown(self) -> str:
        """The summary, with its sources as footnotes."""
        from topicsum.report.markdown import render_markdown

        return render_markdown(self)

    def _repr_html_(self) -> str:
        from topicsum.report.page import embedded

        return embedded(self.to_html())
