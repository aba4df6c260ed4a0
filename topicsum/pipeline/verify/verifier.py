"""Decides whether its sources support a sentence: by alignment, then by their words, then by entailment."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import regex

from topicsum.common.text.cleaning import capitalized
from topicsum.common.text.facts import Facts
from topicsum.common.text.sentences import close_sentence
from topicsum.common.text.units import Unit
from topicsum.common.text.words import names_in, stems, terms
from topicsum.pipeline.context import with_context
from topicsum.pipeline.records import Draft, Line, Selection, Written
from topicsum.pipeline.settings import PipelineSettings, VerificationSettings
from topicsum.pipeline.verify.alignment import find_sources
from topicsum.pipeline.verify.entailment import entailment
from topicsum.pipeline.verify.words import Claim, word_fault

_IMMATERIAL = regex.compile(r"[\s\"'“”‘’]|[.。]$")


class Verdict(NamedTuple):
    sources: list[int]  # best first
    support: float
    fault: str | None = None
    is_quotation: bool = False


def verify(draft: Draft, selection: Selection, settings: PipelineSettings) -> list[Line]:
    """A sentence that fails is replaced by the unit that it draws on most, and one with no source is dropped."""
    units = selection.material.units
    if not settings.ground:
        return [_unverified(written, units, settings.verification) for written in draft.sentences]
    verdicts = iter(
        judge_sentences([own for own in draft.sentences if not own.is_quotation], units, settings.verification)
    )
    lines = []
    for written in draft.sentences:
        if written.is_quotation:
            lines.append(Line(written.text, written.read, is_quotation=True))
        elif not (verdict := next(verdicts)).sources:
            continue
        elif verdict.fault or verdict.is_quotation:
            lines.append(Line.quoting(units, verdict.sources[0], verdict.fault))
        else:
            lines.append(Line(close_sentence(capitalized(written.text)), verdict.sources, verdict.support))
    return lines


def judge_sentences(
    sentences: Sequence[Written], units: Sequence[Unit], settings: VerificationSettings, is_english: bool = True
) -> list[Verdict]:
    @cache
    def known(window: tuple[int, ...]) -> tuple[Facts, set[str]]:
        read = [*(units[index].quotation for index in window), *{units[index].heading for index in window}]
        return Facts(read), set(stems(" ".join(read)))

    verdicts, doubtful = [], dict[int, tuple[list[Unit], str]]()
    for number, (text, window, _) in enumerate(sentences):
        facts, vocabulary = known(tuple(window))
        own, sources = set(stems(text)), find_sources(text, units, window, settings.sources)
        if whole := [index for index in window if _is_same(text, units[index])]:
            verdicts.append(Verdict(whole[:1], 1, is_quotation=True))
        elif not (sources and own) or len(own & vocabulary) < settings.related_above * len(own):
            verdicts.append(Verdict([], 0, "nothing in the sources is like it"))
        elif not is_english:
            verdicts.append(Verdict(sources, 0, "only an exact quotation can be checked in this language"))
        else:
            verdicts.append(Verdict(sources, 0, word_fault(Claim(text, [units[i] for i in sources], facts))))
            doubtful |= {} if verdicts[-1].fault else {number: (_premise(text, units, sources, window), text)}
    for number, support in zip(doubtful, entailment(settings.entailment_model, list(doubtful.values())), strict=True):
        fault = None if support >= settings.entailed_above else "it does not follow from its source"
        verdicts[number] = verdicts[number]._replace(support=support, fault=fault)
    return verdicts


def _premise(text: str, units: Sequence[Unit], sources: Sequence[int], window: Sequence[int]) -> list[Unit]:
    """The sources, what they lean on, and where a name that they lack comes from."""
    needed = {other for index in sources for other in with_context(units, index)}
    for name in sorted(names_in(text)):
        if not any(name.lower() in terms(units[index].quotation) for index in needed):
            naming = [index for index in window if name.lower() in terms(units[index].quotation)]
            needed.update(sorted(naming, key=lambda index: (index > sources[0], abs(index - sources[0])))[:1])
    return [units[index] for index in sorted(needed)]


def _is_same(text: str, unit: Unit) -> bool:
    return abs(len(text) - len(unit.quotation)) < 20 and _bare(text) == _bare(unit.quotation)


def _bare(text: str) -> str:
    return _IMMATERIAL.sub("", _IMMATERIAL.sub("", text)).casefold()


def _unverified(written: Written, units: Sequence[Unit], settings: VerificationSettings) -> Line:
    if written.is_quotation:
        return Line(written.text, written.read, is_quotation=True)
    return Line(
        written.text, find_sources(written.text, units, written.read, settings.sources) or written.read[:1], None
    )
