"""What the form asks and is told, in the form's own words."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import regex
from pydantic import BaseModel, Field, ValidationError

from topicsum.common.errors import InputError
from topicsum.pipeline.length import MAX_WORDS
from topicsum.report.markdown import render_markdown
from topicsum.report.page import render_article, render_page
from topicsum.summarizer import Summarizer
from topicsum.summary import Summary

_SHOWN_WHOLE = 200_000  # characters; a browser is slow to lay out more
_ADDRESSES = regex.compile(r"\s*+(?:(?:https?://|www\.)\S++\s*+)+", regex.IGNORECASE)
# The library's messages speak to programmers and to the command line.
_REWORDINGS = (
    (r"^side: (.*) looks like a file name.*", r"The question \1 is only a file's name. Ask in words."),
    (r"^document(?: \d+)?: (.*) looks like a file name.*", r"\1 is only a file's name. Use Add files to read it."),
    (r"^document(?: \d+)?:", "The pasted text:"),
    (r"^side:", "The question:"),
    (r"is side information \(--media\)", 'belongs under "Steer by a picture or video"'),
    (r' \(--[a-z-]+\)|;[^;]*(?: --[a-z]|Path\(|\b[a-z_]+=")[^;]*', ""),
)


class Entries(BaseModel, extra="forbid"):
    text: str = ""
    question: str = ""
    documents: list[str] = []  # the ids of uploads
    media: list[str] = []
    words: int | None = Field(None, ge=1, le=MAX_WORDS)
    quote: bool = False


def answer(summarizer: Summarizer, posted: Any, uploads: Mapping[str, Path]) -> dict[str, Any]:
    entries = _checked(posted, uploads)
    text, question = ([own] if own.strip() else [] for own in (entries.text, entries.question))
    documents, media = ([uploads[key] for key in keys] for keys in (entries.documents, entries.media))
    try:
        summary = summarizer(
            [*text, *documents],
            [*question, *media],
            max_words=entries.words,
            wording="quote" if entries.quote else "write",
        )
    except InputError as error:
        raise InputError(_reworded(str(error), [*documents, *media])) from error
    summary = _attending_once(summary)
    return {
        "article": render_article(summary, whole_text=sum(map(len, summary.documents)) <= _SHOWN_WHOLE),
        "page": render_page([summary]),
        "markdown": render_markdown(summary),
        "text": summary.text,
        # Which upload each of the summary's documents and sides is, for playing a cited time.
        "documents": [None] * len(text) + [*entries.documents],
        "sides": [None] * (len(summary.sides) - len(media)) + [*entries.media],
    }


def _checked(posted: Any, uploads: Mapping[str, Path]) -> Entries:
    try:
        entries = Entries.model_validate(posted)
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("words",):
            raise InputError(f"Most words must be a whole number from 1 to {MAX_WORDS:,}, or left empty.") from error
        raise InputError("The request is not one that this form makes. Reload the page.") from error
    if any(key not in uploads for key in (*entries.documents, *entries.media)):
        raise InputError("topicsum was restarted, and no longer has your files. Remove them and add them again.")
    if not entries.text.strip() and not entries.documents:
        raise InputError("Paste some text or add a file.")
    if _ADDRESSES.fullmatch(entries.text):
        raise InputError(
            "That is a web address, and topicsum fetches nothing. Paste the page's text, or add it as a file."
        )
    return entries


def _reworded(message: str, files: list[Path]) -> str:
    for pattern, replacement in _REWORDINGS:
        message = regex.sub(pattern, replacement, message)
    for path in files:
        message = message.replace(str(path), path.name)
    return message


def _attending_once(summary: Summary) -> Summary:
    """The summary is rendered twice, and attention costs a pass of the model."""
    attention = summary.details.attention
    return replace(summary, details=replace(summary.details, attention=cache(attention))) if attention else summary
