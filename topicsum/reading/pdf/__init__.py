"""Reads a PDF in two steps: `extract` gives each page's positioned lines, and `layout` makes blocks of them."""

from pathlib import Path

from topicsum.common.errors import InputError
from topicsum.reading.document import Document
from topicsum.reading.pdf.layout import lay_out


def read_pdf(path: Path) -> Document:
    from topicsum.reading.pdf.extract import extract_pages  # PDFium is loaded on use.
    from topicsum.reading.pdf.scanned import with_scans_read

    pages = with_scans_read(path, extract_pages(path))
    if not any(page.lines for page in pages):
        raise InputError(f"{path}: the PDF has no text")
    return lay_out(pages)
