"""The words that are written or spoken in a side. They steer, and are never a source of facts."""

from pathlib import Path

from PIL import Image

from topicsum.common.media.audio import contents_of, embedded_subtitles
from topicsum.common.media.images import read_image
from topicsum.common.media.ocr import SLIDE_SIDE, SURE, read_lines
from topicsum.common.media.speech import can_hear, transcribe
from topicsum.common.media.video import frames_at, thin
from topicsum.pipeline.settings import PictureSettings
from topicsum.reading.sides import Media, Picture
from topicsum.reading.subtitles import turns_of

_PIECE_WORDS = 48  # that the cross-encoder reads of a side


def written_in(media: Media, pictures: list[Picture]) -> list[str]:
    """The text of an image, or of some of a video's frames in their order, read at full size."""
    if isinstance(media, Path) and (numbers := [picture.frame[0] for picture in pictures if picture.frame]):
        images = [Image.fromarray(frame.pixels) for frame in frames_at(media, numbers)]
    else:
        images = [read_image(media, SLIDE_SIDE) for _ in pictures]
    return [
        "\n".join(line.text for line in read_lines(image, SLIDE_SIDE) if line.confidence >= SURE) for image in images
    ]


def spoken_in(path: Path, settings: PictureSettings) -> list[str]:
    """A few pieces, spread over the subtitles or the opening speech. A video does without them if it must."""
    cues, contents = embedded_subtitles(path), contents_of(path)
    if not cues and contents.has_sound and (can_hear() or not contents.has_video):
        cues = transcribe(path, settings.speech_seconds)
    words = [word for turn in turns_of(cues) for line in turn.lines for word in line.text.split()]
    starts = range(0, max(len(words) - _PIECE_WORDS // 2, min(len(words), 1)), _PIECE_WORDS)
    return [" ".join(words[start : start + _PIECE_WORDS]) for start in thin(list(starts), settings.speech_pieces)]
