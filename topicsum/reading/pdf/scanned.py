"""Reads the pages of a PDF that are pictures of text."""

import logging
from pathlib import Path

from topicsum.common.errors import InputError
from topicsum.common.media.kept import progress
from topicsum.common.media.ocr import PAGE_SIDE, can_read_text
from topicsum.reading.limits import MAX_SCANNED_PAGES
from topicsum.reading.pdf.extract import render_page
from topicsum.reading.pdf.page import Page, usual_size
from topicsum.reading.scan import scanned_page

_STAMP_CHARACTERS = 100  # A scanner or a court may type this many onto a scan.
_COVERED_SHARE = 0.5  # of the page, by pictures
_PROSE_LINES = 3  # With fewer, a picture among typed pages is a figure or a photo.

logger = logging.getLogger("topicsum")


def with_scans_read(path: Path, pages: list[Page]) -> list[Page]:
    is_typed = any(page.lines and not _is_scan(page) for page in pages)
    # Where nothing is typed, the letters may also be drawn as shapes.
    scans = [page for page in pages if _is_scan(page) or (not is_typed and (page.shapes or page.pictures))]
    if len(scans) > MAX_SCANNED_PAGES:
        raise InputError(f"{path}: {len(scans):,} scanned pages is over the limit of {MAX_SCANNED_PAGES:,}")
    if scans and is_typed and not can_read_text():
        numbers = ", ".join(str(page.index + 1) for page in scans)
        logger.warning('%s: pages that are pictures were left out (%s); pip install ".[ocr]" reads them', path, numbers)
        return pages
    read: dict[int, Page] = {}
    with progress(f"reading {path.name}", len(scans), "page") as bar:
        for scan in scans:
            page = scanned_page(render_page(path, scan.index, PAGE_SIDE), scan.index)
            if sum(line.is_prose for line in page.lines) >= _PROSE_LINES or not is_typed:
                read[scan.index] = page
            bar.update()
    typed = [line for page in pages if is_typed and page.index not in read for line in page.lines]
    _even_out(list(read.values()), usual_size(typed or (line for page in read.values() for line in page.lines)))
    return [read.get(page.index, page) for page in pages]


def _is_scan(page: Page) -> bool:
    """A wide page with a few typed words is a slide with a photo behind its title."""
    typed = sum(len(line.text) for line in page.lines)
    covered = sum(picture.width * (picture.bottom - picture.top) for picture in page.pictures)
    is_bare = typed <= (_STAMP_CHARACTERS if page.height > page.width else 0)
    return is_bare and covered > _COVERED_SHARE * page.width * page.height


def _even_out(pages: list[Page], body_size: float) -> None:
    """OCR measures type roughly, and a page whose body came out larger than the others' would be all headings."""
    for page in pages:
        own = usual_size(page.lines)
        for line in page.lines:
            line.size = body_size * line.size / own
