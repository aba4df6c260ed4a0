"""Pictures of pages as the document."""

import sys
import textwrap

import pypdfium2
import pytest
from PIL import Image

from recipes.constructed import page_image
from tests.topicsum.test_pdf import pdf_bytes, run, runs
from topicsum import InputError
from topicsum.common.media.ocr import TextLine, can_read_text
from topicsum.common.text.blocks import Kind
from topicsum.reading import limits
from topicsum.reading.documents import read_file
from topicsum.reading.pdf.layout import lay_out
from topicsum.reading.scan import page_of

TITLE = "Notice to tenants"
PARAGRAPHS = [
    "The water will be turned off on Tuesday between nine and noon, while the main pipe in the yard is replaced.",
    "Please keep the yard clear of bicycles. The work costs 4,200 pounds, and none of that is added to the rent.",
]
TYPED = "This page was typed, and it is long enough to be more than a stamp."
needs_ocr = pytest.mark.skipif(not can_read_text(), reason="needs the ocr extra")


def notice():
    return page_image(TITLE, PARAGRAPHS).crop((80, 80, 1200, 480)).resize((784, 280), Image.Resampling.LANCZOS)


@pytest.fixture
def mixed(tmp_path):
    """A typed page, and a scanned one."""
    notice().save(tmp_path / "scan.pdf")
    pdf = pypdfium2.PdfDocument(pdf_bytes([runs(72, 300, run(TYPED))]))
    pdf.import_pages(pypdfium2.PdfDocument(tmp_path / "scan.pdf"))
    pdf.save(tmp_path / "mixed.pdf")
    return tmp_path / "mixed.pdf"


@needs_ocr
@pytest.mark.parametrize("degrees", [3, 90, 180])
def test_a_photo_of_a_page_that_is_askew_or_turned(tmp_path, degrees):
    notice().rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white").save(tmp_path / "a.jpg")
    document = read_file(tmp_path / "a.jpg")
    assert document.text.split("\n\n") == [TITLE, *PARAGRAPHS] and document.blocks[0].kind is Kind.HEADING


@needs_ocr
def test_a_scan_alone_and_among_typed_pages(mixed):
    assert read_file(mixed.with_name("scan.pdf")).text.split("\n\n") == [TITLE, *PARAGRAPHS]
    document = read_file(mixed)
    assert document.text.split("\n\n") == [TYPED, TITLE, *PARAGRAPHS]
    assert [document.span(0, block.start, block.end).page for block in document.blocks] == [1, 2, 2, 2]


@needs_ocr
def test_every_page_of_a_tiff(tmp_path):
    Image.new("L", (200, 100), "white").save(tmp_path / "a.tif", save_all=True, append_images=[notice()])
    document = read_file(tmp_path / "a.tif")
    assert document.text.endswith(PARAGRAPHS[1]) and document.span(0, 0, 1).page == 2


def laid_out(rows):
    """Of lines as OCR gives them: row by row, in two columns."""
    lines = [
        TextLine(text, 1, left + 4.5 * len(text), 200 + 24 * number, 9 * len(text), 22, 0)
        for number, row in enumerate(rows)
        for left, text in zip((100, 560), row, strict=True)
    ]
    return lay_out([page_of(lines, (1100, 1400), 0)]).text


def test_columns_are_read_one_after_the_other_and_a_table_by_rows():
    left, right = textwrap.wrap(" ".join(PARAGRAPHS), 44)[:5], [f"Row {n} of the table has words" for n in range(5)]
    assert laid_out(zip(left, right, strict=True)).startswith(" ".join(left))
    assert "Flat 3 | Row 3 of" in laid_out((f"Flat {number}", text) for number, text in enumerate(right))


@needs_ocr
def test_a_picture_without_text_is_no_document(tmp_path):
    Image.linear_gradient("L").save(tmp_path / "a.png")
    with pytest.raises(InputError, match=r"a\.png: no text found.*--media"):
        read_file(tmp_path / "a.png")


def test_without_the_extra_typed_pages_are_read_and_the_rest_are_named(mixed, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    assert read_file(mixed).text == TYPED and "were left out (2)" in caplog.text
    with pytest.raises(InputError, match=r"pip install .*\[ocr\]"):
        read_file(mixed.with_name("scan.pdf"))


def test_too_many_scanned_pages(mixed, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SCANNED_PAGES", 0)
    with pytest.raises(InputError, match="scanned pages is over the limit"):
        read_file(mixed)
