"""How a document is built: every reader gives its text as a list of blocks."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Kind(StrEnum):
    HEADING = auto()
    PARAGRAPH = auto()
    ITEM = auto()  # of a list, or a sub-clause
    COLUMNS = auto()  # a table's header, which names the cells of the rows after it
    ROW = auto()
    CAPTION = auto()
    CODE = auto()
    TURN = auto()  # what one speaker says
    NOTE = auto()  # a footnote or an endnote: it can answer a question, but is no part of the running text
    FURNITURE = auto()  # never quoted: running headers, references, a table of contents, signatures, sound cues


@dataclass(frozen=True, slots=True)
class Block:
    """`text[start:end]` of its document, without any list marker, speaker's label or time."""

    kind: Kind
    start: int
    end: int
    level: int = 0
    """For a heading, 0 is the document's title and 1 a section. For an item, 0 is the outermost list."""
    speaker: str = ""
    cells: tuple[str, ...] = ()
    """Of a row or a header, with "" for an empty one."""
    seconds: float | None = None
