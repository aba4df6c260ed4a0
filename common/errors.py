"""The errors that users meet."""

import errno
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType


class InputError(ValueError):
    """A fault in what the caller gave. The message names the input and the cause."""


@contextmanager
def blame(name: object, problem: str, *kinds: type[Exception]) -> Iterator[None]:
    """Report a library's failure on an input as an InputError that names the input."""
    try:
        yield
    except InputError:
        raise
    except kinds as error:
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"{name}: {problem} ({cause})") from error


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f'{module} is not installed: run pip install ".[{extra}]" in the topicsum checkout') from error
