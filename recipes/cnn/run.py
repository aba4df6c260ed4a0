"""CNN with captions (SideNet's release): python -m recipes.cnn.run RELEASE STORIES WORDS."""

from collections.abc import Iterator
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from recipes import experiment
from recipes.experiment import Experiment, config_path, write_once
from topicsum.cli.errors import run_command
from topicsum.common.data.dataset import Dataset
from topicsum.common.data.rows import open_text
from topicsum.common.errors import InputError, blame

SPLITS = ("training", "validation", "test")


def read_words(path: Path) -> list[str]:
    """By id: padding, unknown, then the word2vec file's rows after its header."""
    with open_text(path) as file:
        return ["", "", *[line.partition(" ")[0] for line in file][1:]]


def read_records(path: Path, words: list[str]) -> Iterator[tuple[str, list[str]]]:
    with open_text(path) as file:
        for filled, lines in groupby(map(str.strip, file), bool):
            if filled:
                name, *rows = lines
                with blame(f"{path}, {name}", "not ids of the word file", ValueError, IndexError):
                    texts = [" ".join(filter(None, (words[int(word)] for word in row.split()))) for row in rows]
                yield Path(name).name.removesuffix(".summary.final"), list(filter(None, texts))


def read_summary(release: Path, stories: Path, split: str, story: str) -> str:
    gold = [folder / f"gold-cnn-{split}-org" / f"{story}.gold" for folder in (release, release / "cnn")]
    with open_text(path := next((path for path in gold if path.exists()), stories / f"{story}.story")) as file:
        text = file.read()
    lines = text.split("@highlight")[1:] if path.suffix == ".story" else text.splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))


def read_split(release: Path, stories: Path, words: list[str], split: str) -> Iterator[dict[str, Any]]:
    documents, images = (read_records(release / "cnn" / f"{split}.org_ent.{part}", words) for part in ("doc", "image"))
    for (story, sentences), (other, captions) in zip_longest(documents, images, fillvalue=("its end", [])):
        if story != other:
            raise InputError(f"{release}: the {split} files are out of step, at {story} and {other}")
        if sentences and (summary := read_summary(release, stories, split, story)):
            yield {"id": story, "document": "\n\n".join(sentences), "side": captions, "summary": summary}


def main(
    release: Annotated[Path, Argument(help="Holds cnn/ and the gold-cnn-* folders.")],
    stories: Annotated[Path, Argument(help="The CNN .story files, for the training summaries.")],
    words: Annotated[Path, Argument(help="The release's word2vec text file.")],
    overrides: experiment.Overrides = None,
    config: experiment.Config = "paper",
    systems: experiment.Systems = "bertsumabs-concat,uss,bertsumabs,bertsumext,sidenet,lead3",
    work: Path = Path("runs/cnn"),
    test_rows: experiment.TestRows = None,
) -> None:
    vocabulary = read_words(words)
    train, valid, test = (
        write_once(work / "data" / f"{split}.jsonl", read_split(release, stories, vocabulary, split))
        for split in SPLITS
    )
    rows = Dataset(test, limit=test_rows)
    Experiment(config_path(Path(__file__).parent, config), work, train, valid, rows, overrides or ()).run(systems)


if __name__ == "__main__":
    run_command(main)
