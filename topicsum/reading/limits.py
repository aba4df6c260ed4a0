"""The most that is read. Input past a limit is refused with an error that names it."""

from topicsum.common.errors import InputError

MAX_CHARACTERS = 10_000_000
MAX_FILES = 10_000
MAX_TEXT_BYTES = 50_000_000
MAX_TAGS = 500_000
MAX_PAGES = 5000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_XML_BYTES = 100_000_000


def check_length(characters: int, name: object, most: int = MAX_CHARACTERS) -> None:
    if characters > most:
        raise InputError(f"{name}: over the limit of {most:,} characters")
