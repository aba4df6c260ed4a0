"""Reads a PDF as blocks."""

import threading
from contextlib import closing
from pathlib import Path

from topicsum.common.errors import InputError
from topicsum.common.text.blocks import Kind
from topicsum.reading.document import Document, DocumentBuilder
from topicsum.reading.limits import check_length

MAX_PAGES = 5000
_PDFIUM = threading.Lock()  # PDFium is not thread-safe


def read_pdf(path: Path) -> Document:
    import pypdfium2

    builder, page_starts = DocumentBuilder(), []
    with _PDFIUM:
        try:
            with closing(pypdfium2.PdfDocument(path)) as pdf:
                if len(pdf) > MAX_PAGES:
                    raise InputError(f"{path}: {len(pdf):,} pages is over the limit of {MAX_PAGES:,}")
                for number in range(len(pdf)):
                    page_starts.append(builder.size)
                    with closing(pdf[number]) as page:
                        text = page.get_textpage().get_text_bounded().replace("\x02", "")
                    builder.add(Kind.PARAGRAPH, " ".join(text.split()))
                    check_length(builder.size, path)
        except pypdfium2.PdfiumError as error:
            cause = (
                "has a password; save a copy without one" if "password" in str(error) else "is damaged, or not a PDF"
            )
            raise InputError(f"{path}: the PDF {cause}") from error
    if not builder.blocks:
        raise InputError(f"{path}: the PDF has no text; if it is a scan, run OCR on it first")
    return builder.build(page_starts)
