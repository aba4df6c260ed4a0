"""Reads articles with sections: data set rows, WikiCatSum's TitleText files, or a Wikipedia XML dump."""

import bz2
import gzip
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import regex

from topicsum.common.data.rows import open_text, read_rows
from topicsum.common.errors import InputError, blame, import_extra
from topicsum.common.files import require_file
from topicsum.common.text.words import one_line
from topicsum.twag.scheme import plain_heading

_LINK = regex.compile(r"\[\[(?:[^\[\]|]*\|)*([^\[\]|]*)\]\]")
_EMBEDDED = regex.compile(r"\s*:?(?:File|Image|Category):", regex.IGNORECASE)


class Section(NamedTuple):
    heading: str
    paragraphs: list[str]


def read_articles(path: Path) -> Iterator[list[Section]]:
    require_file(path)
    if ".xml" in path.name.lower():
        return _from_dump(path)
    return _from_title_text(path) if path.suffix.lower() == ".txt" else _from_rows(path)


def count_headings(articles: Iterable[list[Section]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for sections in articles:
        counts.update(sorted({plain_heading(section.heading) for section in sections} - {""}))
    return counts


def _section(heading: str, paragraphs: Iterable[str]) -> Section:
    return Section(heading.strip(), [text for paragraph in paragraphs if (text := one_line(paragraph))])


def _from_rows(path: Path) -> Iterator[list[Section]]:
    for row in read_rows(path, ("sections",)):
        problem = "expected `sections`, each with a `heading` and `paragraphs`"
        with blame(f"{path}, {row.place}", problem, KeyError, TypeError, AttributeError):
            sections = [_section(part["heading"], part["paragraphs"]) for part in row.values["sections"]]
        yield sections


def _from_title_text(path: Path) -> Iterator[list[Section]]:
    """The format does not mark where an article ends, so each section counts as one."""
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            heading, tabs, text = line.partition("\t\t")
            if tabs:
                yield [_section(heading, _LINK.sub(r"\1", text).split("::;"))]
            elif line.strip():
                raise InputError(f"{path}, line {number}: expected a heading, two tabs and its paragraphs")


def _from_dump(path: Path) -> Iterator[list[Section]]:
    openers: dict[str, Callable[..., Any]] = {".bz2": bz2.open, ".gz": gzip.open}
    opener = openers.get(path.suffix.lower(), open)
    with blame(path, "not a readable XML dump", ElementTree.ParseError, OSError, EOFError), opener(path, "rb") as file:
        events = ElementTree.iterparse(file, ("start", "end"))
        _, root = next(events)
        for event, element in events:
            if event == "end" and element.tag.rpartition("}")[2] == "page":
                if element.findtext("{*}ns", "0") == "0" and element.find("{*}redirect") is None:
                    yield _from_wikitext(element.findtext("{*}revision/{*}text", ""))
                root.clear()


def _from_wikitext(markup: str) -> list[Section]:
    parser = import_extra("mwparserfromhell", "wikipedia")
    sections = []
    for part in parser.parse(markup).get_sections(flat=True, include_lead=False):
        heading, *body = part.nodes
        prose = [
            node
            for node in body
            if str(getattr(node, "tag", "")) not in ("ref", "table", "gallery")
            and not _EMBEDDED.match(str(getattr(node, "title", "") or ""))
        ]
        sections.append(_section(heading.title.strip_code(), parser.parse(prose).strip_code().splitlines()))
    return sections
