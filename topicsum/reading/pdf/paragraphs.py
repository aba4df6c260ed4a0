"""Groups lines into paragraphs, and joins a paragraph that goes on in another column or on another page."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

import regex

from topicsum.common.text.blocks import Kind
from topicsum.reading.pdf.page import (
    BULLET,
    CAPTION,
    MARKER,
    RAISED,
    SENTENCE_END,
    Box,
    Line,
    Page,
    Passage,
    is_same_size,
    merged,
    rows_of,
)

DEFAULT_LEADING, MAX_LEADING = 1.3, 2.6  # from baseline to baseline
PARAGRAPH_GAP = 0.25  # beyond the usual leading
CODE_GAP = 3.0
INDENT = 0.5
SLACK = 1.5  # A line's end is short only if the next word fits with this to spare.
WIDE_SHARE = 0.6  # of the column; narrower text has no margin of its own
MIN_MEASURE = 14  # Lines narrower than this were broken on purpose, as in an address.
MAX_INTERRUPTION = 80  # passages within a paragraph, such as the rows of a table

_CLAUSE_END = regex.compile(r"(?r)(?:; (?:and|or)|[;—])$", regex.IGNORECASE)
_ITEM_END = regex.compile(r"(?r)(?:,|\band|\bor)$", regex.IGNORECASE)
_BROKEN_WORD = regex.compile(r"(?r)\w[-\xad]$")
_NOTE_START = regex.compile(rf"[{RAISED}†‡]")
_FIELD = regex.compile(r"\p{Lu}[\p{L} .#]{1,25}: \S")


def usual_leadings(columns: list[list[Line]]) -> dict[float, float]:
    """For each size of type, the distance between the lines of a sentence."""
    steps: dict[float, Counter[float]] = defaultdict(Counter)
    for lines in columns:
        for (above, *_), (line, *_) in pairwise(rows_of(lines)):
            step = round((line.bottom - above.bottom) / line.size, 1)
            is_wrap = above.is_prose and not SENTENCE_END.search(above.text) and not MARKER.match(line.text)
            if (
                is_wrap
                and above.size == line.size
                and step <= (MAX_LEADING if line.text[0].islower() else DEFAULT_LEADING)
            ):
                steps[line.size][step] += 1
    return {size: counts.most_common(1)[0][0] for size, counts in steps.items()}


def paragraphs_of(lines: list[Line], page: Page, column: Box, leadings: dict[float, float]) -> Iterator[Passage]:
    for chunk in _chunks([merged(row) for row in rows_of(lines)], leadings):
        if all(line.is_monospace for line in chunk) and not regex.match(BULLET, chunk[0].text):
            yield Passage(Kind.CODE, page, column, chunk)
            continue
        margin = max(line.right for line in chunk)
        if margin - column.left < max(WIDE_SHARE * column.width, MIN_MEASURE * chunk[0].size):
            margin = _margin(column, chunk[0].size)
        paragraph = [chunk[0]]
        for line in chunk[1:]:
            if _starts_paragraph(paragraph, line, margin):
                yield Passage(Kind.PARAGRAPH, page, column, paragraph)
                paragraph = []
            paragraph.append(line)
        yield Passage(Kind.PARAGRAPH, page, column, paragraph)


def _margin(column: Box, size: float) -> float:
    return max(column.right, column.left + MIN_MEASURE * size)


def _chunks(lines: list[Line], leadings: dict[float, float]) -> Iterator[list[Line]]:
    """Runs of evenly spaced lines in one style."""
    chunk = lines[:1]
    for above, line in pairwise(lines):
        step = (line.bottom - above.bottom) / line.size
        in_code = chunk[0].is_monospace and above.is_monospace
        is_mid_sentence = _is_mid_sentence(above, line)
        leading = leadings.get(line.size, DEFAULT_LEADING) + PARAGRAPH_GAP * (1 + is_mid_sentence)
        if in_code:
            is_apart = not line.is_monospace or step > CODE_GAP
        elif step > leading:
            is_apart = True
        elif not is_same_size(above.size, line.size):
            is_apart = not is_mid_sentence or not is_same_size(chunk[0].size, line.size)
        elif line.is_monospace and not above.is_monospace:
            is_apart = bool(SENTENCE_END.search(above.text)) or not above.is_prose
        else:
            is_caption = above.is_bold and above.is_prose and CAPTION.match(chunk[0].text)
            is_apart = (chunk[0].is_bold and above.is_bold) != line.is_bold and not (is_mid_sentence or is_caption)
        if is_apart:
            yield chunk
            chunk = []
        chunk.append(line)
    if chunk:
        yield chunk


def _is_mid_sentence(above: Line, line: Line) -> bool:
    is_open = above.is_prose and not SENTENCE_END.search(above.text)
    return is_open and (line.text[0].islower() or above.text[-1] in "-,") and not MARKER.match(line.text)


def _is_short(above: Line, line: Line, margin: float) -> bool:
    """Whether the first word of `line` would have fitted above."""
    word = len(line.text.split(maxsplit=1)[0]) if line.text.isascii() or " " in line.text else 1
    return margin - above.right > line.width * word / len(line.text) + SLACK * line.size


def _starts_paragraph(paragraph: list[Line], line: Line, margin: float) -> bool:
    above = paragraph[-1]
    is_short = _is_short(above, line, margin)
    has_ended = bool(SENTENCE_END.search(above.text))
    own_marker = MARKER.match(paragraph[0].text)
    if marker := MARKER.match(line.text):
        is_sibling = own_marker and abs(line.left - paragraph[0].left) < INDENT * line.size
        is_set_off = len(paragraph) == 1 or abs(above.left - line.left) > INDENT * line.size
        is_sibling = is_sibling and (is_set_off or _ITEM_END.search(above.text))
        is_symbol = marker["bullet"] and marker["bullet"] not in "-–*o"
        if is_symbol or is_sibling or is_short or has_ended or _CLAUSE_END.search(above.text):
            return True
    if _NOTE_START.match(line.text) and (has_ended or is_short):
        return True
    if (
        _BROKEN_WORD.search(above.text)
        or _is_mid_sentence(above, line)
        or (line.text[0].islower() and not (is_short or has_ended))
    ):
        return False
    if _FIELD.match(line.text) and (has_ended or _FIELD.match(above.text)):
        return True
    if abs(line.left + line.right - above.left - above.right) < line.size < abs(line.left - above.left):  # centred
        return has_ended or not (above.is_prose or above.is_bold)
    shift = (line.left - above.left) / line.size
    is_indented = shift > INDENT and not (len(paragraph) == 1 and own_marker)
    is_outdented = shift < -INDENT and len(paragraph) > 1
    return is_short or (has_ended and (is_indented or is_outdented))


def join_broken(passages: list[Passage]) -> list[Passage]:
    """Makes the rest of a paragraph a sequel of its start, over whatever the layout put between them."""
    joined: list[Passage] = []
    for passage in passages:
        start = _open_passage(joined, passage) if passage.kind in (Kind.PARAGRAPH, Kind.NOTE) else None
        if start:
            start.sequels.append(passage)
        else:
            joined.append(passage)
    return joined


def _open_passage(earlier: list[Passage], passage: Passage) -> Passage | None:
    line = passage.lines[0]
    if passage.marker or passage.page.is_slide or CAPTION.match(line.text):
        return None
    is_interrupted = False
    for start in reversed(earlier[-MAX_INTERRUPTION:]):
        last = (start.sequels or [start])[-1]
        above = last.lines[-1]
        is_note = passage.kind is Kind.NOTE
        if start.kind is Kind.HEADING and not is_note:
            return None
        kinds = (Kind.NOTE,) if is_note else (Kind.PARAGRAPH, Kind.ITEM)
        if start.kind not in kinds or (above.size < line.size and not is_same_size(above.size, line.size)):
            is_interrupted |= start.kind not in (Kind.NOTE, Kind.FURNITURE) and not is_note
            continue
        if not is_same_size(above.size, line.size) or passage.page.index > last.page.index + (not is_note) * 2:
            return None
        if last.column is passage.column and start is earlier[-1]:
            return None
        is_full = not _is_short(above, line, _margin(last.column, above.size))
        if line.text[0].islower():
            is_indented = line.left > passage.lines[-1].left + INDENT * line.size
            has_ended = above.text.endswith(":") or (is_indented and SENTENCE_END.search(above.text))
            return start if (is_full or above.is_prose) and not has_ended else None
        is_open = is_full and not SENTENCE_END.search(above.text) and above.is_bold == line.is_bold
        is_wrapped = len(last.lines) > 1 or (not is_interrupted and passage.text.endswith("."))
        return (
            start if is_open and (is_wrapped or len(passage.lines) > 1) and last.column is not passage.column else None
        )
    return None
