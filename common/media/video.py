"""Samples every 25th frame of a video."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video import VideoFrame, VideoStream
from av.video.reformatter import VideoReformatter

from common.errors import InputError, blame, import_extra
from common.files import require_file

STRIDE = 25
MAX_FRAMES = 2_000_000  # 22 hours at 25 frames a second
MAX_FRAME_PIXELS = 8192 * 4608

VideoReader = Literal["pyav", "decord", "opencv"]

# Only containers that hold their own data, and no protocols: a playlist cannot lead to a URL or another file.
_OPTIONS = {"format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf", "protocol_whitelist": "none"}


class VideoFrameSample(NamedTuple):
    number: int
    seconds: float
    pixels: np.ndarray  # [height, width, 3], upright RGB


class _Packet(NamedTuple):
    time: int | None
    key: bool
    shown: bool


def sample_frames(path: Path, limit: int | None = None, reader: VideoReader = "pyav") -> Iterator[VideoFrameSample]:
    """Frames 0, 25, 50 …, thinned evenly over the video if they are more than `limit`."""
    with _open(path) as (container, stream):
        packets = []
        for packet in _packets(container, stream):
            packets.append(_Packet(packet.pts, packet.is_keyframe, not packet.is_discard))
            if len(packets) > MAX_FRAMES:
                raise InputError(f"{path}: over the limit of {MAX_FRAMES:,} frames")
        # In these, one packet is one frame and its time gives its place.
        codec = stream.codec_context.name
        indexed = container.format.name.startswith(("mov", "matroska")) and codec in ("h264", "hevc")
    wanted = thin(list(range(0, sum(packet.shown for packet in packets), STRIDE)), limit)
    if not wanted:
        frames: Iterator[VideoFrameSample] = iter(())
    elif reader == "pyav":
        frames = _read_with_pyav(path, wanted, packets if indexed else [])
    else:
        frames = (_read_with_decord if reader == "decord" else _read_with_opencv)(path, wanted)
    if (first := next(frames, None)) is None:
        raise InputError(f"{path}: the video has no readable frames")
    yield first
    yield from frames


def thin(items: list[int], limit: int | None) -> list[int]:
    if limit is None or len(items) <= limit:
        return items
    return [items[place] for place in np.linspace(0, len(items) - 1, limit).round().astype(int)]


@contextmanager
def _open(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    require_file(path)
    with (
        blame(path, "not a readable video", av.FFmpegError, OSError),
        path.open("rb") as file,
        av.open(file, "r", container_options=_OPTIONS) as container,
    ):
        cover = av.stream.Disposition.attached_pic
        streams = [stream for stream in container.streams.video if not stream.disposition & cover]
        if not streams or streams[0].codec_context is None:
            raise InputError(f"{path}: the file has no video track that can be decoded")
        decoder = streams[0].codec_context
        if decoder.width * decoder.height > MAX_FRAME_PIXELS:
            raise InputError(f"{path}: {decoder.width} × {decoder.height} is over the limit of 8K frames")
        decoder.thread_type = "AUTO"
        yield container, streams[0]


def _packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet]:
    try:
        yield from (packet for packet in container.demux(stream) if packet.size)
    except av.FFmpegError:
        return  # A file that was cut off gives the frames before the cut.


def _decode(stream: VideoStream, packet: av.Packet | None) -> list[VideoFrame]:
    try:
        return stream.decode(packet)
    except av.FFmpegError:
        return []


def _read_with_pyav(path: Path, wanted: list[int], packets: list[_Packet]) -> Iterator[VideoFrameSample]:
    done, to_rgb = 0, VideoReformatter()  # one for all frames, since setting it up costs more than using it
    times = sorted(packet.time for packet in packets if packet.shown and packet.time is not None)
    if times and len(set(times)) == sum(packet.shown for packet in packets):
        for frame in _decode_only(path, {times[number] for number in wanted}, packets):
            if frame.pts != times[wanted[done]]:
                break
            yield _sample(wanted[done], frame, times[0], to_rgb)
            done += 1
            if done == len(wanted):
                return

    # The index could not be trusted, so count the frames as they come.
    remaining, start = set(wanted[done:]), 0
    with _open(path) as (container, stream):
        frames = (frame for packet in _with_flush(container, stream) for frame in _decode(stream, packet))
        for number, frame in zip(range(wanted[-1] + 1), frames, strict=False):
            start = start if number else frame.pts or 0
            if number in remaining:
                yield _sample(number, frame, start, to_rgb)


def _with_flush(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet | None]:
    yield from _packets(container, stream)
    yield None


def _decode_only(path: Path, times: set[int], packets: list[_Packet]) -> Iterator[VideoFrame]:
    """The frames shown at `times`, decoding only what they can depend on."""
    # Walking backwards, a packet is needed while a wanted one follows in its group of pictures. In an open group,
    # frames shown before the key frame also need the group before.
    needed, pending, earliest = [], False, None
    for entry in reversed(packets):
        if entry.time is not None and entry.time in times:
            pending, earliest = True, entry.time if earliest is None else min(earliest, entry.time)
        needed.append(pending)
        if entry.key:
            pending, earliest = earliest is not None and earliest < (entry.time or 0), None

    with _open(path) as (container, stream):
        for packet, need in zip(_with_flush(container, stream), [*reversed(needed), True], strict=False):
            if need:
                stream.codec_context.skip_frame = "DEFAULT" if packet is None or packet.pts in times else "NONREF"
                for frame in _decode(stream, packet):
                    if frame.pts in times:
                        frame.time_base = stream.time_base
                        yield frame


def _sample(number: int, frame: VideoFrame, start: int, to_rgb: VideoReformatter) -> VideoFrameSample:
    seconds = ((frame.pts or 0) - start) * (frame.time_base or 0)
    return VideoFrameSample(
        number, float(seconds), np.rot90(to_rgb.reformat(frame, format="rgb24").to_ndarray(), frame.rotation // 90)
    )


def _read_with_decord(path: Path, wanted: list[int]) -> Iterator[VideoFrameSample]:
    decord = import_extra("decord", "decord")
    with blame(path, "not a readable video", RuntimeError, decord.DECORDError):
        video = decord.VideoReader(str(path.resolve()))
        for number in wanted:
            if number < len(video):
                yield VideoFrameSample(number, float(video.get_frame_timestamp(number)[0]), video[number].asnumpy())


def _read_with_opencv(path: Path, wanted: list[int]) -> Iterator[VideoFrameSample]:
    cv2 = import_extra("cv2", "opencv")
    capture, remaining = cv2.VideoCapture(str(path.resolve())), set(wanted)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    try:
        for number in range(wanted[-1] + 1):
            if not capture.grab():
                return
            if number in remaining:
                pixels = cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)
                yield VideoFrameSample(number, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, pixels)
    finally:
        capture.release()
