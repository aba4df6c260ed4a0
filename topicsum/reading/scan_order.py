"""The order in which a page's lines were written. A typed PDF tells it, and the layout needs it to find columns."""

from collections import Counter
from itertools import groupby, pairwise
from statistics import median

from topicsum.reading.pdf.page import SENTENCE_END, Line, rows_of

_GUTTERS_TRIED = 8
_MARGIN_POINTS = 4  # Lines on one margin start within this.
_CARRIED_LINES = 3
_CARRIED_SHARE = 0.4  # of a column's lines carry on a sentence; a table's cells mostly start anew


def in_writing_order(lines: list[Line]) -> list[Line]:
    """Columns of running text one after the other, and anything else row by row."""
    rows = rows_of(lines)
    margins = Counter(line.left // _MARGIN_POINTS for line in lines if line.is_prose)
    for margin, _ in margins.most_common(_GUTTERS_TRIED):
        gutter = median(line.left for line in lines if line.left // _MARGIN_POINTS == margin) - _MARGIN_POINTS
        bands = _bands(rows, gutter)
        parts = [part for is_crossed, band in bands for part in ([band] if is_crossed else _columns(band, gutter))]
        if len(parts) > len(bands):
            return [line for part in parts for line in in_writing_order(part)]
    return [line for row in rows for line in row]


def _bands(rows: list[list[Line]], gutter: float) -> list[tuple[bool, list[Line]]]:
    """Runs of rows, each with whether its lines cross the gutter."""
    runs = groupby(rows, lambda row: any(line.left < gutter < line.right for line in row))
    return [(is_crossed, [line for row in run for line in row]) for is_crossed, run in runs]


def _columns(band: list[Line], gutter: float) -> list[list[Line]]:
    """Beside a column there may also be a figure or a table."""
    sides = [[line for line in band if (line.left < gutter) == is_left] for is_left in (True, False)]
    widths = [max((line.width for line in side), default=0) for side in sides]
    is_even = 2 * min(widths) > max(widths)
    return sides if all(map(_runs_on, sides)) or (is_even and any(map(_runs_on, sides))) else [band]


def _runs_on(lines: list[Line]) -> bool:
    carried = sum(
        before.is_prose
        and not SENTENCE_END.search(before.text)
        and line.text[0].isalpha()
        and not line.text[0].isupper()
        for before, line in pairwise(lines)
    )
    return carried >= max(_CARRIED_LINES, _CARRIED_SHARE * len(lines))
