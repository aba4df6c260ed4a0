"""VMSMO (Li et al. 2020), Chinese news with video: python -m recipes.vmsmo.run RELEASE VIDEOS."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from recipes import experiment
from recipes.experiment import Experiment, config_path, write_once
from topicsum.cli.errors import run_command
from topicsum.common.data.dataset import Dataset
from topicsum.common.data.rows import fold, open_text, read_rows
from topicsum.common.errors import InputError, blame
from topicsum.common.media import VIDEO_SUFFIXES
from topicsum.common.media.video import sample_frames

SPLITS = ("train", "valid", "test")


def read_records(path: Path) -> Iterable[dict[str, Any]]:
    """From one array, or from JSON Lines."""
    with open_text(path) as file, blame(path, "not JSON", ValueError):
        if file.read(100).lstrip().startswith("["):
            file.seek(0)
            return [{fold(key): value for key, value in record.items()} for record in json.load(file)]
    return (row.values for row in read_rows(path, ()))


def is_readable(video: Path) -> bool:
    try:
        return bool(next(sample_frames(video, 1)))
    except InputError:
        return False


def read_split(release: Path, videos: Path, split: str) -> Iterator[dict[str, Any]]:
    if not videos.is_dir():
        raise InputError(f"{videos}: not a folder")
    files = {path.stem: path.resolve() for path in videos.iterdir() if path.suffix.lower() in VIDEO_SUFFIXES}
    missing = rows = 0
    for record in read_records(path := release / f"{split}.json"):
        with blame(path, "a record lacks a field", KeyError):
            row = {"id": str(record["id"]), "document": record["content"], "summary": record["title"]}
        if row["document"] and row["summary"]:
            video = files.get(row["id"])
            found = video is not None and is_readable(video)
            missing, rows = missing + (not found), rows + 1
            yield row | ({"video": str(video)} if found else {})
    print(f"{split}: {missing} of {rows} videos are missing or unreadable; those rows have no side", file=sys.stderr)


def main(
    release: Annotated[Path, Argument(help="Holds {train,valid,test}.json.")],
    videos: Annotated[Path, Argument(help="Holds the videos, each named by its ID.")],
    overrides: experiment.Overrides = None,
    config: experiment.Config = "paper",
    systems: experiment.Systems = "bertsumabs-concat,uss,bertsumabs,pointer-generator,lead1",
    work: Path = Path("runs/vmsmo"),
    test_rows: experiment.TestRows = None,
) -> None:
    train, valid, test = (
        write_once(work / "data" / f"{split}.jsonl", read_split(release, videos, split)) for split in SPLITS
    )
    rows = Dataset(test, limit=test_rows)
    Experiment(config_path(Path(__file__).parent, config), work, train, valid, rows, overrides or ()).run(systems)


if __name__ == "__main__":
    run_command(main)
