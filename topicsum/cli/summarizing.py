"""`topicsum summarize`, `topicsum check` and `topicsum serve`."""

import gc
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from topicsum.cli import options
from topicsum.cli.output import Output, note
from topicsum.common.errors import InputError

_MOST_INPUT_BYTES = 50_000_000


def summarize(
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help="Files or folders. With none, or -, standard input.")
    ] = None,
    side: Annotated[
        list[str] | None, Option("--side", "-s", help="A query, title or caption. May be repeated.")
    ] = None,
    media: Annotated[list[Path] | None, Option(help="An image, a video or a recording. May be repeated.")] = None,
    model: options.Model = "uss",
    max_words: options.MaxWords = None,
    sentences: options.Sentences = None,
    each: Annotated[bool, Option("--each", help="One summary for each file.")] = False,
    as_json: options.Json = False,
    markdown: options.Markdown = False,
    html: options.Html = None,
    whole_text: options.WholeText = False,
    wording: options.Wording = "write",
    writer: options.Writer = None,
    domain: options.Domain = None,
    decoding: options.Search = None,
    device: options.Device = None,
    precision: options.Precision = None,
) -> None:
    """Summarize documents, steered by any side information. The status is 1 if they do not answer a question."""
    output = Output(as_json, markdown, html, whole_text)
    paths, failed = _expanded(files or [Path("-")], each)
    output.protect([*paths, *(media or ())])
    inputs: list[str | Path] = [_standard_input() if path == Path("-") else path for path in paths]

    gc.disable()  # Collecting while torch is imported costs a tenth of a short run.
    from topicsum.summarizer import Summarizer

    gc.freeze()
    gc.enable()
    summarizer = Summarizer(model, device=device, precision=precision)
    sides: list[str | Path] = [*(side or ()), *(media or ())]
    given: dict[str, Any] = {"max_words": max_words, "sentences": sentences, "wording": wording, "writer": writer}
    search = options.decoding(decoding)
    groups = [[item] for item in inputs] if each else [inputs]
    for path, group in zip(paths, groups, strict=False):
        try:
            summary = summarizer(group, sides, **given, decoding=search, domain=domain)
        except InputError as error:
            # One bad file does not stop the others, but a bad side or option would fail them all.
            if not each or not str(error).startswith((f"{path}:", f"{path},", "document")):
                raise
            note(f"error: {error}")
            failed = True
        else:
            output.show(summary, path if each else None)
    output.write_page()
    if failed:
        raise Exit(2)
    if not all(summary.answered for summary in output.summaries):
        raise Exit(1)


def _expanded(paths: list[Path], each: bool) -> tuple[list[Path], bool]:
    """The files, and whether a folder was passed over."""
    from topicsum.reading.documents import files_in

    files, failed = [], False
    for path in paths:
        try:
            files += files_in(path)
        except InputError as error:
            if not each:
                raise
            note(f"error: {error}")
            failed = True
    return files, failed


def check(
    summary: Annotated[Path, Argument(metavar="SUMMARY", help="A file, or - for standard input.")],
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Its sources: files or folders.")],
    as_json: options.Json = False,
    markdown: options.Markdown = False,
    html: options.Html = None,
    whole_text: options.WholeText = False,
) -> None:
    """Check each sentence of a summary against its sources. The status is 1 if one is not supported."""
    output = Output(as_json, markdown, html, whole_text)
    output.protect([summary, *files])
    claimed = _standard_input() if summary == Path("-") else summary
    from topicsum.checking import check

    checked = check(claimed, files)
    output.show(checked)
    output.write_page()
    if not all(sentence.supported for sentence in checked.sentences):
        raise Exit(1)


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
    """Serve a form, to this machine only, that answers from what you paste or upload."""
    from topicsum.report.server import serve

    serve(model, port, device)
