"""Collects what a format marks, and then finds what its author only typed: lists, headings and speakers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, zip_longest
from pathlib import Path

import regex

from topicsum.common.text.blocks import Block, Kind
from topicsum.common.text.headings import may_be_heading, ranked
from topicsum.common.text.lists import COUNTER, SECTION_NUMBER
from topicsum.common.text.plain import outside, plain_blocks, prose_blocks
from topicsum.common.text.sentences import Offsets, line_offsets
from topicsum.common.text.tables import has_header
from topicsum.common.text.transcript import transcript_blocks
from topicsum.reading.document import Document, DocumentBuilder
from topicsum.reading.inline import without_ligatures
from topicsum.reading.limits import check_length

_BOLD_LEVEL = 9  # a bold line ranks below any heading that is marked as one
_SPACES = regex.compile(r"[^\S\n]+")
_MARKER = regex.compile(rf"[•·▪◦–-]|{COUNTER}|\d+(?:\.\d+)+\.?")
_TYPED_BREAK = regex.compile(rf"\n\n+|\n(?=[•·▪◦–-] )|(?<=[.:;]|; and|; or)\n(?={COUNTER} )")
_NUMBERED = regex.compile(rf"(?:{SECTION_NUMBER}|{COUNTER}) ")
_FEWEST_IN_SERIES = 3
_LONGEST_MARKER = 12  # characters


@dataclass
class Part:
    """A block before it has a place."""

    kind: Kind
    text: str
    level: int = 0
    marker: str = ""
    is_bold: bool = False
    cells: Sequence[str] = ()
    page: int = 0


class Flow:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.parts: list[Part] = []
        self.page = 0  # counted from 1, in a format that has pages
        self._size = 0

    def add(self, kind: Kind, text: str, level: int = 0, marker: str = "", *, is_bold: bool = False) -> None:
        if kind is not Kind.CODE:
            text = "\n".join(line.strip() for line in _SPACES.sub(" ", text).split("\n")).strip()
        for piece in _TYPED_BREAK.split(text)[:: _TYPED_BREAK.groups + 1] if kind is Kind.PARAGRAPH else [text]:
            self._append(Part(kind, without_ligatures(piece), level, marker, is_bold))

    def add_table(self, rows: Sequence[Sequence[str]], header_rows: int = 0) -> None:
        """Where the format marks no header, the first row's cells show whether it is one."""
        self._count(sum(len(cell) + 1 for row in rows for cell in row))
        filled = [[without_ligatures(cell.strip()) for cell in row] for row in rows]
        if not header_rows or header_rows == len(filled):
            filled = [row for row in filled if any(row)]
            header_rows = int(bool(filled) and has_header(filled))
        contents = [[cell for cell in row if cell] for row in filled]
        # Such a table only lays text out: a box, or numbers beside their clauses.
        if all(len(row) < 2 or (len(row) == 2 and _MARKER.fullmatch(row[0])) for row in contents):
            for row in contents:
                self.add(Kind.PARAGRAPH, " ".join(row))
            return
        names = [" ".join(dict.fromkeys(column)) for column in zip_longest(*filled[:header_rows], fillvalue="")]
        self.parts.append(Part(Kind.COLUMNS, "", cells=names, page=self.page))
        self.parts += [Part(Kind.ROW, "", cells=row, page=self.page) for row in filled[header_rows:]]

    def add_plain(self, text: str) -> None:
        for block in plain_blocks(text):
            own = text[block.start : block.end]
            if block.cells:
                self._append(Part(block.kind, own, cells=block.cells))
            elif block.kind is not Kind.FURNITURE:
                label = text[max(0, block.start - _LONGEST_MARKER) : block.start].rpartition("\n")[2].strip()
                kind = Kind.PARAGRAPH if block.kind is Kind.TURN else block.kind
                level = max(1, block.level) if kind is Kind.HEADING else block.level
                self.add(kind, f"{block.speaker}: {own}" if block.speaker else own, level, label)

    def build(self) -> Document:
        builder = DocumentBuilder()
        page_starts: list[int] = []
        for part in _with_lists_from_zero(_with_bold_lines_read(self.parts)):
            page_starts += [builder.size] * (part.page - len(page_starts))
            if part.cells:
                builder.add_row(part.cells, part.kind is Kind.COLUMNS)
            else:
                builder.add(part.kind, part.text, level=part.level, marker=part.marker)
        document = builder.build(page_starts)
        blocks = ranked(document.text, _with_typed_structure(document.text, document.blocks))
        return replace(Document.of_blocks(document.text, blocks), page_starts=page_starts)

    def _append(self, part: Part) -> None:
        if part.text.strip():
            self._count(len(part.text))
            self.parts.append(replace(part, page=self.page))

    def _count(self, characters: int) -> None:
        self._size += characters
        check_length(self._size, self.path)


def _with_bold_lines_read(parts: Sequence[Part]) -> Iterator[Part]:
    """A short line in bold is a heading, or a speaker's name if a few such lines keep coming back."""
    bold = {
        number: part.text
        for number, (part, following) in enumerate(pairwise(parts))
        if part.is_bold and (part.kind is Kind.PARAGRAPH or (part.kind is Kind.ITEM and part.marker))
        if not (part.marker and following.marker and following.level <= part.level)
    }
    # "Kansas: Inventions" is one of a series of headings, while "Owner: Ann" is a field, which comes back.
    fields = Counter(line.partition(": ")[0] for n, line in bold.items() if ": " in line and not parts[n + 1].is_bold)
    is_series = len(fields) >= _FEWEST_IN_SERIES and len(fields) == fields.total()

    def is_label(line: str, has_marker: bool) -> bool:
        number = _NUMBERED.match(line)
        line = line[number.end() if number else 0 :].replace(": ", " ", int(is_series))
        return may_be_heading(line.removesuffix("."), True) if number or has_marker else may_be_heading(line)

    labels = {number: line for number, line in bold.items() if is_label(line, bool(parts[number].marker))}
    are_speakers = 1 < len(set(labels.values())) <= 0.75 * len(labels) and 3 * len(labels) >= len(parts)
    for number, part in enumerate(parts):
        if number not in labels:
            yield part
        elif are_speakers:
            yield replace(part, text=f"{part.text}:")
        else:
            yield replace(part, kind=Kind.HEADING, level=_BOLD_LEVEL + part.level)


def _with_lists_from_zero(parts: Iterable[Part]) -> Iterator[Part]:
    """The clauses under a numbered heading are a level down in Word's list, but are the outermost items."""
    for _, group in groupby(parts, key=lambda part: part.kind is Kind.HEADING):
        section = list(group)
        outermost = min((part.level for part in section if part.kind is Kind.ITEM), default=0)
        yield from (replace(part, level=part.level - outermost) if part.kind is Kind.ITEM else part for part in section)


def _with_typed_structure(text: str, blocks: Sequence[Block]) -> list[Block]:
    paragraphs: list[Offsets] = [(block.start, block.end) for block in blocks if block.kind is Kind.PARAGRAPH]
    marked = [block for block in blocks if block.kind is not Kind.PARAGRAPH]
    lines = [line for paragraph in paragraphs for line in line_offsets(text, *paragraph)]
    if spoken := transcript_blocks(text, lines):
        typed = [*spoken, *(Block(Kind.PARAGRAPH, *line) for line in outside(lines, spoken))]
    else:
        has_headings = sum(block.kind is Kind.HEADING for block in marked) > 1
        typed = list(prose_blocks(text, paragraphs, find_headings=not has_headings))
    return sorted([*marked, *typed], key=lambda block: block.start)
