"""Reads side information: texts, images and videos, in any mix."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from topicsum.common.errors import InputError
from topicsum.common.files import require_file
from topicsum.common.media import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from topicsum.common.media.encoder import ImageEncoder
from topicsum.common.text.words import one_line
from topicsum.reading.documents import checked_text, read_file
from topicsum.reading.formats import READERS

SideItem = str | Path | Image.Image | np.ndarray
Sides = SideItem | Sequence[SideItem] | None

MAX_SIDES = 1000


@dataclass(frozen=True)
class Picture:
    crop: np.ndarray  # what the image encoder sees
    item: int  # which side it is, or is a frame of
    name: str | None = None
    frame: tuple[int, float] | None = None  # its number and time


@dataclass
class Side:
    """Sides are numbered in the order given, leaving out empty ones."""

    names: list[str] = field(default_factory=list)  # a text itself, a file's path, or "image 1"
    texts_by_item: dict[int, str] = field(default_factory=dict)
    pictures: list[Picture] = field(default_factory=list)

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
            side.pictures += _pictures(item, number, encoder)
            side.names.append(str(item) if isinstance(item, Path) else f"image {number + 1}")
        elif item is not None:
            raise InputError(f"side: expected text, a Path, a PIL image or an RGB array, not {type(item).__name__}")
    return side


def _pictures(item: Path | Image.Image | np.ndarray, number: int, encoder: ImageEncoder) -> list[Picture]:
    from topicsum.common.media.images import read_image

    if not isinstance(item, Path):
        return [Picture(encoder.crop(read_image(item)), number)]
    require_file(item)
    if item.suffix.lower() in IMAGE_SUFFIXES:
        return [Picture(encoder.crop(read_image(item)), number, str(item))]
    if item.suffix.lower() not in VIDEO_SUFFIXES:
        raise InputError(f"{item}: not a known kind of image, video or text; check its extension")

    from topicsum.common.media.video import sample_frames

    return [
        Picture(encoder.crop(read_image(frame.pixels)), number, str(item), (frame.number, frame.seconds))
        for frame in sample_frames(item, encoder.config.frames, encoder.config.video_reader)
    ]
