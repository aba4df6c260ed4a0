"""SRT and WebVTT: cues run on into turns, and each cue keeps its time."""

import html
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import regex

from topicsum.common.errors import InputError
from topicsum.common.text.blocks import Kind
from topicsum.common.text.sentences import ends_sentence
from topicsum.common.text.transcript import SOUND_CUE, noise_in, seconds_of, speaker_label
from topicsum.reading.document import Document, DocumentBuilder
from topicsum.reading.inline import without_ligatures
from topicsum.reading.limits import read_decoded

_PAUSE = 2.0  # seconds of silence after a sentence that start a new paragraph

_CLOCK = r"\d{1,3}(?::\d\d?){1,2}(?:[.,]\d{1,3})?"
TIMING = regex.compile(rf"(?m)^[ \t]*({_CLOCK}) *--> *({_CLOCK}).*")
_COMMENT = regex.compile(r"(?m)(?<=\n\n)(?:NOTE|STYLE|REGION)\b.*(?:\n.+)*")
# A cue's number or name stands on the line above its timing.
_NEXT_CUE = regex.compile(r"(?:\n[ \t]*\n.+|(?<=\S.*)\n\d+ *)\n\Z")
_VOICE = regex.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>")
_TAG = regex.compile(r"<rt>.*?</rt>|</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_NEW_VOICE = regex.compile(r">> ?|[-–] ?(?=[\p{L}\[(\"“¿¡])")
_DESCRIPTION = regex.compile(r"\[[^\]\d]{1,60}\]|\([^)\d\p{Ll}]{4,60}\)")


class _Line(NamedTuple):
    start: float
    end: float
    voice: str
    text: str


@dataclass
class Turn:
    speaker: str
    lines: list[_Line] = field(default_factory=list)


def read_subtitles(path: Path) -> Document:
    text = without_ligatures(read_decoded(path))
    if not TIMING.search(text):
        raise InputError(f"{path}: not readable subtitles (no line such as 00:01.000 --> 00:04.000)")
    builder = DocumentBuilder()
    return builder.build(cues=[time for turn in turns_of(_cues(text)) for time in add_turn(builder, turn)])


def turns_of(cues: Iterable[tuple[float, float, str]]) -> list[Turn]:
    """Of cues as their start, their end and their text, which may have markup."""
    return _turns(list(_fresh_lines([_lines(*cue) for cue in cues])))


def add_turn(builder: DocumentBuilder, turn: Turn) -> list[tuple[int, float]]:
    """The offset and the time of each of its lines."""
    spoken, times = " ".join(line.text for line in turn.lines), [line.start for line in turn.lines]
    if not (block := times and builder.add(Kind.TURN, spoken, speaker=turn.speaker, seconds=times[0])):
        return []
    return list(zip(accumulate((len(line.text) + 1 for line in turn.lines), initial=block.start), times, strict=False))


def _cues(text: str) -> Iterator[tuple[float, float, str]]:
    # A cue's text is all that stands before the next cue, since some programs put a blank line after the timing.
    pieces = TIMING.split(f"{_COMMENT.sub('', text)}\n\n")[1:]
    for start, end, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        yield seconds_of(start), seconds_of(end), _NEXT_CUE.sub("", body)


def _lines(start: float, end: float, body: str) -> list[_Line]:
    voices = ["", *_VOICE.split(body)]
    return [
        _Line(start, end, html.unescape(voice).strip(), " ".join(line.split()))
        for voice, said in zip(voices[::2], voices[1::2], strict=True)
        for line in html.unescape(_TAG.sub("", regex.sub(r"<br ?/?>|\\N", "\n", said))).splitlines()
        if line.strip()
    ]


def _fresh_lines(cues: list[list[_Line]]) -> Iterator[_Line]:
    """Without a recognizer's loops, and the lines that rolling captions show again."""
    noise = set(noise_in([(cue[0].voice if cue else "", " ".join(line.text for line in cue)) for cue in cues]))
    shown: list[tuple[str, str]] = []
    for number, cue in enumerate(cues):
        if cue and number not in noise:
            own = [(line.voice, line.text) for line in cue]
            yield from cue[next((count for count in (3, 2, 1) if shown[-count:] == own[:count]), 0) :]
            shown = own


def _turns(lines: list[_Line]) -> list[Turn]:
    labels = Counter(speaker_label(line.text)[0] for line in lines)
    is_labelled = sum(count for name, count in labels.items() if name and count > 1) > 1 or 2 * labels[""] < len(lines)
    turns: list[Turn] = []
    speaker, has_changed = "", True
    for line in lines:
        text = line.text
        if mark := _NEW_VOICE.match(text):
            speaker, has_changed, text = "", True, text[mark.end() :]
        name, rest = speaker_label(text)
        if line.voice:
            speaker = line.voice
        elif name and (is_labelled or name.isupper()):
            speaker, text = name, rest
        text = " ".join(SOUND_CUE.sub("", text).split())
        if not text or _DESCRIPTION.fullmatch(text):
            continue
        if not has_changed:
            last = turns[-1].lines[-1]
            has_changed = speaker != turns[-1].speaker or (line.start - last.end > _PAUSE and ends_sentence(last.text))
        if has_changed:
            turns.append(Turn(speaker))
        turns[-1].lines.append(line._replace(text=text))
        has_changed = False
    return turns
