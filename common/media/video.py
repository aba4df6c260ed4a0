"""Samples every 25th frame of a video."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import av
import numpy as np
from av.video import VideoFrame

from topicsum.common.errors import InputError, blame, import_extra
from topicsum.common.media.display import Display
from topicsum.common.media.frame_index import FrameIndex
from topicsum.common.media.track import open_track

STRIDE = 25

VideoReader = Literal["pyav", "decord", "opencv"]


class VideoFrameSample(NamedTuple):
    number: int
    seconds: float
    pixels: np.ndarray  # [height, width, 3], upright RGB


def sample_frames(path: Path, limit: int | None = None, reader: VideoReader = "pyav") -> Iterator[VideoFrameSample]:
    """Frames 0, 25, 50 …, thinned evenly over the video if they are more than `limit`."""
    index = FrameIndex(path)
    wanted = thin(list(range(0, index.count, STRIDE)), limit)
    if not wanted:
        frames: Iterator[VideoFrameSample] = iter(())
    elif reader == "pyav":
        frames = _read_with_pyav(path, wanted, index)
    else:
        frames = (_read_with_decord if reader == "decord" else _read_with_opencv)(path, wanted)
    if (first := next(frames, None)) is None:
        raise InputError(f"{path}: the video has no readable frames")
    yield first
    yield from frames


def frames_at(path: Path, numbers: list[int]) -> Iterator[VideoFrameSample]:
    """Some frames again, in the video's order."""
    return _read_with_pyav(path, sorted(numbers), FrameIndex(path))


def thin(items: list[int], limit: int | None) -> list[int]:
    if limit is None or len(items) <= limit:
        return items
    return [items[place] for place in np.linspace(0, len(items) - 1, limit).round().astype(int)]


def _read_with_pyav(path: Path, wanted: list[int], index: FrameIndex) -> Iterator[VideoFrameSample]:
    display, remaining, start = Display(index.pixel_aspect), set(wanted), 0

    def sample(number: int, frame: VideoFrame, start: int) -> VideoFrameSample:
        remaining.remove(number)
        with blame(path, "its frames cannot be turned into RGB", OSError, av.FFmpegError):
            pixels = display.pixels(frame)
        return VideoFrameSample(number, float(((frame.pts or 0) - start) * index.time_base), pixels)

    for frame, number in zip(index.frames(wanted), wanted, strict=False):
        yield sample(number, frame, index.times[0])
    if remaining:  # The index could not be trusted, so count the frames as they come.
        with open_track(path) as track:
            for number, frame in zip(range(wanted[-1] + 1), track.decode(track.packets()), strict=False):
                start = start if number else frame.pts or 0
                if number in remaining:
                    yield sample(number, frame, start)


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
