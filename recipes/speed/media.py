"""What pictures and recordings cost: as a side, as the document, and against faster-whisper."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np
from PIL import ImageOps

from recipes.constructed import LECTURE_FACTS, spoken, write_animal_lecture, write_recording
from recipes.results.pictures import RECOGNIZERS, references, word_error
from recipes.speed.measure import Timing, examples, fresh_process, in_turn, rows_of, timed
from topicsum import summarize
from topicsum.common.files import cache_folder
from topicsum.common.media.audio import RATE, contents_of
from topicsum.common.media.images import read_image

Rows = Iterator[list[str]]

_MODEL_CACHES = ("int8", "whisper")
_PHOTOS = 8
_TRANSCRIBE = """
import sys, pathlib
from topicsum.common.media.speech import transcribe
transcribe(pathlib.Path(sys.argv[1]))
"""


@contextmanager
def _nothing_heard_or_read_before() -> Iterator[Path]:
    """A scratch folder, and a cache that holds only the converted models."""
    with tempfile.TemporaryDirectory() as folder:
        for subject in _MODEL_CACHES:
            cache_folder(subject).mkdir(parents=True, exist_ok=True)
            Path(folder, subject).symlink_to(cache_folder(subject).resolve())
        with patch.dict(os.environ, TOPICSUM_CACHE=folder):
            yield Path(folder)


def _added(document: str, side: Path) -> float:
    """The seconds that the side adds. The document is read beforehand, which both calls would have to do."""
    quoted = partial(summarize, document, wording="quote")
    quoted()
    return timed(partial(quoted, side)).seconds - timed(quoted).seconds


def media_sides(data: Path, count: int) -> Rows:
    """Warm, and with a new document and a new side in each call."""
    dishes = examples(data, "dishes", 2 * _PHOTOS + 2)
    pairs = zip(dishes[::2], dishes[1::2], strict=True)
    trials = [(f"{other.documents[0]}\n\n{own.documents[0]}", own.images[0]) for own, other in pairs]
    stories = [str(article.documents[0]) for article in examples(data, "cnndm", 4)]
    photos = [ImageOps.fit(read_image(dish.images[0]), (1280, 720)) for dish in dishes[1::2]]
    with _nothing_heard_or_read_before() as folder:
        timings = {"A photo": Timing(fmean([_added(*trial) for trial in trials][1:]))}
        _added(stories[0], data / "speech" / "perspective-video.mp4")  # loads Whisper
        real, silence = data / "videos" / "bottle-detection.mp4", np.zeros(60 * RATE)
        views = [(photo, 60 // _PHOTOS + number % 2) for number, photo in enumerate(photos[:_PHOTOS])]
        mirrored = [(ImageOps.mirror(photo), seconds) for photo, seconds in views]
        clips = {
            f"A real clip of {contents_of(real).seconds:.0f} s": real,
            "A constructed minute of 720p, eight scenes": write_recording(folder / "a.mp4", silence, views),
            "The same with speech": write_recording(folder / "b.mp4", spoken(stories[3])[: 60 * RATE], mirrored),
        }
        timings |= {name: Timing(_added(story, clips[name])) for name, story in zip(clips, stories[1:], strict=True)}
    yield from rows_of("A side adds", timings)


def speech(data: Path, count: int) -> Rows:
    said = references(data)
    timings = in_turn(RECOGNIZERS, list(said), next(iter(said)))
    errors = {name: word_error(timing.outputs, list(said.values())) for name, timing in timings.items()}
    yield from rows_of(
        "Each of two recordings", {f"{name}, {errors[name]:.1f}% word error": timings[name] for name in timings}
    )


def lecture(data: Path, count: int) -> Rows:
    with _nothing_heard_or_read_before() as folder:
        summarize(Path(__file__).parents[2] / "examples" / "talk.mp4", wording="quote")  # converts the models
        path, question = write_animal_lecture(folder / "lecture.mp4", data), next(iter(LECTURE_FACTS.values()))
        ask = partial(fresh_process, "-m", "topicsum", "summarize", path, "--side", question, runs=1)
        timings = {"A first question": ask(), "Again, from the cached transcript": ask()}
    yield from rows_of("A constructed lecture of 10 minutes, cold", timings)


def long_recording(data: Path, count: int) -> Rows:
    """Each minute has ten seconds of speech, so that an hour is soon measured."""
    minute = np.pad(spoken(str(examples(data, "cnndm", 1)[0].documents[0]))[: 10 * RATE], (0, 50 * RATE))
    with _nothing_heard_or_read_before() as folder:
        paths = {f"{own} minutes": write_recording(folder / f"{own}.wav", np.tile(minute, own)) for own in (10, 60)}
        timings = {name: fresh_process("-c", _TRANSCRIBE, path, runs=1) for name, path in paths.items()}
    yield from rows_of("Constructed sound, a sixth of it speech, cold", timings)
