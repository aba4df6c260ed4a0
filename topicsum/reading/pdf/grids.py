"""Finds the tables that have upright rules between their cells."""

from bisect import bisect
from dataclasses import dataclass, field
from itertools import pairwise

from topicsum.reading.pdf.page import Box, Line, Page, around, usual_size

TOUCH_POINTS = 3
MIN_RULES = 3  # over, under and within it
MAX_PROSE_LINES = 40  # between two rules; more is a page set in ruled columns


@dataclass(eq=False)
class Grid(Line):
    """Stands for a table as one line, so that no gutter is found inside it."""

    lines: list[Line] = field(default_factory=list)
    edges: list[float] = field(default_factory=list)  # between its columns
    borders: list[Box] = field(default_factory=list)

    def columns_under(self, line: Line) -> range:
        """Those of the line's cell, which are several where a border is left out."""
        x = line.left + line.size / 4
        walls = [border.left for border in self.borders if border.top < line.middle < border.bottom]
        if not walls:
            return range(bisect(self.edges, x), bisect(self.edges, x) + 1)
        left = max((wall for wall in walls if wall < x), default=self.left - TOUCH_POINTS)
        right = min((wall for wall in walls if wall >= x), default=self.right + TOUCH_POINTS)
        first = bisect(self.edges, left + TOUCH_POINTS)
        return range(first, max(first, bisect(self.edges, right - TOUCH_POINTS)) + 1)


def with_grids(page: Page) -> list[Line]:
    """The page's lines, with a `Grid` in place of those of each table."""
    lines = page.lines
    for borders in _frames(page):
        frame = around(borders)
        rules = [rule for rule in page.rules if _touch(rule, frame)]
        if len(rules) < MIN_RULES:
            continue
        box = around([frame, *rules])
        own = [line for line in lines if box.holds(line) and not isinstance(line, Grid)]
        if not own:
            continue
        text = around(own)
        places = sorted({border.left for border in borders if text.left < border.left < text.right})
        edges = [
            place for before, place in pairwise([text.left - TOUCH_POINTS, *places]) if place - before > TOUCH_POINTS
        ]
        most_prose = max(
            sum(line.is_prose and above.top < line.middle < below.top for line in own)
            for above, below in pairwise(rules)
        )
        if edges and len(own) > len(edges) + 1 and most_prose <= MAX_PROSE_LINES:
            order = min(line.order for line in own)
            grid = Grid(text.left, text.top, text.right, text.bottom, "#", usual_size(own), order, lines=own)
            grid.edges, grid.borders = edges, borders
            taken = set(own)
            lines = [*(line for line in lines if line not in taken), grid]
    return lines


def _frames(page: Page) -> list[list[Box]]:
    """The upright rules, grouped by the level rules that join them."""
    frames: list[tuple[Box, list[Box]]] = []
    for rule in page.rules:
        if borders := [border for border in page.borders if _touch(border, rule)]:
            box = around([rule, *borders])
            met = [frame for frame in frames if _touch(frame[0], box)]
            frames = [frame for frame in frames if frame not in met]
            joined = list({*borders, *(border for _, others in met for border in others)})
            frames.append((around([box, *(other for other, _ in met)]), joined))
    return [borders for _, borders in frames]


def _touch(one: Box, other: Box) -> bool:
    return (
        one.top - TOUCH_POINTS < other.bottom
        and other.top - TOUCH_POINTS < one.bottom
        and one.left - TOUCH_POINTS < other.right
        and other.left - TOUCH_POINTS < one.right
    )
