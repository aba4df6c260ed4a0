"""Finds who says what, and when, in a transcript or a chat as programs export them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import regex

from topicsum.common.text.blocks import Block, Kind
from topicsum.common.text.sentences import Offsets, ends_sentence, unwrap

_FEWEST_REPEATS = 3  # of one line in a row, before it is a recognizer's loop
_LONGEST_LABEL = 120  # characters
_MOST_PARAGRAPHS_PER_TURN = 6  # on average, where no times show that the text is a transcript

_CLOCK = r"(?:\d\d?:\d\d?:\d\d?|\d{1,3}:\d\d)(?:[.,]\d{1,3})?"
_DATE = r"(?:\d{1,4}[./-]\d\d?[./-]\d{1,4}|Today|Yesterday)(?:,? at |,? |T)"
_TIME = rf"(?P<date>{_DATE})?(?P<clock>{_CLOCK})(?:\s?(?P<half>[AaPp])\.?[Mm]\b\.?)?(?: ?(?:-->|[-–]) ?{_CLOCK})?"
_STAMP = rf"\**[\[(]?{_TIME}[\])]?\**"
_WORD = r"[\p{L}\p{N}#@][\w.'’#-]*+"
_NAME = (
    rf"[*_\[]{{0,2}}(?P<name>(?=[\p{{L}}#@]){_WORD}(?:,? {_WORD}){{0,4}}?(?: \([\p{{L}} ,./&-]{{1,40}}\))?"
    r"|\+\d[\d ()-]{6,18}\d)[*_\]]{0,2}"
)
_GAP = r"(?:\s*[-–—|,]\s+|\s+)"
_COLON = r" ?(?::(?:\*\*|__)?(?:\s+|$)|：\s*)"
# Labels that speech may follow on the same line.
_LABEL = regex.compile(
    rf"\u200e?(?:>> ?|- (?=[\[*]))?(?:{_STAMP}:?{_GAP}(?:From\s+{_NAME}\s+[Tt]o\s[^:]{{1,40}}{_COLON}"
    rf"|(?:From\s+)?{_NAME}{_COLON}|<{_NAME}>\s+)"
    rf"|{_NAME}(?:{_GAP}{_STAMP}{_COLON}|\s*(?=[\[(]){_STAMP}\s+|{_COLON}(?:(?=[\[(]){_STAMP}\s*)?))"
)
# Labels that fill a line.
_NAME_AND_TIME = regex.compile(rf"{_NAME}{_GAP}{_STAMP}|{_STAMP}{_GAP}{_NAME}")
_NAME_ALONE = regex.compile(_NAME)
_TIME_ALONE = regex.compile(rf"{_STAMP}:?(?:$|(?<=\])\s+|(?<=\d[./-]\d+,? .{{4,11}}) - (?P<notice>))")
_PROPER_NAME = regex.compile(r"[\p{Lu}\p{Lo}#+]\S*(?: (?:[\p{Lu}\p{Lo}\d]\S*|\(.*\)|v[ao]n|de[rl]?|d[aiu]|la|bin|al))*")
_ROLE = regex.compile(
    r"(?i)(?:speaker|#?person)[ _]?\w{1,2}#?|doctor|patient|interviewe[re]|agent|customer|host|guest.*"
)
_NOT_A_SPEAKER = regex.compile(
    r"""(?ix)(?:notes?|nb|ps|date|time|subject|re|from|to|cc|bcc|sent|title|name|author|source|location|place|venue
    |address|phone|tel|fax|e-?mail|url|status|type|price|cost|total|amount|owner|due|deadline|priority|version|id
    |warning|caution|important|tip|hint|example|step|figure|fig\.|table|section|chapter|part|item|option|day|week|phase
    |summary|description|agenda|attendees|participants|present|apologies|duration|topic|action|decision|update|edit
    |pros?|cons?|input|output|results?|problem|solution|cause|risk|impact|reason|usage|default|returns|error|info|debug
    |myth|fact|before|after|read|see|watch|related|photo|image|credit|tags|ingredients|method|directions
    )(?:\ [\d.]+|\ \w)?|.*\b(?:said|says|wrote|asked|added|follows|following|includes?|is|are|was|were|at|the)\b.*"""
)
_SOUNDS = (
    r"music|applause|applau\w+|laugh\w*|chuckl\w+|cheer\w*|silence|noise|inaudible|unintelligible|indistinct|crosstalk"
    r"|cough\w*|sighs?|pause|blank_audio|no audio|static|beep\w*|clears throat|foreign|musique|musik|música|aplausos"
)
SOUND_CUE = regex.compile(
    rf"(?i)[\[(*] ?(?:\p{{L}}+ ){{0,2}}(?:{_SOUNDS})(?: \p{{L}}+){{0,2}} ?[\])*]"
    r"|[♪♫]+|<(?:media omitted|attached: [^>]+)>"
)
# What recognizers learned from the ends of subtitled videos, and write where nobody speaks.
_SAID_IN_SILENCE = regex.compile(r"(?i)(?:thank(?:s| you)(?: \w+ \w+)?|you|bye|please subscribe.*|subtitles by .*)\W*")
_EXPORT_NOTICE = regex.compile(
    r".{1,80} (?:(?:started|stopped) transcription|(?:joined|left) the meeting)|.*-Meeting (?:Recording|Transcript)"
    rf"|(?:\d+[hms] ?){{1,3}}|(?:\w+ \d\d?,|\d\d? \w+) \d{{4}}, {_CLOCK} ?(?:[AaPp][Mm])?|WEBVTT"
)


class _Label(NamedTuple):
    speaker: str | None  # None for a time alone
    seconds: float | None
    end: int  # where the speech starts


def transcript_blocks(text: str, lines: Sequence[Offsets]) -> list[Block]:
    """Blocks for the lines from the first turn on, and for the exporter's notices. Empty if this is no transcript."""
    labels = _labels(text, lines)
    if not _is_transcript(text, lines, labels):
        return []
    first = min(labels)
    blocks = [Block(Kind.FURNITURE, *lines[number]) for number in range(first) if _is_notice(text, lines, number)]
    paragraph_starts = {start for start, _ in unwrap(text, lines)}
    said: list[Block] = []
    speaker: str | None = ""
    seconds = None
    for number, (start, end) in enumerate(lines[first:], first):
        if label := labels.get(number):
            speaker = (speaker or "") if label.speaker is None else label.speaker
            seconds = seconds if label.seconds is None else label.seconds
        elif not text[lines[number - 1][1] : start].isspace():  # a heading or a table has ended the turn
            speaker = seconds = None
        if label.end == end if label else _is_notice(text, lines, number):
            blocks.append(Block(Kind.FURNITURE, start, end))
        elif not label and start not in paragraph_starts and said and said[-1].end == lines[number - 1][1]:
            said[-1] = replace(said[-1], end=end)
        else:
            kind = Kind.PARAGRAPH if speaker is None else Kind.TURN
            said.append(Block(kind, label.end if label else start, end, speaker=speaker or "", seconds=seconds))
    noise = set(noise_in([(block.speaker, text[block.start : block.end]) for block in said]))
    blocks += [replace(block, kind=Kind.FURNITURE) if number in noise else block for number, block in enumerate(said)]
    return sorted(blocks, key=lambda block: block.start)


def noise_in(lines: Sequence[tuple[str, str]]) -> Iterator[int]:
    """Of lines with their speakers, the places of those that nobody said: sound cues, and a recognizer's loops."""
    place = 0
    for (_, line), run in groupby(lines):
        count = sum(1 for _ in run)
        if line[:1] in "[(*♪♫<" and not SOUND_CUE.sub("", line).strip(" ."):
            yield from range(place, place + count)
        elif count >= _FEWEST_REPEATS:
            yield from range(place + (not _SAID_IN_SILENCE.fullmatch(line)), place + count)
        place += count


def speaker_label(line: str) -> tuple[str, str]:
    """The name that a line of speech opens with, or "", and the rest of the line."""
    label = _LABEL.match(line)
    if label and _PROPER_NAME.fullmatch(label["name"]) and not _NOT_A_SPEAKER.fullmatch(label["name"]):
        return label["name"], line[label.end() :]
    return "", line


def seconds_of(clock: str) -> float:
    """Of a time such as "1:02:03.5" or "2:03"."""
    return sum(float(part) * 60**place for place, part in enumerate(reversed(clock.replace(",", ".").split(":"))))


def _seconds(label: regex.Match[str]) -> float | None:
    if not (clock := label["clock"]):
        return None
    if not label["date"] and not label["half"]:
        return seconds_of(clock)
    # A chat gives the time of day, which is counted from midnight.
    seconds = seconds_of(clock if clock.count(":") == 2 else f"{clock}:00")
    half_day = 12 * 3600
    return seconds % half_day + half_day * (label["half"] in "Pp") if label["half"] else seconds


def _labels(text: str, lines: Sequence[Offsets]) -> dict[int, _Label]:
    """By line number."""
    found: dict[int, _Label] = {}
    for number, (start, end) in enumerate(lines):
        head = text[start : min(end, start + _LONGEST_LABEL)]
        if ":" not in head and "：" not in head:
            continue
        label = _LABEL.match(head) or (end - start < _LONGEST_LABEL and _NAME_AND_TIME.fullmatch(head))
        if label and not _NOT_A_SPEAKER.fullmatch(label["name"]):
            found[number] = _Label(label["name"], _seconds(label), start + label.end())
        elif (time := _TIME_ALONE.match(head)) and time["notice"] is None:
            found[number] = _Label(None, _seconds(time), start + time.end())
    found |= _names_alone(text, lines, found)
    counts = Counter(label.speaker for label in found.values())
    timed = Counter(label.speaker for label in found.values() if label.seconds is not None and label.speaker)
    mostly_timed = 2 * timed.total() > len(found)

    def is_label(number: int, label: _Label) -> bool:
        if label.speaker is None:
            return True
        is_proper = bool(_PROPER_NAME.fullmatch(label.speaker))
        has_speech = label.end < lines[number][1]
        if mostly_timed:  # then "Problem: ..." is part of what someone says
            return label.speaker in timed and (is_proper or counts[label.speaker] > 1 or has_speech)
        after_turn = not number or number - 1 in found or ends_sentence(text[slice(*lines[number - 1])])
        return (
            counts[label.speaker] > 1
            or bool(_ROLE.fullmatch(label.speaker))
            or (is_proper and after_turn and has_speech)
        )

    return {number: label for number, label in sorted(found.items()) if is_label(number, label)}


def _names_alone(text: str, lines: Sequence[Offsets], found: dict[int, _Label]) -> dict[int, _Label]:
    """Names on lines of their own: in bold, or just above or below a time that is also alone."""

    def names_at(numbers: Sequence[int]) -> dict[int, _Label]:
        short = (n for n in numbers if 0 <= n < len(lines) - 1 and n not in found)
        matches = ((n, _NAME_ALONE.fullmatch(text, *lines[n])) for n in short)
        names = {
            number: _Label(match["name"], None, match.end())
            for number, match in matches
            if match and _PROPER_NAME.fullmatch(match["name"]) and not match[0].endswith(".")
            if not _NOT_A_SPEAKER.fullmatch(match["name"])
        }
        return names if len({label.speaker for label in names.values()}) < len(names) > len(numbers) / 2 else {}

    times = [number for number, label in found.items() if label.speaker is None and label.end == lines[number][1]]
    bold = [n for n, (start, end) in enumerate(lines) if text.startswith("**", start) and text.endswith("**", 0, end)]
    return names_at([n + 1 for n in times if n + 2 not in found]) or names_at([n - 1 for n in times]) or names_at(bold)


def _is_transcript(text: str, lines: Sequence[Offsets], labels: dict[int, _Label]) -> bool:
    if len(labels) < 2:
        return False
    speakers = Counter(label.speaker for label in labels.values() if label.speaker)
    recurring = sum(count for count in speakers.values() if count > 1)
    times = [label.seconds for label in labels.values() if label.seconds is not None]
    # What follows each label, on its line or the next.
    openings = [
        text[label.end : lines[number][1]] or text[slice(*lines[number + 1])]
        for number, label in labels.items()
        if label.end < lines[number][1] or (number + 1 < len(lines) and number + 1 not in labels)
    ]
    sounds_spoken = 2 * sum(ends_sentence(line) or line.count(" ") >= 3 for line in openings) >= max(2, len(openings))
    if len(times) >= 2 and 2 * len(times) >= speakers.total():
        # An agenda has times too, but its "names" do not come back, and a web page's times are in no order.
        in_dialogue = 2 * recurring >= speakers.total() > 0 or 2 * sum(map(ends_sentence, openings)) > len(labels)
        as_captions = not speakers and len(times) >= _FEWEST_REPEATS and times == sorted(times) and sounds_spoken
        is_dense = len(lines) <= _MOST_PARAGRAPHS_PER_TURN * len(labels) or lines[min(labels)][0] < 0.1 * len(text)
        return is_dense and (in_dialogue or as_captions)
    has_roles = all(_ROLE.fullmatch(speaker) for speaker in speakers)
    if not sounds_spoken or not (has_roles or (len(speakers) > 1 and 2 * recurring >= speakers.total())):
        return False
    return len(unwrap(text, lines)) <= min(_MOST_PARAGRAPHS_PER_TURN, len(labels) / 2) * len(labels) + 1


def _is_notice(text: str, lines: Sequence[Offsets], number: int) -> bool:
    """Whether the exporting program wrote the line: "Ann joined the meeting", or the number of a subtitle."""
    line = text[slice(*lines[number])]
    if line.isdigit():
        return number + 1 < len(lines) and "-->" in text[slice(*lines[number + 1])]
    return bool(_EXPORT_NOTICE.fullmatch(line) or ((time := _TIME_ALONE.match(line)) and time["notice"] is not None))
