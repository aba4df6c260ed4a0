"""Keeps a sentence's pronouns and linking words true when it is taken out of its place."""

from collections.abc import Sequence
from dataclasses import replace

from topicsum.common.text.cleaning import capitalized
from topicsum.common.text.english import LINK_OPENING, PERSON_OPENING, PRONOUN_OPENING
from topicsum.common.text.units import Unit
from topicsum.common.text.words import names_in
from topicsum.pipeline.context import leans_back, with_context
from topicsum.pipeline.records import Line

_REACH = 6  # units between a pronoun and its name


def with_antecedent(units: Sequence[Unit], line: Line, before: Line | None) -> list[Line]:
    """No summary opens with a pronoun, and "he" or "she" follows a line about that person, quoted if need be."""
    source = line.sources[0]
    if units[source].speaker or not (PERSON_OPENING if before else PRONOUN_OPENING).match(line.text):
        return [line]
    context = with_context(units, source, _REACH)
    if before and _shares_subject(units, before, context):
        return [line]
    if not leans_back(units[source]):  # The source has the name that the writer left out.
        return [line if before and PRONOUN_OPENING.match(before.text) else Line.quoting(units, source)]
    return [Line.quoting(units, context[0]), line]


def _shares_subject(units: Sequence[Unit], before: Line, context: Sequence[int]) -> bool:
    names = names_in(units[context[0]].text) & names_in(before.text)
    return bool(names or set(context) & set(before.sources))


def place_for(lines: Sequence[Line], index: int) -> int:
    """Where a unit goes: in source order, but not between a pronoun and its subject."""
    later = (place for place, line in enumerate(lines) if line.sources[0] > index)
    return next((place for place in later if not (place and PRONOUN_OPENING.match(lines[place].text))), len(lines))


def without_loose_link(units: Sequence[Unit], line: Line, before: Line | None) -> Line:
    """A copied "But" or "However" goes if the sentence that it answers is not the one before it."""
    source, link = line.sources[0], LINK_OPENING.match(line.text)
    if not link:
        return line
    is_loose = not before or (
        units[source].text.startswith(link[0]) and not {source - 1, source - 2} & {*before.sources}
    )
    return replace(line, text=capitalized(line.text[link.end() :])) if is_loose else line
