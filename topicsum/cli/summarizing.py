"""`topicsum summarize` and `topicsum serve`."""

import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from topicsum.cli import options
from topicsum.common.errors import InputError

if TYPE_CHECKING:
    from topicsum.summary import Summary

_MOST_INPUT_BYTES = 50_000_000


def summarize(
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help="Files or folders. With none, or -, standard input.")
    ] = None,
    side: Annotated[
        list[str] | None, Option("--side", "-s", help="A query, title or caption. May be repeated.")
    ] = None,
    media: Annotated[list[Path] | None, Option(help="An image or a video. May be repeated.")] = None,
    model: options.Model = "uss",
    max_words: options.MaxWords = None,
    sentences: options.Sentences = None,
    each: Annotated[bool, Option("--each", help="One summary for each file.")] = False,
    as_json: options.Json = False,
    html: Annotated[Path | None, Option(metavar="OUT", help="Also write a page that shows the sources.")] = None,
    domain: options.Domain = None,
    decoding: options.Search = None,
    device: options.Device = None,
    precision: options.Precision = None,
) -> None:
    """Summarize documents, steered by any side information."""
    from topicsum.reading.documents import files_in

    paths = [file for path in files or [Path("-")] for file in files_in(path)]
    if html and html.exists() and any(path.exists() and html.samefile(path) for path in [*paths, *(media or ())]):
        raise InputError(f"{html}: --html would overwrite an input")
    inputs: list[str | Path] = [_standard_input() if path == Path("-") else path for path in paths]

    gc.disable()  # Collecting while torch is imported costs a tenth of a short run.
    from topicsum.summarizer import Summarizer

    gc.freeze()
    gc.enable()
    summarizer = Summarizer(model, device=device, precision=precision)
    sides: list[str | Path] = [*(side or ()), *(media or ())]
    length = {"max_words": max_words, "sentences": sentences}
    search, summaries = options.decoding(decoding), []
    groups = [[item] for item in inputs] if each else [inputs]
    for path, group in zip(paths, groups, strict=False):
        try:
            summaries.append(summarizer(group, sides, **length, decoding=search, domain=domain))
        except InputError as error:
            if len(groups) == 1 or not str(error).startswith(str(path)):
                raise
            print(f"error: {error}", file=sys.stderr)  # One bad file does not stop the others.
            continue
        print(_shown(summaries[-1], path if each else None, as_json), flush=True)
    if html and summaries:
        from topicsum.common.files import write_text
        from topicsum.report.page import render_page

        write_text(html, render_page(summaries))
    if len(summaries) < len(groups):
        raise Exit(2)


def _shown(summary: "Summary", path: Path | None, as_json: bool) -> str:
    if as_json:
        return json.dumps(({"file": str(path)} if path else {}) | summary.to_dict(), ensure_ascii=False)
    # A document's control characters must not drive the terminal.
    text = "".join(character for character in summary.text if character in "\n\t" or not _is_control(character))
    return f"==> {path} <==\n{text}\n" if path else text


def _is_control(character: str) -> bool:
    return character < " " or "\x7f" <= character <= "\x9f"


def _standard_input() -> str:
    from topicsum.common.text.encoding import decode

    if sys.stdin.isatty():
        raise InputError("give a file to summarize, or pipe text in")
    data = sys.stdin.buffer.read(_MOST_INPUT_BYTES + 1)
    if len(data) > _MOST_INPUT_BYTES:
        raise InputError(f"standard input: over the limit of {_MOST_INPUT_BYTES // 10**6} MB")
    if not data.strip():
        raise InputError("standard input: the text is empty")
    return decode(data, "standard input")


def serve(model: options.Model = "uss", port: int = 7860, device: options.Device = None) -> None:
    """Serve a page, to this machine only, that summarizes what you paste or upload."""
    from topicsum.report.server import serve

    serve(model, port, device)
