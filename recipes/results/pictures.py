"""Two recipes are joined, one's photo is the side, and the summary should be about that one."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageOps

from recipes.results.study import Study, mean_with_interval
from topicsum import Summary
from topicsum.common.files import atomic
from topicsum.evaluation.tables import markdown_table

_CLIP_FRAMES, _CLIP_SIZE = 76, (320, 240)


class Trial(NamedTuple):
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


def pictures(study: Study) -> None:
    every = list(trials(study))
    sides: dict[str, Callable[[Path], Path]] = {
        "Photo": Path,
        "Clip": lambda photo: clip_of(photo, study.work / "clips"),
    }
    table = []
    for name, side_of in sides.items():
        summaries = study.uss.batch([trial.document for trial in every], [side_of(trial.photo) for trial in every])
        hits = np.array([trial.is_hit(summary) for trial, summary in zip(every, summaries, strict=True)])
        table.append([name, len(hits), mean_with_interval(100 * hits.reshape(-1, 4).mean(1), ".0f")])
    print(f"\n### dishes\n\n{markdown_table(['Side', 'Trials', 'About the pictured recipe, %'], table)}")
