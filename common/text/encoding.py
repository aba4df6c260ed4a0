"""Bytes to text."""

import chardet

from topicsum.common.errors import InputError, blame


def encoding_of(data: bytes, name: object) -> str:
    encoding = chardet.detect(data, max_bytes=max(1, len(data)), prefer_superset=True)["encoding"]
    if encoding is None:
        raise InputError(f"{name}: not text")
    return encoding


def decode(data: bytes, name: object) -> str:
    with blame(name, "not text in a known encoding; save it as UTF-8", UnicodeError):
        return data.decode(encoding_of(data, name)).replace("\r\n", "\n").replace("\r", "\n")
