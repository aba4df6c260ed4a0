"""WikiCatSum, both stages of TWAG: python -m recipes.wikicatsum.run RELEASE --domain film."""

from pathlib import Path
from typing import Annotated

import regex
from typer import Argument, Option

from recipes import experiment
from recipes.experiment import Experiment, config_path, write_once
from recipes.wikicatsum.release import SPLITS, in_release_style, read_split
from topicsum.cli.errors import run_command
from topicsum.common.data.dataset import Dataset
from topicsum.training.detector_data import write_detector_data
from topicsum.training.run import train

HERE = Path(__file__).parent

_PAPER_HEADINGS = 20


def train_detector(config: Path, articles: Path, pages: Path, domain: str, headings: int, work: Path) -> Path:
    data, output = work / "data" / f"paragraphs-{headings}.jsonl", work / f"detector-{headings}"
    if not data.exists():
        write_detector_data(articles, domain, data, pages, headings, in_release_style)
    return train(config, [f"output={output}", f"data.train={data}", f"model.scheme={domain}"])


def main(
    release: Annotated[str, Argument(help="Holds film/, company/ and animal/. Or hf:GEM/wiki_cat_sum.")],
    overrides: experiment.Overrides = None,
    domain: Annotated[list[str] | None, Option(help="By default all three.")] = None,
    articles: Annotated[Path | None, Option(help="For the detector. By default train.TitleText.txt.")] = None,
    config: experiment.Config = "paper",
    detector_config: Annotated[str | None, Option(help="By default paper-detector or tiny-detector.")] = None,
    systems: Annotated[
        str, Option(help="With commas. Also hard, for hard topics, and headings10 or headings30.")
    ] = "bart-base,twag,hard,tf-s2s,lead3",
    work: Path = Path("runs/wikicatsum"),
    test_rows: experiment.TestRows = None,
) -> None:
    stage_one = config_path(HERE, detector_config or ("tiny-detector" if config == "tiny" else "paper-detector"))
    counts = {_PAPER_HEADINGS, *map(int, regex.findall(r"\bheadings(\d+)", systems))}
    for name in domain or ("film", "company", "animal"):
        folder, corpus = work / name, articles or Path(release, name, "train.TitleText.txt")
        training, valid, test = (
            write_once(folder / "data" / f"{split}.jsonl", read_split(release, name, split)) for split in SPLITS
        )
        changes = {
            f"headings{count}": [f"model.detector={train_detector(stage_one, corpus, training, name, count, folder)}"]
            for count in sorted(counts)
        }
        settings = [*changes[f"headings{_PAPER_HEADINGS}"], *(overrides or ())]
        trial = Experiment(config_path(HERE, config), folder, training, valid, Dataset(test, limit=test_rows), settings)
        trial.run(systems, changes | {"hard": ["model.hard_topics=true"]})


if __name__ == "__main__":
    run_command(main)
