"""Keeps a sentence's pronouns and linking words true when it is taken out of its place."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from topicsum.common.text.words import names_in
from topicsum.pipeline.ground import Line, quote, repeats
from topicsum.pipeline.length import Length
from topicsum.pipeline.material import Material
from topicsum.pipeline.window import leans_back, with_context

_REACH = 6  # sentences between a pronoun and its name
_PERSON = regex.compile(r"(?:(?:But|And) )?(?:he|she|his|her)\b", regex.IGNORECASE)
_PRONOUN = regex.compile(rf"{_PERSON.pattern}|(?:they|their|its?)\b", regex.IGNORECASE)
_LINK = regex.compile(
    r"(?:(?:But|And|Yet),? |(?:However|Indeed|Instead|Still|Meanwhile|Also|Moreover|Nevertheless|In fact), )(?=\w)"
)


def with_antecedents(material: Material, written: Sequence[Line], length: Length) -> list[Line]:
    """No summary opens with a pronoun, and "he" or "she" follows a line about that person, quoted if need be."""
    lines: list[Line] = []
    for line in written:
        source = line.sources[0]
        context = with_context(material, source, _REACH)[:-1]
        if not (_PERSON if lines else _PRONOUN).match(line.text) or length.sentences == 1:
            lines.append(line)
        elif not leans_back(material, source):  # The source has the name that the model left out.
            lines.append(line if lines else quote(material, source, line.topic))
        elif not context or (lines and _shares_subject(material, lines[-1], context)):
            lines.append(line)
        else:
            antecedent = quote(material, context[0], line.topic)
            texts = [earlier.text for earlier in lines]
            if length.has_room([*texts, antecedent.text], line.text) and not repeats(antecedent.text, texts):
                lines.append(antecedent)
            elif lines:
                continue
            lines.append(line)
    return lines


def _shares_subject(material: Material, before: Line, context: Sequence[int]) -> bool:
    names = names_in(material.sentences[context[0]].text) & names_in(before.text)
    return bool(names or set(context) & set(before.sources) or _PRONOUN.match(before.text))


def follows_on(lines: Sequence[Line], index: int) -> bool:
    """Whether a source sentence would be placed right after the one before it."""
    place = place_for(lines, index)
    return place > 0 and index - 1 in lines[place - 1].sources


def place_for(lines: Sequence[Line], index: int) -> int:
    """Where a source sentence goes: in source order, but not between a pronoun and its subject."""
    later = (place for place, line in enumerate(lines) if line.sources[0] > index)
    return next((place for place in later if not (place and _PRONOUN.match(lines[place].text))), len(lines))


def without_loose_links(material: Material, lines: Sequence[Line]) -> list[Line]:
    """A copied "But" or "However" goes if the sentence that it answers is not the one before it."""
    linked = []
    for place, line in enumerate(lines):
        source, link = line.sources[0], _LINK.match(line.text)
        is_copied = link and material.sentences[source].text.startswith(link[0])
        if link and (not place or (is_copied and not {source - 1, source - 2} & set(lines[place - 1].sources))):
            rest = line.text[link.end() :]
            line = replace(line, text=rest[0].upper() + rest[1:] if rest.split()[0].islower() else rest)
        linked.append(line)
    return linked
