"""Plain text, and the check that a file of no known format is prose."""

from collections import Counter
from pathlib import Path

import regex

from topicsum.common.errors import InputError
from topicsum.reading.document import Document
from topicsum.reading.inline import without_ligatures
from topicsum.reading.limits import read_decoded

_SAMPLE = 20_000  # characters that show what a file is
_FEWEST_ROWS = 3

_OPENINGS = {
    "JSON": regex.compile(r'[\s\[]*+\{\s*"[^"\n]*"\s*:|\s*\[[\s\[]*+(?:(?:"[^"\n]*"|[\d.-]+)[\s,\[\]]*+)++$'),
    "XML": regex.compile(r"\s*(?:<\?xml|<!DOCTYPE|<([\w:-]+)[^<>]*>\s*<.*</)", regex.DOTALL),
    "source code": regex.compile(r"#! ?/|<\?php|\s*\\documentclass"),
    "a calendar or an address card": regex.compile(r"BEGIN:V[A-Z]+\n"),
}
_BINARY = regex.compile(r"[\x00-\x08\x0e-\x19\x7f-\x84\x86-\x9f]")
_BASE64 = regex.compile(r"[A-Za-z0-9+/=]{60,}")
_CODE_LINE = regex.compile(
    r"\s*(?:(?:def|class|function|func|fn) \w+ ?[(:{]|import [\w.{]+|from [\w.]+ import |#include|return\b"
    r"|[\w.\[\]-]+ ?[+:]?= ?\S)"
    r"|.*(?:[{}]|[)\]];|\w\(.*\))$"
)
_DELIMITER = regex.compile(r'"[^"]*"|(?<=\d),(?=\d{3}\b[ .])|([,;])(?! |$)')


def read_text(path: Path) -> Document:
    text = read_decoded(path)
    if content := _content_if_not_prose(text[:_SAMPLE], is_named_text=path.suffix.lower() == ".txt"):
        raise InputError(f"{path}: the file holds {content}, not prose")
    return Document.of_plain(without_ligatures(text))


def _content_if_not_prose(sample: str, is_named_text: bool) -> str | None:
    if len(_BINARY.findall(sample)) > max(1, 0.02 * len(sample)):
        return "binary data"
    if content := next((name for name, opening in _OPENINGS.items() if opening.match(sample)), None):
        return content
    if sum(map(len, _BASE64.findall(sample))) > len(sample) / 2:
        return "encoded data"
    lines = [line for line in sample.splitlines() if line.strip()]
    # Notes may be full of commands or figures, and their writer has called them text.
    if is_named_text or len(lines) < _FEWEST_ROWS or "```" in sample:
        return None
    if sum(bool(_CODE_LINE.match(line[:200])) for line in lines) > 0.4 * len(lines):
        return "source code"
    delimiters, rows = Counter(len("".join(_DELIMITER.findall(line))) for line in lines).most_common(1)[0]
    return "rows of data" if delimiters and rows > 0.8 * len(lines) else None
