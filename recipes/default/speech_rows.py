"""Rows that teach the writer reported speech: a few things that were said, and one sentence that they entail."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import regex

from recipes.default.corpus import Corpus
from recipes.default.sides import Row
from topicsum.common.text.english import REPORTING_VERBS
from topicsum.common.text.sentences import close_sentence, split_sentences
from topicsum.common.text.units import Unit, read_units
from topicsum.common.text.words import count_words, one_line, stems
from topicsum.pipeline.verify.entailment import entailment
from topicsum.pipeline.write.passages import speech_prompt

_LEAST_COVERED = 0.62  # of a target's words; less is rarely entailed, and checking it takes time
_LEAST_ENTAILED = 0.6
_MOST_EVIDENCE, _TARGET_WORDS = 100, range(6, 36)
_CLINIC_ROWS = 250
_LINK = regex.compile(
    r"(?:(?:Then|Next|Also|However|Besides|Moreover|Furthermore|Additionally|In addition|Therefore|Thus|Finally|Lastly"
    r"|First(?:ly)?|Second(?:ly)?|Meanwhile|After that|But|And|So|Because|Hence),? )+"
)
_GROUP = regex.compile(r"(?:The (?:team|group|participants)|They)\b")


def speech_rows(corpus: Corpus, entailment_model: str) -> Iterator[Row]:
    for side, sentence, evidence in (*_from_meetings(corpus), *_from_clinics(corpus)):
        target, said = _attributed(one_line(sentence), evidence), " ".join(unit.quotation for unit in evidence)
        own = set(stems(target)) - set(stems(" ".join([*REPORTING_VERBS, "team group"])))
        is_fit = count_words(target) in _TARGET_WORDS and count_words(said) <= _MOST_EVIDENCE
        if not is_fit or len(own & set(stems(said))) < _LEAST_COVERED * len(own):
            continue
        if entailment(entailment_model, [(evidence, target)])[0] >= _LEAST_ENTAILED:
            yield {"document": " ".join(speech_prompt(side, evidence)), "summary": close_sentence(target)}


def _from_meetings(corpus: Corpus) -> Iterator[tuple[str, str, list[Unit]]]:
    by_file = defaultdict(list)
    for row in (*corpus.train("meetings"), *corpus.minutes):
        by_file[row["file"]].append(row)
    for name, rows in by_file.items():
        text = corpus.text_of("meetings", name)
        units = read_units([text])
        for row in rows:
            for support in row.get("support") or ():
                if evidence := corpus.evidence_units(text, units, support["evidence"]):
                    yield row.get("side") or "", support["sentence"], [units[index] for index in evidence]


def _from_clinics(corpus: Corpus) -> Iterator[tuple[str, str, list[Unit]]]:
    """A note's sentence draws on the patient's likeliest words, and on what was asked before them."""
    for row in corpus.train("mts-dialog")[:_CLINIC_ROWS]:
        units = read_units([row["document"]])
        answers = [index for index, unit in enumerate(units) if unit.speaker == "Patient" and index]
        for sentence in split_sentences(row["summary"]) if answers else ():
            wanted = set(stems(sentence))
            best = max(answers, key=lambda index: len(wanted & set(stems(units[index].text))))
            yield "", sentence.replace("The patient", "Patient"), units[best - 1 : best + 1]


def _attributed(sentence: str, evidence: Sequence[Unit]) -> str:
    """The sentence with its speaker as its subject, or "" if that cannot be told."""
    sentence = sentence[link.end() :] if (link := _LINK.match(sentence)) else sentence
    speakers = list(dict.fromkeys(unit.speaker for unit in evidence))
    for speaker in speakers:
        if named := regex.match(rf"(?:the )?{regex.escape(speaker)}\b", sentence, regex.IGNORECASE):
            return speaker + sentence[named.end() :]
    if len(speakers) > 1:
        return sentence if _GROUP.match(sentence) and not sentence.startswith("They") else ""
    if pronoun := regex.match(r"(?:s?he|the \w+ (?:expert|specialist|designer))\b", sentence, regex.IGNORECASE):
        return speakers[0] + sentence[pronoun.end() :]
    if REPORTING_VERBS & set(sentence.split()[:6]) or not regex.match(r"(?i:the|an?|there|it|they)\b", sentence):
        return ""
    return f"{speakers[0]} said that {sentence[0].lower()}{sentence[1:]}"
