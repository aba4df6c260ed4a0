"""Reads side information: texts, images, videos and sound, in any mix."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeGuard

import numpy as np
from PIL import Image

from topicsum.common.errors import InputError
from topicsum.common.files import require_file
from topicsum.common.media import AUDIO_SUFFIXES, IMAGE_SUFFIXES, VIDEO_SUFFIXES
from topicsum.common.media.encoder import ImageEncoder
from topicsum.common.text.words import one_line
from topicsum.reading.documents import checked_text, read_file
from topicsum.reading.formats import READERS

Media = Path | Image.Image | np.ndarray
SideItem = str | Media
Sides = SideItem | Sequence[SideItem] | None

MAX_SIDES = 1000

_VIEW_SIDE = 400  # pixels


@dataclass(frozen=True)
class Picture:
    crop: np.ndarray  # what the image encoder sees
    view: np.ndarray  # all of it, small
    item: int | None  # which side it is, or is a frame of
    name: str | None = None
    frame: tuple[int, float] | None = None  # its number and time


@dataclass
class Side:
    """Sides are numbered in the order given, leaving out empty ones."""

    names: list[str] = field(default_factory=list)  # a text itself, a file's path, or "image 1"
    texts_by_item: dict[int, str] = field(default_factory=dict)
    pictures: list[Picture] = field(default_factory=list)
    media: dict[int, Media] = field(default_factory=dict)  # as they were given, for the words that are in them

    @property
    def texts(self) -> list[str]:
        return list(self.texts_by_item.values())

    @property
    def text(self) -> str:
        return " ".join(self.texts)


def read_side(sides: Sides, encoder: ImageEncoder) -> Side:
    items = list(sides) if isinstance(sides, list | tuple) else [sides]
    if len(items) > MAX_SIDES:
        raise InputError(f"side: {len(items):,} items is over the limit of {MAX_SIDES:,}")
    side = Side()
    for item in items:
        number = len(side.names)
        if isinstance(item, str):
            if text := one_line(checked_text(item, "side")):
                side.texts_by_item[number] = text
                side.names.append(text)
        elif isinstance(item, Path) and item.suffix.lower() in READERS:
            side.texts_by_item[number] = one_line(read_file(item).text)
            side.names.append(str(item))
        elif isinstance(item, Path | Image.Image | np.ndarray):
            side.pictures += pictures_of(item, number, encoder)
            side.media[number] = item
            side.names.append(str(item) if isinstance(item, Path) else f"image {number + 1}")
        elif item is not None:
            raise InputError(f"side: expected text, a Path, a PIL image or an RGB array, not {type(item).__name__}")
    return side


def pictures_of(item: Media, number: int | None, encoder: ImageEncoder) -> list[Picture]:
    from topicsum.common.media.images import read_image

    def picture(source: Media, frame: tuple[int, float] | None = None) -> Picture:
        image = read_image(source)
        crop = encoder.crop(image)
        image.thumbnail((_VIEW_SIDE, _VIEW_SIDE))
        return Picture(crop, np.asarray(image), number, str(item) if isinstance(item, Path) else None, frame)

    if not isinstance(item, Path):
        return [picture(item)]
    require_file(item)
    if item.suffix.lower() in IMAGE_SUFFIXES:
        return [picture(item)]
    if not is_recording(item):
        raise InputError(f"{item}: not a known kind of image, video, sound or text; check its extension")

    from topicsum.common.media.audio import contents_of
    from topicsum.common.media.video import sample_frames

    contents = contents_of(item)
    if contents.has_sound and not contents.has_video:
        return []
    frames = sample_frames(item, encoder.config.frames, encoder.config.video_reader)
    return [picture(frame.pixels, (frame.number, frame.seconds)) for frame in frames]


def is_recording(item: Media) -> TypeGuard[Path]:
    return isinstance(item, Path) and item.suffix.lower() in AUDIO_SUFFIXES | VIDEO_SUFFIXES
