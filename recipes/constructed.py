"""Constructed media for measuring: a lecture with slides, spoken by espeak-ng, and a scan of a text."""

import io
import subprocess
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from topicsum.common.data.rows import read_rows
from topicsum.common.errors import blame
from topicsum.common.media.audio import RATE

_SLIDE_SIZE, _FRAMES_A_SECOND = (1280, 720), 25
_WORDS_A_MINUTE = 150

# One for each slide, with the question that it answers. They are made up, and nobody says them.
LECTURE_FACTS = {
    "The field survey cost 48,000 euros": "How much did the field survey cost?",
    "The essay is due on 14 March": "When is the essay due?",
    "Our specimens are stored in Leiden": "Where are the specimens stored?",
    "Marta Okafor took the photographs": "Who took the photographs?",
    "We tagged 212 individuals last year": "How many individuals were tagged?",
    "The next excursion goes to Skomer": "Where does the next excursion go?",
    "Samples are frozen at minus 80 degrees": "At what temperature are samples frozen?",
    "The Harlan Trust funds the breeding programme": "Who funds the breeding programme?",
    "Camera traps ran for ninety nights": "How long did the camera traps run?",
    "The final exam takes place in room 12": "Where does the final exam take place?",
}


class Slide(NamedTuple):
    title: str
    points: Sequence[str]
    speech: str


def spoken(text: str) -> np.ndarray:
    """Mono float32 at `RATE`."""
    command = ["espeak-ng", "--stdin", "--stdout", "-v", "en-us", "-s", str(_WORDS_A_MINUTE)]
    with blame("espeak-ng", "cannot be run", OSError):
        sound = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(io.BytesIO(sound), "r") as container:
        frames = [own for frame in [*container.decode(audio=0), None] for own in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_manager.findfont("DejaVu Sans"), size)


def slide_image(title: str, points: Sequence[str]) -> Image.Image:
    image = Image.new("RGB", _SLIDE_SIZE, "white")
    draw = ImageDraw.Draw(image)
    draw.text((80, 60), title, "navy", _font(56))
    for number, point in enumerate(points):
        draw.text((100, 220 + 100 * number), f"• {point}", "black", _font(34))
    return image


def page_image(title: str, paragraphs: Sequence[str]) -> Image.Image:
    """A letter page at 150 dots an inch."""
    image, top = Image.new("RGB", (1275, 1650), "white"), 220
    draw = ImageDraw.Draw(image)
    draw.text((130, 120), title, "black", _font(40))
    for paragraph in paragraphs:
        for line in textwrap.wrap(paragraph, 82):
            draw.text((130, top), line, "black", _font(23))
            top += 32
        top += 26
    return image


def write_recording(path: Path, sound: np.ndarray, views: Sequence[tuple[Image.Image, int]] = ()) -> Path:
    """`views` are the pictures, each with the seconds that it stays for. With them it is MP4, else as it is named."""
    with av.open(str(path), "w", "mp4" if views else None) as container:
        audio = container.add_stream(container.default_audio_codec, rate=RATE, layout="mono", bit_rate=32_000)
        assert isinstance(audio, av.AudioStream)
        if views:
            width, height = views[0][0].size
            options = {"preset": "ultrafast", "crf": "28"}
            video = container.add_stream("libx264", _FRAMES_A_SECOND, options, width=width, height=height)
            for image, seconds in views:
                picture = av.VideoFrame.from_image(image).reformat(format="yuv420p")
                for _ in range(seconds * _FRAMES_A_SECOND):
                    picture.pts = None
                    container.mux(video.encode(picture))
            container.mux(video.encode())
        for first in range(0, len(sound), RATE):
            frame = av.AudioFrame.from_ndarray(sound[None, first : first + RATE].astype(np.float32), "flt", "mono")
            frame.sample_rate, frame.pts = RATE, first
            container.mux(audio.encode(frame))
        container.mux(audio.encode())
    return path


def write_lecture(path: Path, slides: Sequence[Slide], seconds: int | None = None) -> Path:
    """Each slide stays until its speech has ended, or for `seconds`."""
    sounds = [spoken(slide.speech) for slide in slides]
    lengths = [seconds or len(sound) // RATE + 1 for sound in sounds]
    fitted = [np.pad(sound, (0, RATE * own))[: RATE * own] for sound, own in zip(sounds, lengths, strict=True)]
    views = [(slide_image(slide.title, slide.points), own) for slide, own in zip(slides, lengths, strict=True)]
    return write_recording(path, np.concatenate(fitted), views)


def write_animal_lecture(path: Path, data: Path) -> Path:
    """Ten minutes: for each of ten animals a slide, and the opening of its encyclopedia article read aloud."""
    rows = [row.values for row in read_rows(data / "wikipedia-animal" / "valid.jsonl.gz", ())]
    slides = []
    for row, fact in zip(rows, LECTURE_FACTS, strict=False):
        text = " ".join([row["summary"], *(own for section in row["sections"] for own in section["paragraphs"])])
        speech = " ".join(text.split()[:_WORDS_A_MINUTE])
        slides.append(Slide(row["side"], ["Appearance, range and behaviour", fact], speech))
    return write_lecture(path, slides, 60)
