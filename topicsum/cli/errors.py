"""How a command ends when things go wrong."""

import os
import signal
import sys
from collections.abc import Callable

import typer

from topicsum.common.errors import InputError


def new_app() -> typer.Typer:
    settings = {"help_option_names": ["-h", "--help"]}
    return typer.Typer(
        add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False, context_settings=settings
    )


def run_app(app: typer.Typer, name: str | None = None) -> None:
    """Bad input is one line and status 2. Ctrl-C and a kill unwind, so that no half-written file stays."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name=name)
    except InputError as error:
        print("error:", " ".join(str(error).splitlines()), file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)


def run_command(command: Callable[..., None]) -> None:
    app = new_app()
    app.command()(command)
    run_app(app)
