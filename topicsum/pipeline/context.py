"""Which units lean on the ones before them."""

from collections.abc import Sequence

from topicsum.common.text.blocks import Kind
from topicsum.common.text.english import NEEDS_CONTEXT, UNNAMED_SPEAKER
from topicsum.common.text.units import Unit


def leans_back(unit: Unit) -> bool:
    stands_alone = unit.kind is Kind.TURN or unit.lead_in.text or not unit.position
    return not stands_alone and bool(NEEDS_CONTEXT.match(unit.text) or UNNAMED_SPEAKER.search(unit.text))


def with_context(units: Sequence[Unit], index: int, reach: int = 2) -> list[int]:
    """A unit, after those that its opening pronoun leans on."""
    first = index
    while index - first < reach and leans_back(units[first]):
        first -= 1
    return list(range(first, index + 1))
