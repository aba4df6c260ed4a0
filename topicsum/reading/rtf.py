"""RTF. striprtf gives the characters but ignores formatting, so what matters of that is first written as text."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import regex
from striprtf.striprtf import remove_pict_groups, rtf_to_text

from topicsum.common.errors import InputError
from topicsum.common.text.blocks import Kind
from topicsum.reading.document import Document
from topicsum.reading.flow import Flow
from topicsum.reading.inline import shifted
from topicsum.reading.limits import MAX_DEPTH, read_bytes

# Unicode keeps these code points for a program's own use.
_FORMAT, _CELL, _ROW, _LINE = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3"
_TOKEN = regex.compile(r"(?:\\\*(?=\\footnote))?\\([a-z]+)(-?\d+)? ?|\\.|[{}\x80-\xff]", regex.DOTALL)
_BREAKS = {"cell": _CELL, "nestcell": " ", "row": _ROW, "line": _LINE, "listtext": "", "pntext": "", "footnote": ""}
_SWITCHES = {"v": "hidden", "strike": "struck", "striked": "struck", "deleted": "deleted", "b": "bold"}
_HEIGHTS = {"super": 1, "sub": -1, "nosupersub": 0}


class _Format(NamedTuple):
    hidden: bool = False
    struck: bool = False
    deleted: bool = False
    bold: bool = False
    height: int = 0
    in_note: bool = False
    in_table: bool = False
    heading: int = 0


def read_rtf(path: Path) -> Document:
    source = read_bytes(path).decode("latin-1").lstrip("\xef\xbb\xbf \r\n")
    if not source.startswith("{\\rtf"):
        raise InputError(f"{path}: not an RTF file")
    formats = {_Format(): 0}
    text = rtf_to_text(_marked(remove_pict_groups(source), formats, path), errors="replace")
    # RTF writes a character past U+FFFF as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    flow, notes = Flow(path), Flow(path)
    rows: list[list[str]] = []
    for runs in _paragraphs(text, list(formats), notes):
        own = shifted((style.height, piece) for style, piece in runs).replace(_LINE, "\n").replace("\uf0b7", "•")
        styles = [style for style, piece in runs if piece.strip()]
        if _CELL in own:
            rows.append(own.split(_CELL)[:-1])
        elif styles:
            flow.add_table(rows)
            rows = []
            kind = Kind.HEADING if styles[-1].heading else Kind.PARAGRAPH
            flow.add(kind, own, styles[-1].heading, is_bold=all(style.bold for style in styles))
    flow.add_table(rows)
    flow.parts += notes.parts
    return flow.build()


def _marked(source: str, formats: dict[_Format, int], path: Path) -> str:
    """The RTF with a format's number, between two marks, wherever the format changes."""
    stack = [_Format()]

    def mark(token: regex.Match[str]) -> str:
        before, own, word, number = stack[-1], token[0], token[1], token[2]
        if own == "{":
            stack.append(before)
            if len(stack) > MAX_DEPTH:
                raise InputError(f"{path}: nested past the limit of {MAX_DEPTH} levels")
        elif own == "}":
            del stack[max(1, len(stack) - 1) :]
        elif word:
            stack[-1] = _after(before, word, number)
            # With its space, a field's instruction is not taken for a link whose address is to be printed.
            own = " " if word == "par" and before.in_table else _BREAKS.get(word, f"\\{word}{number or ''} ")
        elif len(own) == 1:
            own = f"\\'{ord(own):02x}"
        return own if stack[-1] == before else f"{own}{_FORMAT}{formats.setdefault(stack[-1], len(formats))}{_FORMAT}"

    marked = _TOKEN.sub(mark, source)
    if len(stack) > 1:
        raise InputError(f"{path}: the RTF file is cut off")
    return marked


def _after(style: _Format, word: str, number: str | None) -> _Format:
    if word in _SWITCHES:
        return _Format(**style._asdict() | {_SWITCHES[word]: number != "0"})
    if word in _HEIGHTS:
        return style._replace(height=_HEIGHTS[word])
    match word:
        case "plain":
            return _Format(in_note=style.in_note, in_table=style.in_table, heading=style.heading)
        case "pard":
            return style._replace(in_table=False, heading=0)
        case "intbl":
            return style._replace(in_table=True)
        case "footnote":
            return style._replace(in_note=True, height=0)
        case "outlinelevel" if number and 0 <= int(number) < 9:
            return style._replace(heading=int(number) + 1)
    return style


def _paragraphs(text: str, formats: list[_Format], notes: Flow) -> Iterator[list[tuple[_Format, str]]]:
    """The runs of each paragraph or row. Footnotes go to `notes`."""
    runs: list[tuple[_Format, str]] = []
    note = ""
    pieces = f"0{_FORMAT}{text}{_FORMAT}0{_FORMAT}\n".split(_FORMAT)
    for number, piece in zip(pieces[::2], pieces[1::2], strict=True):
        style = formats[int(number)]
        if style.hidden or style.struck or style.deleted:
            piece = regex.sub(f"[^\n{_CELL}{_ROW}]", "", piece)
        if style.in_note:
            note += piece
            continue
        notes.add(Kind.NOTE, note.replace(_LINE, " "))
        note = ""
        *ended, rest = piece.replace(_ROW, "\n").split("\n")
        for end in ended:
            yield [*runs, (style, end)]
            runs = []
        runs.append((style, rest))
