"""A recording's sound, as a stream of samples, and its subtitles."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle

from topicsum.common.errors import InputError
from topicsum.common.media.track import open_container, video_streams

RATE = 16_000  # samples a second
MAX_HOURS = 4


class Cue(NamedTuple):
    """Words, and the seconds between which they are said."""

    start: float
    end: float
    text: str


class Contents(NamedTuple):
    seconds: float  # as the file states it, or 0
    has_sound: bool
    has_video: bool


def contents_of(path: Path) -> Contents:
    with open_container(path, "recording") as container:
        seconds = (container.duration or 0) / av.time_base
        return Contents(seconds, bool(_audio_streams(container)), bool(video_streams(container)))


def check_duration(seconds: float, path: Path) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InputError(f"{path}: over the limit of {MAX_HOURS} hours for a recording")


def read_sound(path: Path) -> Iterator[np.ndarray]:
    """Mono float32 at `RATE`, piece by piece from the recording's start. What is missing or damaged is silence."""
    with open_container(path, "recording") as container:
        count, origin = 0, (container.start_time or 0) / av.time_base
        for frame in _resampled(_decoded(container)):
            missing = round(((frame.time or 0) - origin) * RATE) - count
            check_duration((count + max(missing, 0) + frame.samples) / RATE, path)
            for _ in range(missing // RATE):
                count += RATE
                yield np.zeros(RATE, np.float32)
            count += frame.samples
            yield np.nan_to_num(frame.to_ndarray()[0]).clip(-1, 1)


def _audio_streams(container: InputContainer) -> list[av.AudioStream]:
    """The one that a player would choose is first."""
    streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
    return sorted(streams, key=lambda stream: not stream.disposition & Disposition.default)


def _decoded(container: InputContainer) -> Iterator[av.AudioFrame]:
    for stream in _audio_streams(container)[:1]:
        with suppress(av.FFmpegError):  # A file that was cut off gives the sound before the cut.
            for packet in container.demux(stream):
                with suppress(av.FFmpegError):
                    yield from stream.decode(packet)


def _resampled(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """The rate and the channels may change midway, as where two files were joined."""
    resampler, form = av.AudioResampler(), None
    for frame in frames:
        if form != (own := (frame.sample_rate, frame.layout.name, frame.format.name)):
            yield from resampler.resample(None) if form else ()
            resampler, form = av.AudioResampler("flt", "mono", RATE, frame_size=RATE), own
        yield from resampler.resample(frame)
    yield from resampler.resample(None) if form else ()


def embedded_subtitles(path: Path) -> list[Cue]:
    """Of the fitting track: one in the sound's language, or else the default. Forced ones hold only a few lines."""
    with open_container(path, "recording") as container:
        spoken = next((stream.language for stream in _audio_streams(container)), None)
        streams = [
            stream
            for stream in container.streams.subtitles
            if stream.codec_context is not None
            and stream.codec_context.codec.text_sub
            and not stream.disposition & Disposition.forced
        ]
        if not streams:
            return []
        stream = max(streams, key=lambda own: (own.language == spoken, bool(own.disposition & Disposition.default)))
        cues, origin = [], (container.start_time or 0) / av.time_base
        with suppress(av.FFmpegError):
            for packet in container.demux(stream):
                if packet.pts is not None:
                    start = max(0, float(packet.pts * packet.time_base) - origin)
                    end = start + float((packet.duration or 0) * packet.time_base)
                    parts = [part.dialogue for part in stream.decode(packet) if isinstance(part, AssSubtitle)]
                    cues.append(Cue(start, end, b"\n".join(parts).decode(errors="replace")))
        return [cue for cue in cues if cue.text.strip()]
