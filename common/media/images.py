"""Turns any image into upright 8-bit RGB."""

import warnings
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

Picture = Path | Image.Image | np.ndarray


def read_image(picture: Picture, kept_side: int = _KEPT_SIDE) -> Image.Image:
    if isinstance(picture, np.ndarray):
        return _from_array(picture, kept_side)
    name = picture if isinstance(picture, Path) else "image"
    with blame(name, "not a readable image", OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        if isinstance(picture, Image.Image):
            return _to_rgb(picture, name, kept_side)
        require_file(picture)
        register_heif_opener()
        try:
            with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
                opened = Image.open(picture, formats=_FORMATS)
        except Image.DecompressionBombError:
            raise InputError(f"{name}: over the limit of {MAX_PIXELS:,} pixels") from None
        with opened:
            if opened.width * opened.height <= MAX_PIXELS:
                opened.draft(None, (kept_side, kept_side))
            return _to_rgb(opened, name, kept_side)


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
