"""Turns pages of positioned lines into a document's blocks, wherever the lines came from."""

from itertools import accumulate

import regex

from topicsum.common.text.blocks import Kind
from topicsum.reading.document import Document, DocumentBuilder
from topicsum.reading.pdf.columns import columns_of
from topicsum.reading.pdf.furniture import set_furniture_aside
from topicsum.reading.pdf.page import (
    MAX_SPACES,
    MONOSPACE_WIDTH,
    Line,
    Page,
    Passage,
    around,
    merged,
    rows_of,
    usual_size,
)
from topicsum.reading.pdf.paragraphs import join_broken, paragraphs_of, usual_leadings
from topicsum.reading.pdf.roles import assign_roles, level_items
from topicsum.reading.pdf.tables import demote_false_headers, split_at_tables
from topicsum.reading.pdf.wraps import Unwrapper

TYPEWRITTEN_SHARE = 0.8  # of the lines; then monospace is the body's type and no sign of code
SLIDE_TYPE_SHARE = 0.022  # of the page's height
SLIDE_TEXT_SHARE = 0.25  # of the characters; footers, code and tables are small on slides too

_LEADER = regex.compile(r"(?: ?\.){4,}| \.{2,}$")


def lay_out(pages: list[Page]) -> Document:
    lines = [line for page in pages for line in page.lines]
    if sum(line.is_monospace for line in lines) > TYPEWRITTEN_SHARE * len(lines):
        for line in lines:
            line.is_monospace = False
    _mark_slides(pages)
    set_furniture_aside(pages, usual_size(line for line in lines if not line.is_monospace))
    passages = _passages(pages)
    body = [line for passage in passages if passage.kind is Kind.PARAGRAPH for line in passage.lines]
    assign_roles(passages, usual_size(body or lines))
    unwrapper = Unwrapper([line for passage in passages for line in passage.lines])
    passages = join_broken(passages)
    level_items(passages)
    demote_false_headers(passages)
    for page in pages:
        passages += [Passage(Kind.FURNITURE, page, row[0], [merged(row)]) for row in rows_of(page.furniture)]
    # A paragraph that goes on overleaf comes last on its page, so that the notes and captions there keep their page.
    passages.sort(key=lambda passage: (passage.page.index, (passage.sequels or [passage])[-1].page.index))
    return _build(passages, unwrapper, pages[-1].index + 1)


def _mark_slides(pages: list[Page]) -> None:
    """Slides are wide, with much type too large for a report."""
    wide = [page for page in pages if page.width > page.height]
    large = sum(len(line.text) for page in wide for line in page.lines if line.size > SLIDE_TYPE_SHARE * page.height)
    if large > SLIDE_TEXT_SHARE * sum(len(line.text) for page in pages for line in page.lines):
        for page in wide:
            page.is_slide = True


def _passages(pages: list[Page]) -> list[Passage]:
    columns = [(page, lines) for page in pages for lines in columns_of(page)]
    leadings = usual_leadings([lines for _, lines in columns])
    passages: list[Passage] = []
    for page, lines in columns:
        column = around(lines)
        for part in split_at_tables(lines, page, column):
            passages += [part] if isinstance(part, Passage) else paragraphs_of(part, page, column, leadings)
    return passages


def _build(passages: list[Passage], unwrapper: Unwrapper, page_count: int) -> Document:
    builder = DocumentBuilder()
    page_starts = [0]

    def reach(page: Page, offset: int) -> None:
        page_starts.extend([offset] * (page.index + 1 - len(page_starts)))

    for passage in passages:
        reach(passage.page, builder.size)
        if passage.cells:
            cells = [unwrapper.join([merged(row).text for row in rows_of(cell)]) for cell in passage.cells]
            builder.add_row([_LEADER.sub(" ", "".join(cell)) for cell in cells], passage.kind is Kind.COLUMNS)
        elif passage.kind is Kind.CODE:
            builder.add(Kind.CODE, _code(passage.lines))
        else:
            placed = [(part.page, line) for part in (passage, *passage.sequels) for line in part.lines]
            texts = unwrapper.join([" ".join(line.text.split()) for _, line in placed])
            if block := builder.add(passage.kind, "".join(texts), level=passage.level, marker=passage.marker):
                for (page, _), offset in zip(placed, accumulate(map(len, texts), initial=block.start), strict=False):
                    reach(page, offset)
    return builder.build(page_starts + [builder.size] * (page_count - len(page_starts)))


def _code(lines: list[Line]) -> str:
    margin = min(line.left for line in lines)
    indents = (round((line.left - margin) / (MONOSPACE_WIDTH * line.size)) for line in lines)
    return "\n".join(" " * min(indent, MAX_SPACES) + line.text for indent, line in zip(indents, lines, strict=True))
