"""Finds the tables of a plain text, and tells a header from a row of data."""

from collections.abc import Iterator, Sequence

import regex

from topicsum.common.text.blocks import Block, Kind
from topicsum.common.text.sentences import Offsets, are_adjacent

_LONGEST_COLUMN_NAME = 60  # characters

_PIPE = regex.compile(r"(?<!\\)\|")
_RULE = regex.compile(r"[|+ :]*+[-=]{2}[-=|+ :]*|\|[-|: ]*-[-|: ]*")
_FIGURE = regex.compile(r"\W{0,3}(?!(?:19|20)\d\d\b)\d.*")  # a year may name a column
# Tabs also follow a list's marker, a time, or a speaker's name.
_NOT_A_CELL = regex.compile(r"\W|\(?\w{1,4}[.)]|\d+(?:\.\d+)+\.|\d+:\d\d:\d\d|.*:")
_CLAUSE = regex.compile(r"\d+(?:\.\d+)+\t[^\t]*$")


def has_header(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row names the columns, in a table that does not say so."""
    names, body = rows[0], rows[1:]
    if not body or not all(names[1:]):
        return False
    if any(_FIGURE.fullmatch(name) or len(name) > _LONGEST_COLUMN_NAME or name.endswith(":") for name in names):
        return False
    # Two columns are as often fields and their values.
    return len(names) > 2 or all(_FIGURE.fullmatch(row[-1]) for row in body)


def table_blocks(text: str, lines: Sequence[Offsets]) -> Iterator[Block]:
    """Runs of lines with cells between pipes or tabs."""
    run: list[Offsets] = []
    for line in lines:
        own = text[slice(*line)]
        is_row = "|" in own or own.startswith("+-") or ("\t" in own and not _CLAUSE.match(own))
        if run and not (is_row and are_adjacent(text, run[-1], line)):
            yield from _table(text, run)
            run = []
        if is_row:
            run.append(line)
    yield from _table(text, run)


def _table(text: str, lines: Sequence[Offsets]) -> Iterator[Block]:
    rules = {line for line in lines if _RULE.fullmatch(text, *line)}
    rows = {line: _cells(text, *line) for line in lines if line not in rules}
    cells = list(rows.values())
    if len(rows) < 2 or len(cells[0]) < 2:
        return
    # Pipes also part the links of a menu.
    is_drawn = bool(rules) or text[lines[0][0]] == "|"
    fewest = 2 if "\t" in text[slice(*lines[0])] else 3
    if not is_drawn and sum(len(row) == len(cells[0]) for row in cells) < max(fewest, len(cells) / 2):
        return
    if not rules and all(_NOT_A_CELL.fullmatch(row[0]) and (len(row) < 3 or row[1].endswith(":")) for row in cells):
        return
    is_headed = lines[lines.index(next(iter(rows))) + 1] in rules or has_header(cells)
    yield from (Block(Kind.FURNITURE, *rule) for rule in rules)
    for number, (line, row) in enumerate(rows.items()):
        yield Block(Kind.COLUMNS if is_headed and not number else Kind.ROW, *line, cells=row)


def _cells(text: str, start: int, end: int) -> tuple[str, ...]:
    line = text[start:end]
    if "\t" in line and not line.startswith("|"):
        # A header over the rows' own names starts with an empty cell.
        return tuple(cell.strip() for cell in ("\t" * text.endswith("\t", 0, start) + line).split("\t"))
    return tuple(cell.strip() for cell in _PIPE.split(line.removeprefix("|").removesuffix("|")))
