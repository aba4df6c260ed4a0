"""The most that is read. Input past a limit is refused with an error that names it."""

from pathlib import Path

from topicsum.common.errors import InputError
from topicsum.common.text.encoding import decode

MAX_CHARACTERS = 10_000_000
MAX_FILES = 10_000
MAX_TEXT_BYTES = 50_000_000
MAX_TAGS = 500_000
MAX_DEPTH = 200
MAX_CELLS = 1_000_000
MAX_PARTS = 20_000
MAX_PAGES = 5000
MAX_SCANNED_PAGES = 500
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_XML_BYTES = 100_000_000


def check_length(characters: int, name: object, most: int = MAX_CHARACTERS) -> None:
    if characters > most:
        raise InputError(f"{name}: over the limit of {most:,} characters")


def check_scanned_pages(count: int, path: Path) -> None:
    if count > MAX_SCANNED_PAGES:
        raise InputError(f"{path}: {count:,} scanned pages is over the limit of {MAX_SCANNED_PAGES:,}")


def read_bytes(path: Path) -> bytes:
    """Of a file that is text or markup throughout."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_TEXT_BYTES // 10**6} MB for a file of this kind")
    return path.read_bytes()


def read_decoded(path: Path, most: int = MAX_CHARACTERS) -> str:
    text = decode(read_bytes(path), path)
    check_length(len(text), path, most)
    return text
