"""What a reader is told of a summary, in any format. A file is named without its folder."""

from collections import Counter
from pathlib import PurePath

from topicsum.summary import Sentence, Span, Summary

WHOLE_TEXT = "The text is short, so it comes back whole."


def title(summary: Summary) -> str:
    return "Checked summary" if summary.details.is_check else "Summary" if summary.answered else "Not answered"


def verdict(sentence: Sentence, summary: Summary) -> str | None:
    """None if there is nothing to remark on."""
    if sentence.replaced:
        return "Quoted, since the sources did not support the model's wording"
    if sentence.supported is None:
        return "Not verified"
    if not sentence.supported:
        return f"Not supported: {sentence.reason}" if sentence.reason else "Not supported"
    return "Supported" if summary.details.is_check else None


def cited_spans(summary: Summary) -> list[Span]:
    return [*summary.nearest, *(span for sentence in summary.sentences for span in sentence.sources)]


def document_names(summary: Summary) -> list[str]:
    files = {span.document: PurePath(span.name).name for span in cited_spans(summary) if span.name}
    names, seen = [], Counter[str]()
    for index in range(len(summary.documents)):
        name = files.get(index, f"Source {index + 1}" if len(summary.documents) > 1 else "Source")
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def side_names(summary: Summary) -> list[str]:
    return [side.name if side.name in summary.details.side else PurePath(side.name).name for side in summary.sides]


def place(span: Span, names: list[str]) -> str:
    parts = names[span.document], span.page and f"page {span.page}", span.seconds is not None and clock(span.seconds)
    return ", ".join(part for part in parts if part)


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def passage(span: Span, summary: Summary) -> str:
    return " ".join(summary.documents[span.document][span.start : span.end].split())
