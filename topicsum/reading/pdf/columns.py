"""Cuts a page into columns, in reading order.

A gap that runs down the page may be a gutter or part two columns of a table. The order of drawing mostly tells which:
columns of text are drawn one after the other, and a table row by row.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from topicsum.reading.pdf.grids import with_grids
from topicsum.reading.pdf.page import MARKER, SENTENCE_END, Box, Line, Page, around, rows_of

MAX_GUTTERS = 12  # tried in one region
MAX_CUTS = 30  # within one another
MIN_GUTTER_POINTS = 4
MIN_COLUMN_WIDTH = 3
ROWS_PER_CROSSING = 8  # Drawing may cross a gutter this rarely, as for a footnote or a figure.
LEVEL_SHARE = 0.8  # of the lines on one side of a gap in a table that are level with one on the other
FLOW_SHARE = 0.5  # of the lines of running text that carry on a sentence
MAX_STRAY_LINES = 3
CELL_PADDING = 1.0
MAX_ROW_HEIGHT = 15  # of a table
EVEN_WIDTH_SHARE = 0.7  # of the wider column


def columns_of(page: Page) -> list[list[Line]]:
    pictures = [picture for picture in page.pictures if not any(map(picture.holds, page.lines))]
    return list(_cut(with_grids(page), page.rules + pictures, MAX_CUTS))


def _cut(lines: list[Line], barriers: list[Box], cuts_left: int) -> Iterator[list[Line]]:
    if not lines:
        return
    for gap in _gaps(lines, barriers) if cuts_left else ():
        if sides := _as_columns(*gap):
            left, right = sides
            inside, top = {*left, *right}, around(left + right).top
            above = [line for line in lines if line not in inside and line.middle < top]
            below = [line for line in lines if line not in inside and line.middle >= top]
            for part in (above, left, right, below):
                yield from _cut(part, barriers, cuts_left - 1)
            return
    yield lines


def _gaps(lines: list[Line], barriers: list[Box]) -> list[tuple[list[Line], list[Line], bool]]:
    """The lines on each side of the upright gaps, and whether a rule is close over or under them. Longest first."""
    region, reach = around(lines), CELL_PADDING * lines[0].size
    boxes = [*lines, *(box for box in barriers if region.top - reach < box.middle < region.bottom + reach)]
    boxes.sort(key=lambda box: box.middle)
    starts = Counter(int(line.left) for line in lines if line.left > region.left + MIN_COLUMN_WIDTH * line.size)
    gaps = []
    for start, _ in starts.most_common(MAX_GUTTERS):
        x = start - MIN_GUTTER_POINTS / 2
        left: list[Line] = []
        right: list[Line] = []
        opening = None
        for box in [*boxes, None]:
            if box is None or box.left < x < box.right:
                if left and right:
                    gaps.append((left, right, any(_is_rule_by(end, left + right) for end in (opening, box))))
                left, right, opening = [], [], box
            elif isinstance(box, Line):
                (left if box.right <= x else right).append(box)
    return sorted(gaps, key=lambda sides: -len(sides[0]) - len(sides[1]))


def _is_rule_by(box: Box | None, lines: list[Line]) -> bool:
    if box is None or box.top != box.bottom:
        return False
    text = around(lines)
    return max(text.top - box.top, box.top - text.bottom) < CELL_PADDING * lines[0].size


def _as_columns(left: list[Line], right: list[Line], is_ruled: bool) -> tuple[list[Line], list[Line]] | None:
    """The two sides without what only happens to lie over or under them, or None if they are not columns."""
    if around(right).left - around(left).right < MIN_GUTTER_POINTS:
        return None
    on_right = set(right)
    rows = rows_of(left + right)
    shared = [row for row in rows if row[0] not in on_right and row[-1] in on_right]
    drawn_across = [
        row
        for row in shared
        if any(b.order == a.order + 1 and a not in on_right and b in on_right for a, b in pairwise(row))
    ]
    if len(drawn_across) > 2 and _flows(left) and _flows(right) and len(drawn_across) > LEVEL_SHARE * len(shared):
        return left, right
    is_by_table = is_ruled or rows[0] in drawn_across or rows[-1] in drawn_across
    # A table or a heading over or under the columns may leave the gutter free.
    while rows and rows[0] in drawn_across:
        rows.pop(0)
    while rows and rows[-1] in drawn_across:
        rows.pop()
    left, right = ([line for row in rows for line in row if (line in on_right) == side] for side in (False, True))
    if left:
        first_drawn, top = min(line.order for line in left), left[0].top
        right = [line for line in right if line.bottom > top or line.order > first_drawn]
    if not left or not right:
        return None
    last_drawn, head, foot = max(line.order for line in right), around(right).top, around(right).bottom
    left = [line for line in left if line.top < foot or line.order < last_drawn]
    # So may the last line of wider text.
    over = [line for line in left if line.bottom < head]
    left = left[len(over) :] if 0 < len(over) <= MAX_STRAY_LINES and over[0].text.endswith(".") else left
    if not left or around(left).bottom < head or foot < around(left).top:
        return None
    sides = [line in on_right for line in sorted(left + right, key=lambda line: line.order)]
    if sum(one != other for one, other in pairwise(sides)) > 1 + min(len(left), len(right)) / ROWS_PER_CROSSING:
        return None
    is_level = len(shared) >= LEVEL_SHARE * min(len(rows_of(left)), len(rows_of(right)))
    narrow, wide = sorted(max(line.width for line in side) for side in (left, right))
    is_text = all(
        _is_prose(side) or any(MARKER.match(line.text) and " " in line.text for line in side) for side in (left, right)
    )
    is_low = max(foot, around(left).bottom) - head < MAX_ROW_HEIGHT * right[0].size
    if is_low and (
        is_by_table or drawn_across or min(len(left), len(right)) == 1
    ):  # It may be a row with cells that wrap.
        runs_over = not SENTENCE_END.search(left[-1].text) and right[0].text[0].islower()
        return (left, right) if is_text and narrow > EVEN_WIDTH_SHARE * wide and (runs_over or not is_ruled) else None
    return (left, right) if is_text or _flows(left) or not is_level else None


def _is_prose(lines: list[Line]) -> bool:
    return 2 * sum(len(line.text) for line in lines if line.is_prose) > sum(len(line.text) for line in lines)


def _flows(lines: list[Line]) -> bool:
    carried = sum(line.text[0].islower() and not SENTENCE_END.search(before.text) for before, line in pairwise(lines))
    return _is_prose(lines) and carried >= max(2, FLOW_SHARE * len(lines))
