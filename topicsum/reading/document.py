"""A text, with what is known of where its parts came from."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from topicsum.summary import Span


@dataclass(frozen=True)
class Document:
    text: str
    name: str | None = None
    page_starts: Sequence[int] = ()
    cues: Sequence[tuple[int, float]] = ()  # of subtitles: offset, and seconds

    def span(self, index: int, start: int, end: int) -> Span:
        page = bisect_right(self.page_starts, start) or None
        cue = bisect_right(self.cues, start, key=lambda cue: cue[0])
        return Span(index, start, end, self.name, page, self.cues[cue - 1][1] if cue else None)
