"""Which reader a file gets. A reader's module, and so its library, is imported on use."""

import importlib
from dataclasses import dataclass
from pathlib import Path

import regex

from topicsum.common.errors import InputError, blame
from topicsum.common.media import AUDIO_SUFFIXES, IMAGE_SUFFIXES, VIDEO_SUFFIXES
from topicsum.reading.document import Document


@dataclass(frozen=True)
class Reader:
    module: str
    function: str
    description: str  # for the error that a damaged file gives

    def __call__(self, path: Path) -> Document:
        read = getattr(importlib.import_module(f"topicsum.reading.{self.module}"), self.function)
        # A parser that meets a damaged file may raise anything.
        with (
            blame(path, f"not readable as {self.description}", Exception),
            blame(path, "cannot be read", PermissionError),
        ):
            return read(path)


_TEXT = Reader("text", "read_text", "text")
_LOCKED = "; it may be damaged or have a password"
READERS = {
    ".txt": _TEXT,
    **dict.fromkeys((".md", ".markdown"), Reader("markdown", "read_markdown", "Markdown")),
    **dict.fromkeys((".html", ".htm", ".xhtml"), Reader("web_page", "read_html", "HTML")),
    ".pdf": Reader("pdf", "read_pdf", "a PDF"),
    ".docx": Reader("word", "read_docx", f"a Word file{_LOCKED}"),
    ".pptx": Reader("slides", "read_pptx", f"a PowerPoint file{_LOCKED}"),
    ".odt": Reader("odt", "read_odt", "OpenDocument text"),
    ".rtf": Reader("rtf", "read_rtf", "RTF"),
    ".epub": Reader("epub", "read_epub", "an EPUB book"),
    ".eml": Reader("mail", "read_eml", "an e-mail"),
    ".ipynb": Reader("notebook", "read_notebook", "a Jupyter notebook"),
    **dict.fromkeys((".srt", ".vtt"), Reader("subtitles", "read_subtitles", "subtitles")),
}
# These take long to read, so a folder's are left out.
MEDIA_READERS = {
    **dict.fromkeys(IMAGE_SUFFIXES, Reader("scan", "read_photo", "a picture of a page")),
    **dict.fromkeys(AUDIO_SUFFIXES | VIDEO_SUFFIXES, Reader("recording", "read_recording", "a recording")),
}

_REFUSED = {
    "save it as PDF, DOCX or text": "doc dot ppt pps xls xlsx xlsm ods odp pages key numbers wpd xps mobi azw3 tex ps",
    "save the message as .eml": "msg mbox pst mht mhtml",
    "unpack it first": "zip gz tgz tar bz2 xz zst 7z rar",
    "it holds data": "json jsonl ndjson xml csv tsv yaml yml toml ini cfg parquet db sqlite svg",
    "it holds a program": "py js jsx ts tsx java c h cc cpp hpp cs go rs rb php sh bat ps1 sql css kt swift exe",
}
_ADVICE = {f".{suffix}": advice for advice, suffixes in _REFUSED.items() for suffix in suffixes.split()}
# How a file of a known format starts, for one that is saved as text or without its extension.
_SIGNATURES = {
    ".pdf": rb"%PDF-\d",
    ".rtf": rb"\{\\rtf",
    ".html": rb"(?i)(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body|p|div|h1|article)[\s>]",
    ".vtt": rb"WEBVTT|\d+\s+\d\d:\d\d:\d\d[,.]\d+ -->",
    ".eml": rb"(?i)(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?(?:mime-version|message-id|content-transfer-encoding):",
}
_SIGNATURE_BYTES = 16_384


def reader_for(path: Path) -> Reader:
    suffix = path.suffix.lower()
    if suffix in _ADVICE:
        raise InputError(f"{path}: {suffix} files cannot be read; {_ADVICE[suffix]}")
    if (reader := (READERS | MEDIA_READERS).get(suffix, _TEXT)) is not _TEXT:
        return reader
    with blame(path, "cannot be read", OSError), path.open("rb") as file:
        opening = file.read(_SIGNATURE_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((READERS[known] for known, signature in _SIGNATURES.items() if regex.match(signature, opening)), _TEXT)
