"""Markdown, by way of HTML."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import regex
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from topicsum.common.text.blocks import Kind
from topicsum.common.text.lists import AMOUNT, is_sign
from topicsum.reading.document import Document
from topicsum.reading.flow import Flow
from topicsum.reading.limits import MAX_DEPTH, read_decoded
from topicsum.reading.markup import add_html, parse_html

_FRONT_MATTER = regex.compile(r"\A---\n(?:[\w-]+:.*\n)(?:.*\n){0,100}?(?:---|\.\.\.)\n")
_TITLE = regex.compile(r"""(?m)^title: *["']?(\w.*?)["']?$""")
_LONGEST_ITEM_NUMBER = 3  # digits; a longer one is a year or an amount


def read_markdown(path: Path) -> Document:
    text, flow = read_decoded(path), Flow(path)
    if front_matter := _FRONT_MATTER.match(text):
        text = text[front_matter.end() :]
        if (title := _TITLE.search(front_matter[0])) and not text.lstrip().startswith("# "):
            flow.add(Kind.HEADING, title[1])
    add_markdown(flow, text)
    return flow.build()


def add_markdown(flow: Flow, text: str) -> None:
    # Line breaks are kept, since they part the turns of a transcript.
    parser = MarkdownIt("commonmark", {"breaks": True, "maxNesting": MAX_DEPTH + 1})
    parser.enable(["table", "strikethrough"]).use(footnote_plugin)
    notes: dict[str, object] = {}
    tokens = parser.parse(text, notes)
    _restore_signs(tokens)
    add_html(flow, parse_html(f"<body>{parser.renderer.render(tokens, parser.options, notes)}", flow.path))


def _restore_signs(tokens: Sequence[Token]) -> None:
    """Markdown takes "> 40 kg" for a quotation, "- 5 degrees" for a list, and the 3 of "2*3*4" for emphasis."""
    for place, token in enumerate(tokens):
        if not token.children:
            continue
        for before, child in pairwise(token.children):
            if child.type == "em_open" and child.markup == "*" and before.content[-1:].isdigit():
                for mark in token.children:
                    if mark.tag == "em":
                        mark.type, mark.tag, mark.content = "text", "", mark.markup
        opener, sign = tokens[max(0, place - 2)], ""
        if opener.type == "blockquote_open" and AMOUNT.match(token.content):
            sign = ">"
        elif opener.type == "list_item_open" and len(opener.info) > _LONGEST_ITEM_NUMBER:
            sign = opener.info + opener.markup
        elif opener.type == "list_item_open":
            is_alone = tokens[place - 3].nesting == 1 and tokens[place + 3].type == "bullet_list_close"
            sign = opener.markup if is_sign(opener.markup, token.content, not is_alone) else ""
        if sign:
            token.children.insert(0, Token("text", "", 0, content=f"{sign} "))
