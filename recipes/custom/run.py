"""Compares USS with baselines on your own rows: python -m recipes.custom.run TRAIN VALID TEST."""

from pathlib import Path

from recipes import experiment
from recipes.experiment import Experiment, config_path
from topicsum.cli.errors import run_command
from topicsum.common.data.dataset import Dataset


def main(
    train: Path,
    valid: Path,
    test: Path,
    overrides: experiment.Overrides = None,
    config: str = "finetune",
    systems: experiment.Systems = "prepended,backbone,uss,lead3",
    work: Path = Path("runs/compare"),
    test_rows: experiment.TestRows = None,
) -> None:
    rows = Dataset(test, limit=test_rows)
    Experiment(config_path(Path(__file__).parent, config), work, train, valid, rows, overrides or ()).run(systems)


if __name__ == "__main__":
    run_command(main)
