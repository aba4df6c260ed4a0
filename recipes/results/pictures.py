"""What pictures, figures and recordings do for a summary."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageOps

from recipes.constructed import LECTURE_FACTS, write_animal_lecture
from recipes.results.study import Study, mean_with_interval, records
from topicsum import Summary
from topicsum.common.files import atomic
from topicsum.common.media.audio import read_sound
from topicsum.common.media.speech import SpeechSettings, recognize, whisper
from topicsum.common.text.words import terms
from topicsum.evaluation.tables import markdown_table

_CLIP_FRAMES, _CLIP_SIZE = 76, (320, 240)


class Trial(NamedTuple):
    """Two recipes are joined, one's photo is the side, and the summary should be about that one."""

    document: str
    photo: Path
    pictured: range  # its characters

    def is_hit(self, summary: Summary) -> bool:
        """Whether most of the summary's words come from the pictured recipe."""
        own = [len(s.text.split()) for s in summary.sentences if s.sources[0].start in self.pictured]
        return 2 * sum(own) > len(summary.text.split())


def trials(study: Study) -> Iterator[Trial]:
    """Each dish meets two others, in both orders."""
    dishes = list(study.valid("dishes"))
    for number, dish in enumerate(dishes):
        for shift in (3, 11):
            own, other = str(dish.documents[0]), str(dishes[(number + shift) % len(dishes)].documents[0])
            yield Trial(f"{own}\n\n{other}", dish.images[0], range(len(own)))
            yield Trial(f"{other}\n\n{own}", dish.images[0], range(len(other), len(other) + len(own) + 2))


def clip_of(photo: Path, folder: Path) -> Path:
    """A constructed clip: a slow zoom into the photo."""
    if not (path := folder / f"{photo.stem}.mp4").exists():
        with atomic(path) as scratch, av.open(str(scratch), "w", "mp4") as container, Image.open(photo) as image:
            stream = container.add_stream("libx264", rate=25, width=_CLIP_SIZE[0], height=_CLIP_SIZE[1])
            for bleed in np.linspace(0, 0.15, _CLIP_FRAMES):
                frame = av.VideoFrame.from_image(ImageOps.fit(image.convert("RGB"), _CLIP_SIZE, bleed=bleed))
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
    return path


def _quoted(study: Study, documents: Sequence[str | Path], sides: Sequence[str | Path]) -> list[Summary]:
    return study.uss.batch(documents, sides, wording="quote")


def _percent(flags: Sequence[bool]) -> str:
    return f"{100 * np.mean(flags):.0f}"


def dishes(study: Study) -> None:
    every, rows = list(trials(study)), list(study.valid("dishes"))
    articles = [str(row.documents[0]) for row in study.valid("cnndm")][: len(rows)]
    recipes = [str(row.documents[0]) for row in rows]
    sides: dict[str, Callable[[Path], Path]] = {
        "Photo": Path,
        "Clip": lambda photo: clip_of(photo, study.work / "clips"),
    }
    table = []
    for name, side_of in sides.items():
        summaries = _quoted(study, [trial.document for trial in every], [side_of(trial.photo) for trial in every])
        pairs, own = list(zip(every, summaries, strict=True)), [side_of(row.images[0]) for row in rows]
        hits = np.array([trial.is_hit(summary) for trial, summary in pairs])
        shown = [
            s.sources[0].start in trial.pictured for trial, summary in pairs for s in summary.sentences if s.picture
        ]
        beside = (summaries, _quoted(study, articles, own), _quoted(study, recipes[3:] + recipes[:3], own))
        table.append(
            [
                name,
                mean_with_interval(100 * hits.reshape(-1, 4).mean(1), ".0f"),
                *(_percent([not summary.sides[0].used for summary in group]) for group in beside),
                f"{_percent(shown)} of {len(shown)}",
            ]
        )
    header = ["Side", f"About the pictured recipe, % of {len(every)}", "Unused there, %"]
    header += [f"Unused beside news, % of {len(rows)}", "Unused beside another recipe, %"]
    print(f"\n### dishes\n\n{markdown_table([*header, 'Illustrated sentences from the pictured recipe, %'], table)}")
    clips = sorted((study.data / "videos").glob("*.mp4"))
    unrelated = [_quoted(study, articles[:5] + recipes[:5], [clip] * 10) for clip in clips]
    unused = [not summary.sides[0].used for group in unrelated for summary in group]
    print(f"\nReal clips that are unused beside news and recipes: {sum(unused)} of {len(unused)}", flush=True)


def figures(study: Study) -> None:
    """A summary is right if at least half of its spans lie in the paragraphs that cite the figure."""
    folder = study.data / "figures"
    rows, right = records(folder / "valid.jsonl.gz"), 0
    summaries = _quoted(study, [folder / row["file"] for row in rows], [folder / row["images"][0] for row in rows])
    for row, summary in zip(rows, summaries, strict=True):
        spans = [span for sentence in summary.sentences for span in sentence.sources]
        right += 2 * sum(summary.documents[0].count("\n", 0, span.start) in row["lines"] for span in spans) >= len(
            spans
        )
    print(f"\n### figures\n\nSummaries from the paragraphs that cite the figure: {right} of {len(rows)}", flush=True)


def references(data: Path) -> dict[Path, str]:
    """The recordings, and what people wrote down of them."""
    folder = data / "speech"
    dialogue = [line.split(maxsplit=5)[5] for line in (folder / "sample.stm").read_text("utf-8").splitlines()]
    captions = re.sub(r"(?m)^(WEBVTT|\d+|.*-->.*)$", "", (folder / "perspective-caption.vtt").read_text("utf-8"))
    return {folder / "sample.wav": " ".join(dialogue), folder / "perspective-video.mp4": captions}


def with_topicsum(path: Path) -> str:
    """Past the cache of transcripts."""
    return " ".join(cue.text for cue in recognize(path, SpeechSettings()))


def with_faster_whisper(path: Path) -> str:
    """The same model and samples, with the library's own settings and its voice detector."""
    segments, _ = whisper(SpeechSettings().model).transcribe(np.concatenate(list(read_sound(path))), vad_filter=True)
    return " ".join(segment.text for segment in segments)


RECOGNIZERS = {"topicsum": with_topicsum, "faster-whisper": with_faster_whisper}


def word_error(heard: Sequence[str], said: Sequence[str]) -> float:
    """In percent: the fewest words to change, add and drop, over the words said."""
    errors, words = 0, 0
    for pair in zip(heard, said, strict=True):
        own, wanted = (terms(text.replace("'", "")) for text in pair)
        distances = list(range(len(wanted) + 1))
        for word in own:
            before, distances = distances, [distances[0] + 1]
            for place, other in enumerate(wanted):
                distances.append(min(before[place] + (word != other), before[place + 1] + 1, distances[-1] + 1))
        errors, words = errors + distances[-1], words + len(wanted)
    return 100 * errors / words


def speech(study: Study) -> None:
    said = references(study.data)
    table = [
        [name, f"{word_error([hear(path) for path in said], list(said.values())):.1f}"]
        for name, hear in RECOGNIZERS.items()
    ]
    print(f"\n### speech\n\n{markdown_table(['System', 'Word error, %'], table)}", flush=True)


def lecture(study: Study) -> None:
    """Each question is about a fact that only one slide shows."""
    if not (path := study.work / "lecture.mp4").exists():
        with atomic(path) as scratch:
            write_animal_lecture(scratch, study.data)
    summaries = _quoted(study, [path] * len(LECTURE_FACTS), list(LECTURE_FACTS.values()))
    cited = [summary.sentences[0].sources[0].seconds if summary.sentences else None for summary in summaries]
    right = sum(seconds is not None and seconds // 60 == minute for minute, seconds in enumerate(cited))
    covers = sum(bool(own.cover and own.cover.seconds // 60 == minute) for minute, own in enumerate(summaries))
    print(f"\n### A constructed lecture\n\nOf {len(cited)} questions, {right} cite the slide's minute first", end="")
    print(f", and {covers} have that slide as the cover", flush=True)


def pictures(study: Study) -> None:
    for measure in (dishes, figures, speech, lecture):
        measure(study)
