"""Renders a summary as Markdown, with its sources as footnotes."""

import regex

from topicsum.report import labels
from topicsum.summary import Span, Summary

# What could start markup or an automatic link anywhere, and then what could at the start of a line.
_MARKUP = regex.compile(r"[\\`*_\[\]<>~|$#]|&(?=#?\w+;)|:(?=//)|(?<=\bwww)\.|^[-+=:]|(?<=^\d+)[.)]|[!^]$|^\(", regex.I)
_CONTROL = regex.compile(r"(?![\n\t])\p{Cc}")


def render_markdown(summary: Summary, note_prefix: str = "") -> str:
    """`note_prefix` keeps the footnotes of several summaries in one file apart."""
    notes: dict[Span, str] = {}

    def references(spans: list[Span]) -> str:
        return "".join(notes.setdefault(span, f"[^{note_prefix}{len(notes) + 1}]") for span in spans)

    paragraphs, rest = [[] if summary.sentences else [escaped(summary.text)]], summary.text
    for sentence in summary.sentences:
        between, found, after = rest.partition(sentence.text)
        if found:
            paragraphs += [[]] if "\n" in between else []
            rest = after
        verdict = None if sentence.replaced else labels.verdict(sentence, summary)
        ending = references(sentence.sources) + (f" **({escaped(verdict)})**" if verdict else "")
        if "\n" in sentence.text:
            paragraphs += [[_fenced(sentence.text)], [ending], []]
        else:
            paragraphs[-1].append(escaped(sentence.text) + ending)
    if summary.nearest:
        paragraphs.append([f"The closest passages:{references(summary.nearest)}"])
    if summary.details.is_whole:
        paragraphs.append([f"*{labels.WHOLE_TEXT}*"])

    names = labels.document_names(summary)
    footnotes = [
        f"{note}: {escaped(labels.place(span, names))}: “{escaped(labels.passage(span, summary))}”"
        for span, note in notes.items()
    ]
    blocks = [*_sides(summary), *(" ".join(paragraph) for paragraph in paragraphs), "\n".join(footnotes)]
    return "\n\n".join(block for block in blocks if block) + "\n"


def escaped(text: str) -> str:
    """One line that Markdown shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(_CONTROL.sub(" ", text).split()))


def _sides(summary: Summary) -> list[str]:
    return [
        f"**{escaped(name)}**" + (" (not used)" if summary.answered and not side.used else "")
        for side, name in zip(summary.sides, labels.side_names(summary), strict=True)
    ]


def _fenced(code: str) -> str:
    code = _CONTROL.sub("", code)
    fence = "`" * max([3, *(len(run) + 1 for run in regex.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"
