"""Tables that read as well in a terminal as in Markdown."""

from collections.abc import Sequence

import regex

_MARKUP = regex.compile(r"[\\|`*<>\[\]]")


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [[_MARKUP.sub(r"\\\g<0>", " ".join(str(cell).split())) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |" for row in cells
    )
