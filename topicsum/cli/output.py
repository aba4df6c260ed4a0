"""What `summarize` and `check` print and save."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

from topicsum.common.errors import InputError, blame
from topicsum.report import labels
from topicsum.summary import Summary


@dataclass
class Output:
    as_json: bool
    markdown: bool
    html: Path | None
    whole_text: bool
    summaries: list[Summary] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.as_json and self.markdown:
            raise InputError("give --json or --markdown, not both")
        if self.whole_text and not self.html:
            raise InputError("--whole-text goes with --html")

    def protect(self, inputs: list[Path]) -> None:
        """Only a report or an empty file is replaced: in `--html *.txt`, the first text would be taken for OUT."""
        if not self.html:
            return
        from topicsum.report.page import is_report

        with blame(self.html, "cannot be written", OSError):
            if not self.html.exists():
                return
            if any(path.exists() and self.html.samefile(path) for path in inputs):
                raise InputError(f"{self.html}: --html would overwrite an input")
            if not self.html.is_file() or (self.html.stat().st_size and not is_report(self.html)):
                raise InputError(f"{self.html}: not a report, so --html will not replace it; write --html NEW.html")

    def show(self, summary: Summary, path: Path | None = None) -> None:
        """`path` is given when each file has its own summary."""
        self.summaries.append(summary)
        for side in summary.sides:
            if summary.answered and not side.used:
                note(f"note: the side {side.name[:60]!r} was not used")
        if self.as_json:
            text = json.dumps(({"file": str(path)} if path else {}) | summary.to_dict(), ensure_ascii=False)
        elif self.markdown:
            text = _markdown(summary, path, len(self.summaries))
        else:
            text = _printable(f"==> {path} <==\n{_plain(summary)}\n" if path else _plain(summary))
        print(text, flush=True)

    def write_page(self) -> None:
        if self.html and self.summaries:
            from topicsum.common.files import write_text
            from topicsum.report.page import render_page

            write_text(self.html, render_page(self.summaries, self.whole_text))


def note(message: str) -> None:
    print(_printable(message), file=sys.stderr)


def _markdown(summary: Summary, path: Path | None, number: int) -> str:
    from topicsum.report.markdown import escaped, render_markdown

    if path:
        return f"## {escaped(path.name)}\n\n{render_markdown(summary, f'{number}-')}"
    return render_markdown(summary).rstrip("\n")


def _plain(summary: Summary) -> str:
    if summary.details.is_check:
        return "\n".join(
            f"{'ok' if own.supported else 'NO'}  {own.text}" + (f"\n    ({own.reason})" if own.reason else "")
            for own in summary.sentences
        )
    return "\n".join([summary.text, *(f"Nearest: {labels.passage(span, summary)}" for span in summary.nearest)])


def _printable(text: str) -> str:
    """A document's control characters must not drive the terminal."""
    return "".join(character for character in text if character in "\n\t" or not _is_control(character))


def _is_control(character: str) -> bool:
    return character < " " or "\x7f" <= character <= "\x9f"
