"""`topicsum summarize`, `topicsum check` and `topicsum serve`."""

import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
    html: options.Html = None,
    wording: options.Wording = "write",
    writer: options.Writer = None,
    domain: options.Domain = None,
    decoding: options.Search = None,
    device: options.Device = None,
    precision: options.Precision = None,
) -> None:
    """Summarize documents, steered by any side information. The status is 1 if they do not answer a question."""
    from topicsum.reading.documents import files_in

    paths = [file for path in files or [Path("-")] for file in files_in(path)]
    _refuse_to_overwrite(html, [*paths, *(media or ())])
    inputs: list[str | Path] = [_standard_input() if path == Path("-") else path for path in paths]

    gc.disable()  # Collecting while torch is imported costs a tenth of a short run.
    from topicsum.summarizer import Summarizer

    gc.freeze()
    gc.enable()
    summarizer = Summarizer(model, device=device, precision=precision)
    sides: list[str | Path] = [*(side or ()), *(media or ())]
    given: dict[str, Any] = {"max_words": max_words, "sentences": sentences, "wording": wording, "writer": writer}
    search, summaries = options.decoding(decoding), []
    groups = [[item] for item in inputs] if each else [inputs]
    for path, group in zip(paths, groups, strict=False):
        try:
            summaries.append(summarizer(group, sides, **given, decoding=search, domain=domain))
        except InputError as error:
            if len(groups) == 1 or not str(error).startswith(str(path)):
                raise
            print(f"error: {error}", file=sys.stderr)  # One bad file does not stop the others.
            continue
        for unused in (side.name for side in summaries[-1].sides if not side.used and summaries[-1].answered):
            print(_printable(f"note: the side {unused[:60]!r} was not used"), file=sys.stderr)
        print(_shown(summaries[-1], path if each else None, as_json), flush=True)
    _write_page(html, summaries)
    if len(summaries) < len(groups):
        raise Exit(2)
    if not all(summary.answered for summary in summaries):
        raise Exit(1)


def check(
    summary: Annotated[Path, Argument(metavar="SUMMARY", help="A file, or - for standard input.")],
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Its sources: files or folders.")],
    as_json: options.Json = False,
    html: options.Html = None,
) -> None:
    """Check each sentence of a summary against its sources. The status is 1 if one is not supported."""
    _refuse_to_overwrite(html, [summary, *files])
    claimed = _standard_input() if summary == Path("-") else summary
    from topicsum.checking import check

    checked = check(claimed, files)
    verdicts = [
        f"{'ok' if s.supported else 'NO'}  {s.text}" + f"\n    ({s.reason})" * bool(s.reason) for s in checked.sentences
    ]
    print(json.dumps(checked.to_dict(), ensure_ascii=False) if as_json else _printable("\n".join(verdicts)))
    _write_page(html, [checked])
    if not all(sentence.supported for sentence in checked.sentences):
        raise Exit(1)


def _refuse_to_overwrite(html: Path | None, inputs: list[Path]) -> None:
    if html and html.exists() and any(path.exists() and html.samefile(path) for path in inputs):
        raise InputError(f"{html}: --html would overwrite an input")


def _write_page(html: Path | None, summaries: list["Summary"]) -> None:
    if html and summaries:
        from topicsum.common.files import write_text
        from topicsum.report.page import render_page

        write_text(html, render_page(summaries))


def _shown(summary: "Summary", path: Path | None, as_json: bool) -> str:
    if as_json:
        return json.dumps(({"file": str(path)} if path else {}) | summary.to_dict(), ensure_ascii=False)
    nearest = [" ".join(summary.documents[span.document][span.start : span.end].split()) for span in summary.nearest]
    text = _printable("\n".join([summary.text, *(f"Nearest: {passage}" for passage in nearest)]))
    return f"==> {path} <==\n{text}\n" if path else text


def _printable(text: str) -> str:
    """A document's control characters must not drive the terminal."""
    return "".join(character for character in text if character in "\n\t" or not _is_control(character))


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
