"""Finds the tables in a column by how their cells line up. Rules, where there are any, tell where rows end."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from topicsum.common.text.blocks import Kind
from topicsum.reading.pdf.grids import Grid
from topicsum.reading.pdf.page import (
    CAPTION,
    MARKER,
    MAX_ROW_GAP,
    Box,
    Line,
    Page,
    Passage,
    around,
    is_same_size,
    rows_of,
)

WRAP_GAP = 0.65  # at most, between two lines of one cell
ALIGNMENT = 0.25
LOOSE_SPACE = 2.0  # A narrower gap may be a space in justified text.

_QUANTITY = regex.compile(r"[-−–+(<>~]?\p{Sc}? ?\d[\d,. ]*(?:%|\p{L}{1,2})?\)?")
_SECTION_NUMBER = regex.compile(r"[0-9]{1,3}(?:\.[0-9]{1,2})*\.?")
_YEAR = regex.compile(r"(?:19|20)\d\d")

Cell = list[Line]
Band = list[Cell]  # lines at about one height, from left to right


def split_at_tables(lines: list[Line], page: Page, column: Box) -> Iterator[list[Line] | Passage]:
    """Gives the lines between tables, and a passage for each row."""
    rules = [rule for rule in page.rules if rule.overlaps_across(column)]
    bands = _bands(lines)
    done = at = 0
    while at < len(bands):
        start, end, rows = at, at + 1, []
        own = _flat([bands[at]])
        if grids := [line for line in own if isinstance(line, Grid)]:
            yield _flat(bands[done:at]) + [line for line in own if line not in grids]
            done, rows = at, [row for grid in grids for row in _ruled_table(grid, rules)]
        elif _has_cells(bands[at]) and not _is_code(own):
            start, end = _extent(bands, done, at, rules)
            rows = _aligned_table(bands[start:end], rules)
        if rows:
            yield _flat(bands[done:start])
            yield from (Passage(kind, page, column, _flat([cells]), cells) for kind, cells in rows)
            done = end
        at = end
    yield _flat(bands[done:])


def demote_false_headers(passages: list[Passage]) -> None:
    """Where a table goes on overleaf, its first row there is a header only if it is bold or repeats the header."""
    header = ""
    for before, passage in pairwise([None, *passages]):
        if passage and passage.kind is Kind.COLUMNS:
            goes_on = before and before.page is not passage.page and len(before.cells) == len(passage.cells)
            has_spans = len(set(passage.lines)) < len(passage.lines)
            if goes_on and passage.text != header and not has_spans and not _is_bold(passage.lines):
                passage.kind = Kind.ROW
            else:
                header = passage.text


def _is_code(lines: list[Line]) -> bool:
    return lines[-1].is_monospace and all(line.is_monospace or line.text.isdigit() for line in lines)


def _flat(bands: list[Band]) -> list[Line]:
    return [line for band in bands for cell in band for line in cell]


def _bands(lines: list[Line]) -> list[Band]:
    groups: list[list[Line]] = []
    bottom = float("-inf")
    for line in sorted(lines, key=lambda line: line.top):
        if line.top >= bottom:
            groups.append([])
        groups[-1].append(line)
        bottom = max(bottom, line.bottom)
    return [_cells(group) for group in groups]


def _cells(lines: list[Line]) -> Band:
    cells: Band = []
    right = float("-inf")
    for line in sorted(lines, key=lambda line: line.left):
        follows_bullet = cells and (marker := MARKER.fullmatch(cells[-1][-1].text)) and marker["bullet"]
        if line.left >= right and not follows_bullet and not (cells and regex.fullmatch(r"\p{Sc}", cells[-1][-1].text)):
            cells.append([])
        cells[-1].append(line)
        right = max(right, line.right)
    return cells


def _has_cells(band: Band) -> bool:
    """More than a line of text with its marker."""
    return len(band) > 2 or (len(band) == 2 and not MARKER.fullmatch(band[0][0].text))


def _is_ruled(above: Box, below: Box, rules: list[Box]) -> bool:
    """A link's underline, which is no wider than its text, does not count."""
    return any(
        above.middle < rule.top < below.middle
        and rule.overlaps_across(below)
        and (rule.left < above.left - 1 or rule.right > above.right + 1)
        for rule in rules
    )


def _extent(bands: list[Band], earliest: int, first: int, rules: list[Box]) -> tuple[int, int]:
    """The bands of the table whose first band with several cells is `first`."""
    fullest, end = bands[first], first + 1
    em = fullest[0][0].size
    for at in range(first + 1, len(bands)):
        band, lines, before = bands[at], _flat([bands[at]]), _flat([bands[at - 1]])
        box, above = around(lines), around(before)
        gap = (box.top - above.bottom) / em
        is_new_header = len(band) > len(fullest) and _is_bold(lines) and not _is_bold(before) and end > first + 1
        if gap > MAX_ROW_GAP or is_new_header or CAPTION.match(lines[0].text) or _has_grid(lines):
            break
        if _has_cells(band) or (len(band) == 2 and len(fullest) == 2):
            fullest, end = max(fullest, band, key=len), at + 1
            continue
        covered = [cell for cell in fullest if around(cell).overlaps_across(box)]
        if len(covered) > 1 or (lines[0].size > em and not is_same_size(lines[0].size, em)):
            break
        is_wrap = gap < WRAP_GAP and (covered != fullest[:1] or lines[0].text[0].islower() or box.left > above.left + 1)
        is_drawn_within = lines[0].order < max(line.order for line in _flat([bands[end - 1]]))
        if end == at and (is_wrap or is_drawn_within) and not _is_ruled(above, box, rules):
            end = at + 1
    start = first
    while (
        start > earliest and len(bands[start - 1]) == 1
    ):  # The top line of a cell that is taller than its row's others.
        cell, below = bands[start - 1][0], around(_flat([bands[start]]))
        covered = [other for other in fullest if around(other).overlaps_across(cell[0])]
        is_drawn_within = cell[0].order > min(line.order for line in _flat([bands[first]]))
        if (
            _has_grid(cell)
            or below.top - cell[-1].bottom > WRAP_GAP * em
            or not (is_drawn_within or fullest[0] not in covered)
        ):
            break
        start -= 1
    return start, end


def _ruled_table(grid: Grid, rules: list[Box]) -> list[tuple[Kind, Band]]:
    columns = [
        Box(left, grid.top, right, grid.bottom) for left, right in pairwise([grid.left, *grid.edges, grid.right])
    ]
    table: list[Band] = []
    for band in _bands(grid.lines):
        row: Band = [[] for _ in columns]
        for line in _flat([band]):
            spanned = grid.columns_under(line)
            # A name over several columns is part of the name of each.
            for at in spanned if not table and len(spanned) < len(columns) else spanned[:1]:
                row[at].append(line)
        table.append(row)
    return _headed(table, columns, rules)


def _aligned_table(bands: list[Band], rules: list[Box]) -> list[tuple[Kind, Band]]:
    """Nothing if the bands are not a table after all."""
    if sum(len(band) > 1 for band in bands) < 2:
        return []
    columns = _columns(bands)
    table = [_placed(band, columns) for band in bands]
    is_text = not any(_rules_between(table, rules)) and (_is_loose_text(table) or _is_numbered_text(table))
    return [] if is_text else _headed(table, columns, rules)


def _is_numbered_text(table: list[Band]) -> bool:
    """Headings or paragraphs, each with a gap after its number."""
    labels = [line.text for row in table for line in row[0]]
    if len(table[0]) != 2 or not all(_SECTION_NUMBER.fullmatch(label) for label in labels):
        return False
    counts = all(after.isdigit() and label == str(int(after) - 1) for label, after in pairwise(labels))
    return _is_bold(_flat(table)) or (counts and any(line.is_prose for line in _flat(table)))


def _rules_between(table: list[Band], rules: list[Box]) -> list[bool]:
    return [_is_ruled(above, below, rules) for above, below in pairwise(around(_flat([band])) for band in table)]


def _headed(table: list[Band], columns: list[Box], rules: list[Box]) -> list[tuple[Kind, Band]]:
    rows, is_head_ruled = _rows(table, _rules_between(table, rules))
    has_header = len(rows) > 1 and _is_header(rows[0], rows[1:], is_head_ruled)
    while has_header and len(rows) > 2 and _is_subheader(rows[0], rows[1]):
        rows[:2] = [_spread(rows[0], rows[1], columns)]
    if not has_header:  # Only a name is repeated over the columns that it spans.
        rows[0] = [[line for line in cell if line not in before] for before, cell in pairwise([[], *rows[0]])]
    return [(Kind.COLUMNS if has_header and row is rows[0] else Kind.ROW, row) for row in rows]


def _columns(bands: list[Band]) -> list[Box]:
    """The fullest rows go first, so that a cell which spans columns does not merge them."""
    columns: list[Box] = []
    for band in sorted(bands, key=len, reverse=True):
        for box in map(around, band):
            met = [column for column in columns if column.overlaps_across(box)]
            if not met:
                columns.append(box)
            elif len(met) == 1:
                met[0].left, met[0].right = min(met[0].left, box.left), max(met[0].right, box.right)
    columns.sort(key=lambda column: column.left)
    # A name set to the left may miss its numbers set to the right.
    names = [around(cell) for cell in bands[0]]
    body = [around(cell) for band in bands[1:] for cell in band]
    for at in range(len(columns) - 2, 0, -1):
        one, other = columns[at : at + 2]
        if not any(map(one.overlaps_across, body)) and not any(map(other.overlaps_across, names)):
            columns[at : at + 2] = [around([one, other])]
    return columns


def _placed(band: Band, columns: list[Box]) -> Band:
    row: Band = [[] for _ in columns]
    for cell in band:
        box = around(cell)
        next(own for own, column in zip(row, columns, strict=True) if column.overlaps_across(box)).extend(cell)
    return row


def _is_loose_text(table: list[Band]) -> bool:
    """Justified lines have wide spaces too, but no later column lines up, and no row has only wide gaps."""
    em = _flat(table)[0].size
    rows = [row for row in rows_of(_flat(table)) if len(row) > 1]
    neighbours = [pair for row in rows for pair in pairwise(row)]
    if all(line.left - before.right > LOOSE_SPACE * em or before.text.endswith("....") for before, line in neighbours):
        return False
    aligned = 0
    for column in list(zip(*table, strict=True))[1:]:
        boxes = [around(cell) for cell in column if cell]
        starts = [abs(one.left - other.left) for one, other in pairwise(boxes)]
        ends = [abs(one.right - other.right) for one, other in pairwise(boxes)]
        centres = [abs(one.left + one.right - other.left - other.right) / 2 for one, other in pairwise(boxes)]
        has_numbers = any(map(_is_quantity, column))
        for shifts in (starts, centres, ends if has_numbers else []):
            if shifts and 2 * sum(shift < ALIGNMENT * em for shift in shifts) >= len(shifts):
                aligned += 1
                break
    return 2 * aligned < max(1, len(table[0]) - 1)


def _rows(table: list[Band], ruled: list[bool]) -> tuple[list[Band], bool]:
    """Joins the bands of cells that wrap. Also tells whether a rule runs under the first row."""
    orders = [[line.order for line in _flat([band])] for band in table]
    is_drawn_by_row = any(max(above) < min(below) for above, below in pairwise(orders))
    is_all_ruled = sum(ruled) >= max(2, len(ruled) / 4)
    rows, is_head_ruled = [table[0]], False
    for band, is_ruled, order in zip(table[1:], ruled, orders[1:], strict=True):
        row, lines = rows[-1], _flat([band])
        pairs = [(above, cell) for above, cell in zip(row, band, strict=True) if above and cell]
        is_close = around(lines).top - around(_flat([row])).bottom < WRAP_GAP * lines[0].size
        is_drawn_within = is_drawn_by_row and min(order) < max(line.order for line in _flat([row]))
        has_new_number = any(_is_quantity(above) and _is_quantity(cell) for above, cell in pairs)
        goes_on = len(pairs) < max(sum(map(bool, row)), sum(map(bool, band))) and lines[0].text[0].islower()
        is_wrap = (
            is_close and not has_new_number and (not band[0] or goes_on or (is_all_ruled and len(pairs) < len(row)))
        )
        if not is_ruled and (is_drawn_within or is_wrap):
            rows[-1] = [above + cell for above, cell in zip(row, band, strict=True)]
        else:
            is_head_ruled |= is_ruled and len(rows) == 1
            rows.append(band)
    return rows, is_head_ruled


def _has_grid(lines: list[Line]) -> bool:
    return any(isinstance(line, Grid) for line in lines)


def _is_bold(lines: list[Line]) -> bool:
    return all(line.is_bold for line in lines)


def _is_quantity(cell: Cell) -> bool:
    return bool(_QUANTITY.fullmatch(" ".join(line.text for line in cell).rstrip(". ")))


def _has_values(row: Band) -> bool:
    return any(_is_quantity(cell) and not _YEAR.fullmatch(cell[0].text) for cell in row)


def _is_header(first: Band, rest: list[Band], is_ruled: bool) -> bool:
    if _is_bold(_flat([first])) and not _is_bold(_flat(rest)):
        return True
    if _has_values(first) or any(line.text.endswith(":") for line in first[0]):
        return False
    are_names = all(first) and not any(map(_is_value, _flat([first])))
    if len(first) > 2:
        return is_ruled or are_names or any(map(_has_values, rest))
    # Two columns are often names and values, with no header.
    return are_names and all(_is_value(row[-1][0]) for row in rest if row[-1])


def _is_value(line: Line) -> bool:
    return line.is_prose or any(map(str.isdigit, line.text))


def _is_subheader(header: Band, row: Band) -> bool:
    has_gaps = any(not name and cell for name, cell in zip(header[1:], row[1:], strict=True))
    has_spans = any(name and name == other for name, other in pairwise(header))
    return (has_gaps or has_spans) and not _has_values(row)


def _spread(header: Band, subheader: Band, columns: list[Box]) -> Band:
    """Puts each name of the upper header before the names under it."""
    names = [name for name in header[1:] if name]

    def nearest(column: Box) -> Cell:
        return min(names, key=lambda name: abs(name[0].left + name[0].right - column.left - column.right), default=[])

    return [
        header[0] + subheader[0],
        *(
            (header[at] or nearest(columns[at])) + cell if cell else header[at]
            for at, cell in enumerate(subheader)
            if at
        ),
    ]
