"""The writer that only quotes."""

from collections.abc import Sequence

from topicsum.common.search import Decoding
from topicsum.pipeline.records import Draft, Selection, Written


def quote_all(selections: Sequence[Selection], decoding: Decoding) -> list[Draft]:
    return [quoted(selection) for selection in selections]


def quoted(selection: Selection) -> Draft:
    return Draft([Written.quoting(selection.material.units, index) for index in selection.chosen])
