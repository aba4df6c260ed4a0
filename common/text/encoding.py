"""Bytes to text."""

import chardet

from topicsum.common.errors import InputError, blame

# Among all the encodings that exist, a Western text with a few accents is often taken for an obscure one.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"),
    *("cp1251", "gb18030", "big5", "cp932", "cp949"),
)


def encoding_of(data: bytes, name: object) -> str:
    encoding = chardet.detect(data, max_bytes=max(1, len(data)), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{name}: not text")
    return encoding


def decode(data: bytes, name: object) -> str:
    with blame(name, "not text in a known encoding; save it as UTF-8", UnicodeError):
        return data.decode(encoding_of(data, name)).replace("\r\n", "\n").replace("\r", "\n")
