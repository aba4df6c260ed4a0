"""One reader for each file format. Their libraries are imported on use."""

import html
import threading
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import accumulate
from pathlib import Path

import regex

from topicsum.common.errors import InputError, blame
from topicsum.common.text.encoding import decode
from topicsum.reading.document import Document
from topicsum.reading.limits import (
    MAX_CHARACTERS,
    MAX_PAGES,
    MAX_TAGS,
    MAX_TEXT_BYTES,
    MAX_UNPACKED_BYTES,
    MAX_XML_BYTES,
    check_length,
)

_FRONT_MATTER = regex.compile(r"\A---\n(?:[\w-]+:.*\n)(?:.+\n)*?---\n")
_PDFIUM = threading.Lock()  # PDFium is not thread-safe


def read_text(path: Path) -> Document:
    return Document.of_plain(_decoded(path))


def read_markdown(path: Path) -> Document:
    from markdown_it import MarkdownIt

    def prose(block: object) -> str:
        pieces = {"softbreak": "\n", "hardbreak": "\n"}
        return "".join(
            token.content if token.type in ("text", "code_inline") else pieces.get(token.type, "")
            for token in getattr(block, "children", None) or ()
        )

    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(_FRONT_MATTER.sub("", _decoded(path)))
    return _from_paragraphs(prose(block) for block in blocks)


def read_html(path: Path) -> Document:
    warnings.filterwarnings("ignore", "SOCKS support")  # from trafilatura's downloader, which is never used
    import trafilatura

    page = _decoded(path, MAX_TEXT_BYTES)
    if page.count("<") > MAX_TAGS:
        raise InputError(f"{path}: over the limit of {MAX_TAGS:,} HTML tags")
    text = trafilatura.extract(page, include_comments=False) or ""
    return _from_paragraphs(text.splitlines())


def read_docx(path: Path) -> Document:
    import docx

    with blame(path, "not a readable Word file; it may be damaged or have a password", Exception):
        with zipfile.ZipFile(path) as archive:
            parts = archive.infolist()
        xml_size = sum(part.file_size for part in parts if "/media/" not in part.filename)
        if xml_size > MAX_XML_BYTES or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path}: unpacks past the limit of 100 MB of text, or 1 GB in all")
        body = docx.Document(str(path)).element.body
    # Paragraph.text would leave out tables and tracked insertions.
    paragraphs = body.xpath(".//w:p[not(ancestor::*[local-name() = 'Fallback'])]")
    runs = "./w:r | ./*[not(self::w:del or self::w:moveFrom or self::w:r)]//w:r"
    return _from_paragraphs("".join(run.text for run in paragraph.xpath(runs)) for paragraph in paragraphs)


def read_pdf(path: Path) -> Document:
    import pypdfium2

    pages, size = [], 0
    with _PDFIUM:
        try:
            with closing(pypdfium2.PdfDocument(path)) as pdf:
                if len(pdf) > MAX_PAGES:
                    raise InputError(f"{path}: {len(pdf):,} pages is over the limit of {MAX_PAGES:,}")
                for number in range(len(pdf)):
                    with closing(pdf[number]) as page:
                        # PDFium marks a hyphen that only ends a line.
                        text = regex.sub(r"[\x02\ufffe]", "", page.get_textpage().get_text_bounded())
                    pages.append(text.strip().splitlines())
                    size += len(text)
                    check_length(size, path)
        except pypdfium2.PdfiumError as error:
            cause = (
                "has a password; save a copy without one" if "password" in str(error) else "is damaged, or not a PDF"
            )
            raise InputError(f"{path}: the PDF {cause}") from error
    texts = ["".join(f"{line}\n" for line in lines) for lines in _without_running_lines(pages)]
    if not any(text.strip() for text in texts):
        raise InputError(f"{path}: the PDF has no text; if it is a scan, run OCR on it first")
    return Document(
        "".join(texts), Document.of_plain("".join(texts)).blocks, page_starts=[0, *accumulate(map(len, texts[:-1]))]
    )


def _without_running_lines(pages: list[list[str]]) -> list[list[str]]:
    """Headers, footers and page numbers would land in the middle of sentences."""

    def edges(lines: list[str]) -> dict[int, str]:
        places = {0, 1, len(lines) - 2, len(lines) - 1} if len(lines) > 4 else {0, len(lines) - 1} - {-1}
        short = [place for place in places if len(lines) > 2 and len(lines[place]) < 100]
        return {place: regex.sub(r"\d+", "0", lines[place].strip()) for place in short}

    counts = Counter(line for lines in pages for line in set(edges(lines).values()))
    running = [
        {place for place, line in edges(lines).items() if counts[line] > max(1, 0.4 * len(pages))} for lines in pages
    ]
    return [
        [line for place, line in enumerate(lines) if place not in dropped]
        for lines, dropped in zip(pages, running, strict=True)
    ]


def read_srt(path: Path) -> Document:
    import pysubs2

    with blame(path, "not readable subtitles", pysubs2.Pysubs2Error, ValueError):
        events = pysubs2.SSAFile.from_string(_decoded(path), format_="srt")
    return _from_cues((event.start / 1000, None, event.plaintext) for event in events)


def read_vtt(path: Path) -> Document:
    import webvtt

    with blame(path, "not readable subtitles", webvtt.errors.MalformedFileError, webvtt.errors.MalformedCaptionError):
        captions = webvtt.from_string(_decoded(path).lstrip())
    return _from_cues(
        (cue.start_in_seconds + cue.start_time.milliseconds / 1000, cue.voice, html.unescape(cue.text))
        for cue in captions.captions
    )


def _from_cues(cues: Iterable[tuple[float, str | None, str]]) -> Document:
    """Cues run on into sentences, with a new line for each speaker."""
    pieces: list[str] = []
    starts, size = [], 0
    shown: list[str] = []
    speaker = None
    for seconds, voice, text in cues:
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        # Rolling captions show each line again in the next cue.
        fresh = lines[1:] if lines[:1] == shown[-1:] and voice == speaker else lines
        shown = lines or shown
        if not fresh:
            continue
        piece = " ".join(fresh)
        new_turn = voice != speaker or regex.match(r"\p{Lu}[\w .]{0,30}: ", piece)
        piece = ("" if not pieces else "\n" if new_turn else " ") + (f"{voice}: " if voice and new_turn else "") + piece
        starts.append((size, seconds))
        pieces.append(piece)
        size, speaker = size + len(piece), voice
    return Document("".join(pieces), Document.of_plain("".join(pieces)).blocks, cues=starts)


def _from_paragraphs(paragraphs: Iterable[str]) -> Document:
    return Document.of_plain("\n\n".join(text for paragraph in paragraphs if (text := paragraph.strip())))


def _decoded(path: Path, most: int = MAX_CHARACTERS) -> str:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_TEXT_BYTES // 10**6} MB for a text file")
    text = decode(path.read_bytes(), path)
    check_length(len(text), path, most)
    return text


READERS: dict[str, Callable[[Path], Document]] = {
    ".txt": read_text,
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".html": read_html,
    ".htm": read_html,
    ".xhtml": read_html,
    ".pdf": read_pdf,
    ".docx": read_docx,
    ".srt": read_srt,
    ".vtt": read_vtt,
}
