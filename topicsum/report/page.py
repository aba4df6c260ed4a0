"""Renders summaries as one self-contained page."""

import base64
import hashlib
import html
import io
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from PIL import Image

from topicsum.summary import Span, Summary

_HERE = Path(__file__).parent
_WHOLE = 30_000  # characters; of more, only the surroundings of the sources are shown
_AROUND = 500
_COLOURS = 6
_WORD_START = regex.compile(r"\s|\p{Han}|\p{Hiragana}|\p{Katakana}")


class Piece(NamedTuple):
    text: str
    sentences: list[int]  # that it is a source of
    skipped: int = 0  # characters left out here


def render_page(summaries: Sequence[Summary]) -> str:
    style, script = ((_HERE / name).read_text(encoding="utf-8") for name in ("page.css", "page.js"))
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    views = [_view(summary) for summary in summaries]
    return _template().render(views=views, style=style, script=script, script_hash=script_hash, colours=_COLOURS)


def embedded(page: str) -> str:
    """The page in a frame of its own, for a notebook or the server."""
    style = "width: 100%; height: 720px; border: 0"
    return f'<iframe title="Summary" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


@cache
def _template() -> Template:
    environment = Environment(loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"clock": _clock, "picture": _data_url, "place": _place}
    return environment.get_template("page.html")


def _view(summary: Summary) -> dict[str, Any]:
    cited: dict[int, list[tuple[Span, int]]] = defaultdict(list)
    for number, sentence in enumerate(summary.sentences):
        for span in sentence.sources:
            cited[span.document].append((span, number))
    whole = sum(map(len, summary.documents)) <= _WHOLE
    documents = [
        (cited[index][0][0].name if cited[index] else None, index + 1, _pieces(text, cited[index], whole))
        for index, text in enumerate(summary.documents)
        if cited[index] or whole
    ]
    return {"summary": summary, "documents": documents, "attention": _attention(summary)}


def _pieces(text: str, cited: list[tuple[Span, int]], whole: bool) -> list[Piece]:
    pieces = []
    for start, end in pairwise(sorted({0, len(text), *(edge for span, _ in cited for edge in (span.start, span.end))})):
        numbers = sorted({number for span, number in cited if span.start <= start < span.end})
        head, tail = start + _AROUND * (start > 0), end - _AROUND * (end < len(text))
        if numbers or whole or tail - head < _AROUND:
            pieces.append(Piece(text[start:end], numbers))
        else:
            pieces += [Piece(text[start:head], []), Piece("", [], tail - head), Piece(text[tail:end], [])]
    return pieces


def _attention(summary: Summary) -> list[tuple[str, list[float]]]:
    """Each word of the summary, with the most that any of its tokens attends to each topic."""
    words: list[tuple[str, list[float]]] = []
    if summary.details.attention and summary.topics:
        for piece, weights in summary.details.attention(summary.text):
            if words and not _WORD_START.match(piece):
                words[-1] = words[-1][0] + piece, list(map(max, words[-1][1], weights))
            else:
                words.append((piece, weights))
    return words


def _place(span: Span) -> str:
    name = span.name and Path(span.name).name
    parts = name, span.page and f"page {span.page}", span.seconds is not None and _clock(span.seconds)
    return ", ".join(part for part in parts if part)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def _data_url(pixels: np.ndarray) -> str:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
