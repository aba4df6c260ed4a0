"""PPTX: each slide is a page, with its title, text, tables, charts' figures and speaker's notes."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pptx
from pptx.shapes.group import GroupShape

from topicsum.common.errors import InputError
from topicsum.common.text.blocks import Kind
from topicsum.common.text.headings import is_statement
from topicsum.reading.archive import Node, local_name, open_archive, without_entities
from topicsum.reading.document import Document
from topicsum.reading.flow import Flow
from topicsum.reading.inline import shifted
from topicsum.reading.limits import MAX_PAGES

_TITLES = ("title", "ctrTitle")
_MARGINS = ("dt", "ftr", "hdr", "sldNum")
_BULLETED = ("body", "obj")


def read_pptx(path: Path) -> Document:
    open_archive(path).close()
    slides = pptx.Presentation(str(path)).slides
    if len(slides) > MAX_PAGES:
        raise InputError(f"{path}: {len(slides):,} slides is over the limit of {MAX_PAGES:,}")
    flow = Flow(path)
    for slide in slides:
        flow.page += 1
        if without_entities(slide.element, path).get("show") in ("0", "false"):
            continue
        _add_shapes(flow, slide.shapes)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder) is not None:
            for paragraph in notes.element.iterfind(".//{*}p"):
                flow.add(Kind.PARAGRAPH, _text(paragraph))
    return flow.build()


def _role(shape: Any) -> str:
    placeholder = shape.element.find("*/{*}nvPr/{*}ph")
    return "" if placeholder is None else placeholder.get("type", "obj")


def _add_shapes(flow: Flow, shapes: Iterable[Any]) -> None:
    for shape in sorted(shapes, key=lambda shape: (_role(shape) not in _TITLES, shape.top or 0, shape.left or 0)):
        role, paragraphs = _role(shape), shape.element.findall("{*}txBody/{*}p")
        if role in _MARGINS or shape.element.find("*/{*}cNvPr[@hidden='1']") is not None:
            continue
        if isinstance(shape, GroupShape):
            _add_shapes(flow, shape.shapes)
        elif getattr(shape, "has_table", False):
            flow.add_table(_rows(shape.element), int(shape.table.first_row))
        elif getattr(shape, "has_chart", False):
            _add_chart(flow, shape.chart)
        elif role in _TITLES:
            title = " ".join(" ".join(map(_text, paragraphs)).split())
            flow.add(Kind.HEADING, title, int(role != "ctrTitle" or flow.page > 1))
            if is_statement(title):  # a slide's title is often its finding, and a heading is never quoted
                flow.add(Kind.PARAGRAPH, title)
        else:
            for paragraph in paragraphs:
                _add_paragraph(flow, paragraph, role in _BULLETED)


def _add_paragraph(flow: Flow, paragraph: Node, is_bulleted: bool) -> None:
    settings = paragraph.find("{*}pPr")
    names = set() if settings is None else set(map(local_name, settings))
    if names & {"buChar", "buAutoNum"} or (is_bulleted and "buNone" not in names):
        flow.add(Kind.ITEM, _text(paragraph), 0 if settings is None else min(8, int(settings.get("lvl", 0))))
    else:
        flow.add(Kind.PARAGRAPH, _text(paragraph))


def _rows(table: Node) -> list[list[str]]:
    rows: list[list[str]] = []
    for row in table.iterfind(".//{*}tr"):
        rows.append(
            [
                rows[-1][column] if cell.get("vMerge") and rows else " ".join(map(_text, cell.iterfind(".//{*}p")))
                for column, cell in enumerate(row.iterfind("{*}tc"))
            ]
        )
    return rows


def _add_chart(flow: Flow, chart: Any) -> None:
    flow.add(Kind.CAPTION, chart.chart_title.text_frame.text if chart.has_title else "")
    for series in chart.element.iterfind(".//{*}ser"):
        names, values = (
            {point.get("idx"): point.findtext("{*}v", "") for point in series.iterfind(f"{{*}}{axis}//{{*}}pt")}
            for axis in ("cat", "val")
        )
        rows = [[names[place], value] for place, value in values.items() if place in names]
        flow.add_table([["", series.findtext("{*}tx//{*}v", "")], *rows], 1)


def _text(paragraph: Node) -> str:
    runs = []
    for run in paragraph:
        settings = run.find("{*}rPr")
        own = {} if settings is None else settings.attrib
        if own.get("strike", "noStrike") == "noStrike":
            height = float(own.get("baseline", "0").rstrip("%"))
            runs.append(((height > 0) - (height < 0), "\n" if local_name(run) == "br" else run.findtext("{*}t", "")))
    return shifted(runs)
