"""Audio and video as the document, and their speech as a side."""

import shutil
import sys

import av
import numpy as np
import pytest

from recipes.constructed import slide_image, write_recording
from tests.tiny import ROOT, TRAM
from topicsum import InputError, summarize
from topicsum.common.media import audio, speech
from topicsum.common.media.audio import RATE, Cue, read_sound
from topicsum.common.text.blocks import Kind
from topicsum.reading import recording
from topicsum.reading.documents import read_file

TALK = ROOT / "examples" / "talk.mp4"
needs_speech = pytest.mark.skipif(not speech.can_hear(), reason="needs the speech extra")
needs_ocr = pytest.mark.skipif(not recording.can_read_text(), reason="needs the ocr extra")


def tone(seconds, hertz=440):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * RATE)) / RATE)


def blocks(document):
    return [
        (block.kind, document.span(0, block.start, block.end).seconds, document.text[block.start : block.end])
        for block in document.blocks
    ]


def with_subtitles(source, target, subtitles):
    (path := target.with_suffix(".srt")).write_text(subtitles, encoding="utf-8")
    with av.open(str(source)) as media, av.open(str(path)) as text, av.open(str(target), "w") as output:
        streams = [(own, output.add_stream_from_template(own.streams[0])) for own in (media, text)]
        for own, stream in streams:
            for packet in own.demux(own.streams[0]):
                if packet.size:
                    packet.stream = stream
                    output.mux(packet)
    return target


@needs_speech
@needs_ocr
def test_a_lecture_is_its_speech_and_its_slides():
    found = blocks(read_file(TALK))
    assert [(seconds, text) for kind, seconds, text in found if kind is Kind.HEADING][1] == (8, "Tickets")
    assert [kind for kind, *_ in found] == [Kind.HEADING, Kind.ITEM, Kind.ITEM, Kind.TURN] * 3
    answer = summarize(TALK, "How much is a ticket?", wording="quote")
    assert "2 euros" in answer.sentences[0].text and answer.sentences[0].sources[0].seconds == 8
    assert 8 <= answer.sentences[0].picture.seconds < 15 and 8 <= answer.cover.seconds < 15
    said = summarize(TALK, "How many passengers are expected?", wording="quote").sentences[0]
    assert "40,000" in said.text and said.sources[0].seconds < 8
    general = summarize(TALK, wording="quote", sentences=2)
    assert general.sides == [] and general.cover.name == str(TALK)


@needs_speech
def test_times_hold_across_stretches_and_silence(tmp_path, monkeypatch):
    monkeypatch.setattr(speech, "_STRETCH_SECONDS", 25)
    welcome = np.concatenate(list(read_sound(TALK)))[: 8 * RATE]
    cues = speech.transcribe(write_recording(tmp_path / "a.mp3", np.pad(welcome, (31 * RATE, 0))))
    assert "tram line" in " ".join(cue.text for cue in cues) and cues[0].start == pytest.approx(31, abs=1)


@needs_speech
@pytest.mark.parametrize("kind", ["silence", "noise", "music"])
def test_no_words_are_made_up(tmp_path, kind):
    chords = [sum(tone(0.5, 220 * 2 ** ((root + step) / 12)) for step in (0, 4, 7)) for root in (0, 5, 7, 0) * 3]
    sounds = {
        "silence": np.zeros(6 * RATE),
        "noise": np.random.default_rng(0).normal(0, 0.2, 6 * RATE),
        "music": np.concatenate([chord * np.linspace(1, 0, len(chord)) for chord in chords]),
    }
    with pytest.raises(InputError, match=r"a\.wav: no speech found"):
        summarize(write_recording(tmp_path / "a.wav", sounds[kind]))


def test_stretches_lose_nothing_and_end_in_a_pause():
    sound = tone(500).astype(np.float32)
    sound[230 * RATE : 231 * RATE] = 0
    stretches = list(speech.stretches(np.split(sound, 500)))
    assert np.array_equal(np.concatenate(stretches), sound) and 230 < len(stretches[0]) / RATE < 231
    assert sum(map(len, speech.stretches(np.split(sound, 500), first_seconds=3))) == 3 * RATE


@pytest.mark.parametrize("suffix", [".wav", ".mp3", ".m4a", ".flac", ".aac", ".aiff", ".wma"])
def test_sound_is_read_from_each_format(tmp_path, suffix):
    sound = np.concatenate(list(read_sound(write_recording(tmp_path / f"a{suffix}", tone(2)))))
    assert len(sound) / RATE == pytest.approx(2, abs=0.2)
    assert np.abs(np.fft.rfft(sound[:RATE])).argmax() == 440


def test_a_transcript_is_found_again_by_content(tmp_path, monkeypatch):
    heard = []
    monkeypatch.setattr(speech, "recognize", lambda path, *_: heard.append(path.name) or [Cue(1, 2, "We sign today.")])
    first = write_recording(tmp_path / "a.wav", tone(1, 300))
    for path in (first, shutil.copy(first, tmp_path / "b.wav"), write_recording(tmp_path / "c.wav", tone(1, 301))):
        assert blocks(read_file(path)) == [(Kind.TURN, 1, "We sign today.")]
    assert heard == ["a.wav", "c.wav"]


def test_embedded_subtitles_need_no_model_and_steer_as_a_side(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    subtitles = "1\n00:00:01,000 --> 00:00:02,000\n[Music]\n\n2\n00:00:02,000 --> 00:00:04,000\n"
    subtitles += "Rents near the line\nhave <i>risen</i> by 77 percent.\n"
    path = with_subtitles(write_recording(tmp_path / "a.flac", tone(5)), tmp_path / "a.mkv", subtitles)
    assert blocks(read_file(path)) == [(Kind.TURN, 2, "Rents near the line have risen by 77 percent.")]
    summary = summarize(TRAM, path, wording="quote")
    assert summary.sides[0].used and "18 percent" in summary.text and "77" not in summary.text


def test_speech_steers_as_a_side(tmp_path, monkeypatch):
    monkeypatch.setattr(speech, "recognize", lambda *_: [Cue(0, 2, "Diesel buses pollute the air.")])
    summary = summarize(TRAM, write_recording(tmp_path / "a.wav", tone(1, 302)), wording="quote")
    assert summary.sides[0].used and "nitrogen dioxide" in summary.text and "pollute" not in summary.text


@needs_ocr
def test_a_list_that_grows_is_read_once_and_waits_for_the_sentence(tmp_path, monkeypatch):
    said = [Cue(0, 2, "We start with"), Cue(2, 3, "the costs."), Cue(3, 4, "Then comes the date.")]
    monkeypatch.setattr(recording, "transcribe", lambda path: said)
    points = ["The line cost a fifth more", "It opened a year late"]
    views = [(slide_image("Overruns", points[:count]).reduce(2), 2) for count in (1, 2)]
    assert blocks(read_file(write_recording(tmp_path / "a.mp4", tone(4), views))) == [
        (Kind.HEADING, 0, "Overruns"),
        (Kind.ITEM, 0, points[0]),
        (Kind.TURN, 0, "We start with the costs."),
        (Kind.ITEM, 2, points[1]),
        (Kind.TURN, 3, "Then comes the date."),
    ]


def test_a_long_recording_is_refused_before_it_is_heard(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "MAX_HOURS", 1 / 3600)
    monkeypatch.setattr(recording, "transcribe", None)
    path = write_recording(tmp_path / "a.wav", tone(3))
    with pytest.raises(InputError, match=r"a\.wav: over the limit of .* hours"):
        read_file(path)
    with pytest.raises(InputError, match="over the limit"):  # A file may misstate its length.
        list(read_sound(path))


def test_without_the_extra_the_error_gives_the_command(tmp_path, monkeypatch):
    for module in ("faster_whisper", "faster_whisper.vad"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r"pip install .*\[speech\]"):
        read_file(write_recording(tmp_path / "a.wav", tone(1, 303)))
