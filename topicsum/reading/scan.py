"""A picture of a page or a slide, read by OCR into the positioned lines that a typed PDF gives."""

import math
from pathlib import Path
from statistics import median

from PIL import Image

from topicsum.common.errors import InputError
from topicsum.common.media.images import read_image
from topicsum.common.media.ocr import PAGE_SIDE, SLIDE_SIDE, SURE, TextLine, read_lines
from topicsum.reading.document import Document
from topicsum.reading.pdf.layout import lay_out
from topicsum.reading.pdf.page import ASCENT, DESCENT, Line, Page

_PAGE_POINTS = 792  # the longer side, whatever it was on paper
_SIZE_TO_HEIGHT = 0.8  # A line's box is taller than its type.
_SAME_HEIGHT_RATIO = 1.3  # Boxes around one size of type differ this much, by the letters in them.
_MOST_TILT = 0.15  # radians from the page's own; more is a stamp or a watermark
_UPRIGHT_SHARE = 0.7  # of the lines' length is read with confidence when the page is the right way up


def read_photo(path: Path) -> Document:
    page = scanned_page(read_image(path, PAGE_SIDE), 0)
    if not page.lines:
        raise InputError(f"{path}: no text found; a picture without text is side information (--media)")
    return lay_out([page])


def scanned_page(image: Image.Image, index: int) -> Page:
    """The image may be on its side, upside down or askew."""
    best, lines = image, read_lines(image, PAGE_SIDE)
    is_sideways = 2 * sum(line.height > line.width for line in lines) > len(lines)
    for degrees in (90, 270) if is_sideways else (180,):
        if _legible_length(lines) >= _UPRIGHT_SHARE * sum(max(line.width, line.height) for line in lines):
            break
        turned = image.rotate(degrees, expand=True)
        if _legible_length(own := read_lines(turned, PAGE_SIDE)) > _legible_length(lines):
            best, lines = turned, own
    return page_of(lines, best.size, index)


def slide_page(image: Image.Image) -> Page:
    page = page_of(read_lines(image, SLIDE_SIDE), image.size, 0)
    page.is_slide = True
    return page


def _is_legible(line: TextLine) -> bool:
    return line.confidence >= SURE and (len(line.text) < 3 or line.width > line.height)


def _legible_length(lines: list[TextLine]) -> float:
    return sum(line.width for line in lines if _is_legible(line))


def page_of(found: list[TextLine], size: tuple[int, int], index: int) -> Page:
    scale, (width, height) = _PAGE_POINTS / max(size), size
    page = Page(index, scale * width, scale * height, [])
    if not (found := [line for line in found if _is_legible(line)]):
        return page
    longest = max(line.width for line in found)
    tilt = median(line.tilt for line in found if line.width > longest / 2)
    found = [line for line in found if abs(line.tilt - tilt) < _MOST_TILT or line.width < 3 * line.height]
    for order, (line, own_height) in enumerate(zip(found, _evened_heights(found), strict=True)):
        across, down = line.x - width / 2, line.y - height / 2
        x = scale * (width / 2 + across * math.cos(tilt) + down * math.sin(tilt))
        y = scale * (height / 2 - across * math.sin(tilt) + down * math.cos(tilt))
        type_size, half = round(scale * _SIZE_TO_HEIGHT * own_height, 1), scale * line.width / 2
        reach = (ASCENT + DESCENT) * type_size / 2
        page.lines.append(Line(x - half, y - reach, x + half, y + reach, line.text, type_size, order))
    return page


def _evened_heights(lines: list[TextLine]) -> list[float]:
    """Lines of about one height get the same, starting with the height that most text has."""
    evened: dict[float, float] = {}
    while left := [line for line in lines if line.height not in evened]:
        usual = sorted(line.height for line in left for _ in line.text)
        middle = usual[len(usual) // 2]
        evened |= {own: middle for own in usual if max(own, middle) <= _SAME_HEIGHT_RATIO * min(own, middle)}
    return [evened[line.height] for line in lines]
