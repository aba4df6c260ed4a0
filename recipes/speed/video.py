"""Every 25th frame, against decord and OpenCV."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import av

from recipes.speed.measure import best_of, fresh_process, rows_of
from topicsum.common.errors import import_extra
from topicsum.common.media.video import STRIDE, sample_frames

_CODECS = {
    "H.264": ("libx264", "mp4", {}),
    "HEVC": ("libx265", "mp4", {"preset": "ultrafast", "x265-params": "log-level=none"}),
    "VP9": ("libvpx-vp9", "webm", {"deadline": "realtime", "cpu-used": "8"}),
    "MPEG-4": ("mpeg4", "avi", {}),
}
_COUNT_FRAMES = """
import sys, pathlib
from topicsum.common.media.video import sample_frames
sum(1 for _ in sample_frames(pathlib.Path(sys.argv[1]), 125))
"""


def _with_topicsum(path: Path) -> int:
    return sum(1 for _ in sample_frames(path))


def _with_decord(path: Path) -> int:
    video = import_extra("decord", "bench").VideoReader(str(path))
    return len(video.get_batch(range(0, len(video), STRIDE)).asnumpy())


def _with_opencv(path: Path) -> int:
    cv2 = import_extra("cv2", "bench")
    capture, number, count = cv2.VideoCapture(str(path)), 0, 0
    while capture.grab():
        if number % STRIDE == 0:
            cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)
            count += 1
        number += 1
    return count


def _recoded(source: Path, target: Path, codec: str, options: dict[str, str], frames: int = 500) -> Path:
    with av.open(str(source)) as clip, av.open(str(target), "w") as output:
        stream = output.add_stream(codec, rate=25, options=options, width=1280, height=720, bit_rate=2_000_000)
        assert isinstance(stream, av.VideoStream)
        for number, frame in enumerate(islice(clip.decode(video=0), frames)):
            picture = av.VideoFrame.from_ndarray(frame.reformat(1280, 720, "yuv420p").to_ndarray(), "yuv420p")
            picture.pts = number
            output.mux(stream.encode(picture))
        output.mux(stream.encode())
    return target


def _looped(source: Path, target: Path, frames: int) -> Path:
    with av.open(str(source)) as clip, av.open(str(target), "w") as output:
        stream = output.add_stream_from_template(clip.streams.video[0])
        packets = [packet for packet in clip.demux(video=0) if packet.size]
        span = sum(packet.duration or 0 for packet in packets)
        for number, packet in enumerate(islice(cycle(packets), frames)):
            copy, shift = av.Packet(bytes(packet)), number // len(packets) * span
            copy.pts, copy.dts = (packet.pts or 0) + shift, (packet.dts or 0) + shift
            copy.time_base, copy.is_keyframe, copy.stream = packet.time_base, packet.is_keyframe, stream
            output.mux(copy)
    return target


def video(data: Path, count: int) -> Iterator[list[str]]:
    originals = sorted((data / "videos").glob("*.mp4"))
    with tempfile.TemporaryDirectory() as folder:
        clips = {f"{path.name}, H.264": path for path in originals}
        for name, (codec, suffix, options) in _CODECS.items():
            clips[f"20 s of 720p {name}"] = _recoded(originals[0], Path(folder, f"{codec}.{suffix}"), codec, options)
        for name, path in clips.items():
            readers = {"topicsum": _with_topicsum, "decord": _with_decord, "OpenCV": _with_opencv}
            if path.suffix == ".webm":
                del readers["decord"]  # It fails on this clip.
            timings = {reader: best_of(3, partial(read, path)) for reader, read in readers.items()}
            if len({timing.outputs[0] for timing in timings.values()}) > 1:
                name += " (the frame counts differ)"
            yield from rows_of(name, timings)
        short = clips["20 s of 720p H.264"]
        lengths = {"20 seconds": short, "An hour": _looped(short, Path(folder, "hour.mp4"), 25 * 3600)}
        timings = {name: fresh_process("-c", _COUNT_FRAMES, path, runs=1) for name, path in lengths.items()}
        yield from rows_of("At most 125 frames of 720p, cold", timings)
