"""Opens a media file and its video track, and reads the track's packets."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.video import VideoFrame, VideoStream

from topicsum.common.errors import InputError, blame
from topicsum.common.files import require_file

MAX_FRAME_PIXELS = 8192 * 4608

# Only containers that hold their own data, and no protocols: a playlist cannot lead to a URL or another file.
_FORMATS = "mov,matroska,avi,mpegts,mpeg,flv,asf,mp3,wav,flac,ogg,aac,aiff,caf,amr"
_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}


class Track(NamedTuple):
    container: InputContainer
    stream: VideoStream

    @property
    def pixels(self) -> int:
        return self.stream.codec_context.width * self.stream.codec_context.height

    def packets(self) -> Iterator[av.Packet]:
        try:
            yield from (packet for packet in self.container.demux(self.stream) if packet.size)
        except av.FFmpegError:
            return  # A file that was cut off gives the frames before the cut.

    def decode(self, packets: Iterable[av.Packet], only: set[int] | None = None) -> Iterator[VideoFrame]:
        """The readable frames. With `only`, those shown at these times: others are skipped if no frame needs them."""
        decoder = self.stream.codec_context
        for packet in chain(packets, [None]):
            # AV1's decoder keeps the setting that it is opened with.
            needless = only is not None and packet is not None and packet.pts not in only and decoder.is_open
            decoder.skip_frame = "NONREF" if needless else "DEFAULT"
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                continue
            yield from (frame for frame in frames if only is None or frame.pts in only)
        decoder.flush_buffers()


@contextmanager
def open_container(path: Path, kind: str) -> Iterator[InputContainer]:
    """`kind` is what an error calls the file."""
    require_file(path)
    with (
        blame(path, f"not a readable {kind}", av.FFmpegError, OSError),
        path.open("rb") as file,
        av.open(file, "r", container_options=_OPTIONS) as container,
    ):
        yield container


def video_streams(container: InputContainer) -> list[VideoStream]:
    """Those that can be decoded, without an album's cover."""
    cover = av.stream.Disposition.attached_pic
    return [own for own in container.streams.video if own.codec_context is not None and not own.disposition & cover]


@contextmanager
def open_track(path: Path, threads: int = 0) -> Iterator[Track]:
    """0 `threads` leaves their number to FFmpeg."""
    with open_container(path, "video") as container:
        if not (streams := video_streams(container)):
            raise InputError(f"{path}: the file has no video track that can be decoded")
        track, decoder = Track(container, streams[0]), streams[0].codec_context
        if track.pixels > MAX_FRAME_PIXELS:
            raise InputError(f"{path}: {decoder.width} × {decoder.height} is over the limit of 8K frames")
        decoder.thread_type, decoder.thread_count = "AUTO", threads
        yield track
