"""Turns any image into upright 8-bit RGB."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageOps

from topicsum.common.errors import InputError, blame
from topicsum.common.files import require_file

MAX_PIXELS = 150_000_000
_KEPT_SIDE = 512  # pixels; an image is shrunk early, but never below this
# Naming the formats keeps out those that Pillow reads by running another program.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "HEIF", "AVIF", "TIFF", "BMP")
_FAULTS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)

Picture = Path | Image.Image | np.ndarray


def read_image(picture: Picture, kept_side: int = _KEPT_SIDE, page: int = 0) -> Image.Image:
    if isinstance(picture, np.ndarray):
        return _from_array(picture, kept_side)
    if isinstance(picture, Image.Image):
        with blame("image", "not a readable image", *_FAULTS):
            return _to_rgb(picture, "image", kept_side)
    with _opened(picture) as image:
        if page:
            image.seek(page)
        if image.width * image.height <= MAX_PIXELS:
            image.draft(None, (kept_side, kept_side))
        return _to_rgb(image, picture, kept_side)


def count_pages(path: Path) -> int:
    """Scanners write several into one TIFF. In other formats, further pictures are an animation or previews."""
    with _opened(path) as image:
        return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    require_file(path)
    register_heif_opener()
    with blame(path, "not a readable image", *_FAULTS):
        try:
            with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
                image = Image.open(path, formats=_FORMATS)
        except Image.DecompressionBombError:
            raise InputError(f"{path}: over the limit of {MAX_PIXELS:,} pixels") from None
        with image:
            yield image


def _from_array(pixels: np.ndarray, kept_side: int) -> Image.Image:
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or not pixels.size:
        raise InputError(f"image array: expected uint8 of shape (height, width, 3), not {pixels.dtype} {pixels.shape}")
    return _to_rgb(Image.fromarray(pixels), "image array", kept_side)


def _to_rgb(image: Image.Image, name: object, kept_side: int) -> Image.Image:
    if not image.width * image.height:
        raise InputError(f"{name}: has no pixels")
    if image.width * image.height > MAX_PIXELS:
        raise InputError(f"{name}: {image.width} × {image.height} is over the limit of {MAX_PIXELS:,} pixels")
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep grey values at 255 and not scale them.
        values = np.asarray(image, dtype=np.float32)
        peak = float(values.max())
        white = 65535 if image.mode.startswith("I;16") or peak > 255 else 1 if image.mode == "F" and peak <= 1 else 255
        image = Image.fromarray((values * (255 / white) + 0.5).clip(0, 255).astype(np.uint8))
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image = image.reduce(max(1, min(image.size) // kept_side))
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return image
