"""DOCX, as it reads with tracked changes accepted."""

from collections.abc import Iterator
from pathlib import Path

import docx
import regex
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn

from topicsum.common.text.blocks import Kind
from topicsum.common.text.headings import in_title_case
from topicsum.common.text.lists import ROMAN
from topicsum.reading.archive import Node, local_name, open_archive, parse_xml, without_entities
from topicsum.reading.document import Document
from topicsum.reading.flow import Flow
from topicsum.reading.inline import shifted

_UNREAD = ("del", "moveFrom", "Fallback", "pPr", "rt")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Word's Insert Symbol stores these as codes of the Symbol font.
_SYMBOLS = dict(zip(("2D", "44", "57", "61", "62", "6D", "A3", "B0", "B1", "B3", "B4"), "−ΔΩαβµ≤°±≥×", strict=True))
_HEIGHTS = {"superscript": 1, "sup": 1, "subscript": -1, "sub": -1}
_STYLE_KINDS = (
    (regex.compile(r"caption"), Kind.CAPTION),
    (regex.compile(r"toc .*|bibliography|table of figures"), Kind.FURNITURE),
    (regex.compile(r"(?:source )?code(?: ?block)?|html preformatted|macro(?: text)?"), Kind.CODE),
)
_HEADING_STYLE = regex.compile(r"title|heading (\d)")
_LIST_STYLE = regex.compile(r"list (?:bullet|number)(?: (\d))?")
_BODY_LEVEL = 9  # the outline level of text that is no heading
_LONGEST_HEADING = 150  # characters
_MOST_PARENTS = 10  # of a style
_MOST_COLUMNS = 63  # that Word allows

Properties = dict[str, str]


def read_docx(path: Path) -> Document:
    open_archive(path).close()
    word = docx.Document(str(path))
    related = {link.reltype: link.target_part for link in word.part.rels.values() if not link.is_external}
    numbering = related.get(RELATIONSHIP_TYPE.NUMBERING)
    reader = _Reader(Flow(path), word.styles.element, _Numbering(numbering and parse_xml(numbering.blob, path)))
    reader.read(without_entities(word.element, path))
    for kind in (RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES):
        for note in parse_xml(related[kind].blob, path) if kind in related else ():
            reader.flow.add(Kind.NOTE, reader.text_in(note))
    return reader.flow.build()


def _find(node: Node, *names: str) -> Iterator[Node]:
    """The nearest descendants with these names, through any wrapper such as a link, a field or an insertion."""
    for child in node:
        name = local_name(child)
        if name in names:
            yield child
        elif name not in _UNREAD:
            yield from _find(child, *names)


def _properties(node: Node, group: str) -> Properties:
    """Such as {"b": "1", "numId": "3"}. A paragraph's own mark has formatting too, which is not the paragraph's."""
    return {
        local_name(setting): setting.get(qn("w:val"), "1")
        for child in node.iterfind(f"{qn(f'w:{group}')}/*")
        for setting in (child if local_name(child) == "numPr" else [child])
    }


def _is_on(properties: Properties, *names: str) -> bool:
    return any(properties.get(name, "0") not in ("0", "false", "off") for name in names)


class _Numbering:
    """Works out the numbers that Word shows but does not store."""

    def __init__(self, root: Node | None) -> None:
        self._lists: dict[str, Node | None] = {}
        self._counts: dict[str, list[int]] = {}
        if root is not None:
            designs = {design.get(qn("w:abstractNumId")): design for design in root.iterfind(qn("w:abstractNum"))}
            for own in root.iterfind(qn("w:num")):
                self._lists[own.get(qn("w:numId"))] = designs.get(own.find(qn("w:abstractNumId")).get(qn("w:val")))

    def next_marker(self, list_id: str, level: int) -> str:
        """Empty for a bullet."""
        design = self._lists.get(list_id)
        levels = (
            []
            if design is None
            else [
                {local_name(setting): setting.get(qn("w:val"), "") for setting in own}
                for own in design.iterfind(qn("w:lvl"))
            ]
        )
        if level >= len(levels) or levels[level].get("numFmt") in ("bullet", "none"):
            return ""
        counts = self._counts.setdefault(list_id, [])
        is_new = len(counts) <= level
        counts[:] = [*counts, *(int(own.get("start", 1)) for own in levels[len(counts) :])][: level + 1]
        counts[level] += not is_new
        marker = levels[level].get("lvlText", "")
        for place, (count, own) in enumerate(zip(counts, levels, strict=False), 1):
            form = own.get("numFmt", "")
            shown = ROMAN[count] if "Roman" in form and count < len(ROMAN) else str(count)
            shown = chr(ord("a") + (count - 1) % 26) if "Letter" in form else shown
            marker = marker.replace(f"%{place}", shown.upper() if form.startswith("upper") else shown)
        return marker


class _Reader:
    def __init__(self, flow: Flow, styles: Node, numbering: _Numbering) -> None:
        self.flow = flow
        self._numbering = numbering
        self._styles = {style.get(qn("w:styleId")): style for style in styles.iterfind(qn("w:style"))}
        self._inherited: dict[str | None, Properties] = {}

    def read(self, parent: Node) -> None:
        for node in _find(parent, "p", "tbl"):
            if local_name(node) == "p":
                self._paragraph(node)
                for box in _find(node, "txbxContent"):
                    self.read(box)
            elif all(len(list(_find(row, "tc"))) < 2 for row in _find(node, "tr")):
                self.read(node)
            else:
                self._table(node)

    def text_in(self, node: Node) -> str:
        return " ".join(self._text(paragraph)[0] for paragraph in _find(node, "p"))

    def _style(self, style_id: str | None) -> Properties:
        if style_id not in self._inherited:
            found: Properties = {}
            style = self._styles.get(style_id)
            for _ in range(_MOST_PARENTS):
                if style is not None:
                    own = {local_name(setting): setting.get(qn("w:val"), "") for setting in style}
                    found = own | _properties(style, "pPr") | _properties(style, "rPr") | found
                    style = self._styles.get(own.get("basedOn", ""))
            self._inherited[style_id] = found
        return self._inherited[style_id]

    def _paragraph(self, paragraph: Node) -> None:
        text, is_bold = self._text(paragraph)
        if not text.strip():
            return
        own = _properties(paragraph, "pPr")
        settings = self._style(own.get("pStyle")) | own
        name = settings.get("name", "").lower()
        heading, listed = _HEADING_STYLE.fullmatch(name), _LIST_STYLE.fullmatch(name)
        rank = int(heading[1] or 0) if heading else int(settings.get("outlineLvl", _BODY_LEVEL)) + 1
        is_item, level = _is_on(settings, "numId"), min(_BODY_LEVEL, int(settings.get("ilvl", 0)))
        marker = self._numbering.next_marker(settings["numId"], level) if is_item else ""
        if kind := next((kind for pattern, kind in _STYLE_KINDS if pattern.fullmatch(name)), None):
            self.flow.add(kind, text)
        elif rank <= _BODY_LEVEL and not _is_clause(text):
            self.flow.add(Kind.HEADING, f"{marker} {text}", rank)
        elif is_item or listed:
            level = max(level, int(listed[1] or 1) - 1) if listed else level
            self.flow.add(Kind.ITEM, text, level, marker, is_bold=is_bold)
        else:
            self.flow.add(Kind.PARAGRAPH, text, is_bold=is_bold)

    def _text(self, paragraph: Node) -> tuple[str, bool]:
        """The text, and whether all of it is bold."""
        inherited = self._style(_properties(paragraph, "pPr").get("pStyle"))
        runs, is_bold = [], True
        for run in _find(paragraph, "r"):
            own = _properties(run, "rPr")
            settings = inherited | self._style(own.get("rStyle")) | own
            text = "".join(map(_characters, run))
            if text and not _is_on(settings, "strike", "dstrike", "vanish"):
                holder = run.getparent()  # in a formula, this says where the run stands
                if local_name(holder) == "den" and holder.find("{*}r") is run:
                    text = f"/{text}"
                runs.append((_HEIGHTS.get(settings.get("vertAlign") or local_name(holder), 0), text))
                is_bold &= _is_on(settings, "b") or text.isspace()
        return shifted(runs), is_bold

    def _table(self, table: Node) -> None:
        rows: list[list[str]] = []
        header_rows = 0
        for row in _find(table, "tr"):
            settings = _properties(row, "trPr")
            if "del" in settings:
                continue
            is_bold = not rows and all(self._text(paragraph)[1] for paragraph in _find(row, "p"))
            is_header = header_rows == len(rows) and (_is_on(settings, "tblHeader") or is_bold)
            cells = [""] * min(_MOST_COLUMNS, int(settings.get("gridBefore", 0)))
            for cell in _find(row, "tc"):
                own, text = _properties(cell, "tcPr"), self.text_in(cell)
                if own.get("vMerge", "restart") != "restart" and rows and len(cells) < len(rows[-1]):
                    text = rows[-1][len(cells)]
                cells += [text, *[text if is_header else ""] * (min(_MOST_COLUMNS, int(own.get("gridSpan", 1))) - 1)]
            rows.append(cells)
            header_rows += is_header
        self.flow.add_table(rows, header_rows)


def _is_clause(text: str) -> bool:
    """Contracts set whole clauses in a heading's style, to have them numbered."""
    return len(text) > _LONGEST_HEADING or (
        text.rstrip().endswith((".", ";", ":", " and", " or")) and not in_title_case(text)
    )


def _characters(node: Node) -> str:
    name = local_name(node)
    if name == "sym":
        return _SYMBOLS.get(node.get(qn("w:char"), "")[-2:].upper(), " ") if node.get(qn("w:font")) == "Symbol" else " "
    return node.text or "" if name == "t" else _CHARACTERS.get(name, "")
