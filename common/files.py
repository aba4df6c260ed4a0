"""Files that are never seen half-written, and the cache folder."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path
from safetensors import SafetensorError

from topicsum.common.errors import InputError, blame


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which becomes `target` only if the block succeeds."""
    scratch = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.tmp")
    with blame(target, "cannot be written", OSError, SafetensorError):  # safetensors has its own for a full disk
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            if scratch.is_dir():
                shutil.rmtree(scratch)
            scratch.unlink(missing_ok=True)


def write_text(target: Path, text: str) -> None:
    with atomic(target) as scratch:
        scratch.write_text(text, encoding="utf-8")


def require_file(path: Path) -> None:
    with blame(path, "cannot be read", OSError):
        if not path.exists():
            raise InputError(f"{path}: no such file")
        if not path.is_file():
            raise InputError(f"{path}: not a regular file")
        if not path.stat().st_size:
            raise InputError(f"{path}: the file is empty")


def cache_folder(subject: str) -> Path:
    return Path(os.environ.get("TOPICSUM_CACHE") or user_cache_path("topicsum")) / subject


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode("utf-8", "backslashreplace")).hexdigest()[:32]


def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def file_identity(path: Path) -> tuple[str, int, int]:
    """Changes whenever the file does, without the cost of reading it."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns
