"""OpenDocument text. Its tree has the shape of HTML's, so it is renamed and read as that."""

from pathlib import Path

from lxml import html

from topicsum.common.errors import InputError
from topicsum.reading.archive import Node, local_name, open_archive, parse_xml
from topicsum.reading.document import Document
from topicsum.reading.flow import Flow
from topicsum.reading.markup import Element, add_html, visible

_TAGS = {
    "p": "p",
    "list": "ul",
    "list-item": "li",
    "line-break": "br",
    "table": "table",
    "table-header-rows": "thead",
    "table-rows": "tbody",
    "table-row": "tr",
    "table-cell": "td",
}
_STYLE_TAGS = {"Title": "h1", "Preformatted_20_Text": "pre", "Caption": "figcaption"}
_UNREAD = (
    *("annotation", "tracked-changes", "table-of-content", "note-citation", "hidden-text", "hidden-paragraph"),
    *("desc", "title", "binary-data"),
)
_MOST_PARENTS = 10  # of a style


def read_odt(path: Path) -> Document:
    with open_archive(path) as archive:
        names = archive.namelist()
        if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise InputError(f"{path}: the file has a password; save a copy without one")
        content = parse_xml(archive.read("content.xml"), path)
        sheets = [parse_xml(archive.read("styles.xml"), path)] if "styles.xml" in names else []
    styles = {
        _attributes(style).get("name", ""): _attributes(style, *style.iterfind("{*}text-properties"))
        for root in (*sheets, content)
        for style in root.iterfind(".//{*}style")
    }
    page, notes = html.Element("body"), html.Element("div", {"class": "footnotes"})
    page.extend((_as_html(content.find("{*}body/{*}text"), styles, notes), notes))
    flow = Flow(path)
    add_html(flow, visible(page, path))
    return flow.build()


def _attributes(*nodes: Node) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for node in nodes for name, value in node.attrib.items()}


def _as_html(node: Node, styles: dict[str, dict[str, str]], notes: Element) -> Element:
    name, own = local_name(node), _attributes(node)
    style_name, style, tag = own.get("style-name"), dict(own), _TAGS.get(name, "span")
    for _ in range(_MOST_PARENTS):
        if style_name:
            tag = _STYLE_TAGS.get(style_name, tag)
            style = styles.get(style_name, {}) | style
            style_name = styles.get(style_name, {}).get("parent-style-name")
    if name in _UNREAD or style.get("display") == "none" or style.get("text-line-through-style", "none") != "none":
        return html.Element("del")
    if name == "h":
        tag = f"h{min(6, int(own.get('outline-level', 1)) + 1)}"
    elif name == "span" and not (position := style.get("text-position", "0")).startswith("0"):
        tag = "sub" if position.startswith(("sub", "-")) else "sup"
    element = html.Element(
        tag, colspan=own.get("number-columns-spanned", ""), rowspan=own.get("number-rows-spanned", "")
    )
    inner = element
    if name in ("p", "span") and style.get("font-weight") == "bold":
        element.append(inner := html.Element("b"))
    inner.text = " " if name in ("s", "tab") else node.text
    for child in node:
        inner.append(_as_html(child, styles, notes))
        inner[-1].tail = child.tail
    if name == "note":
        notes.append(element)
        return html.Element("span")
    return element
