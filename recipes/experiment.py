"""What every data set recipe does once its files are prepared: train, tune, decode and score."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from tqdm import tqdm
from typer import Argument, Option

from topicsum.common.checkpoint import read_config
from topicsum.common.data.dataset import Dataset, write_rows
from topicsum.common.errors import InputError
from topicsum.common.search import Decoding
from topicsum.common.settings import read_yaml
from topicsum.evaluation.benchmarking import benchmark
from topicsum.evaluation.comparison import Comparison, Entry
from topicsum.kinds import class_of
from topicsum.training.config import config_values, merged
from topicsum.training.run import train

SYSTEMS = Path(__file__).parent / "systems"
LENGTH_PENALTIES = (0.6, 0.8, 1.0)

Config = Annotated[str, Option(help="paper, tiny, or a YAML file.")]
Systems = Annotated[
    str, Option(help="With commas: the model, names in recipes/systems, and any system of `benchmark`.")
]
Overrides = Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Changes to every config.")]
TestRows = Annotated[int | None, Option(help="Score only the first rows.")]

_BARE: dict[str, Any] = {"select": False, "ground": False, "precision": "float32"}


def write_once(path: Path, rows: Iterable[Mapping[str, Any]]) -> Path:
    if not path.exists():
        write_rows(path, tqdm(rows, path.name, unit="row", delay=1))
    return path


def config_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.yaml" if (folder / f"{name}.yaml").exists() else Path(name)


@dataclass
class Experiment:
    config: Path
    work: Path
    train: Path
    valid: Path
    test: Dataset
    overrides: Sequence[str] = ()

    def run(self, systems: str, changes: Mapping[str, Sequence[str]] = {}) -> Comparison:
        """Each is tested against the first. `changes` gives further systems, as overrides of the recipe's model."""
        entries = []
        for name in (name.strip() for name in systems.split(",")):
            if config := self._config_of(name, changes):
                entries.append(self._score(name, train(config).parent))
            else:
                entries += benchmark(self.test, [name], self.work / "test").entries
        comparison = Comparison(str(self.test.source), entries)
        comparison.save(self.work, "results")
        print(comparison)
        return comparison

    def _config_of(self, name: str, changes: Mapping[str, Sequence[str]]) -> dict[str, Any] | None:
        """A system takes the recipe's settings, as far as its kind of model has them, and then its own."""
        values = config_values(self.config, [*self.overrides, *changes.get(name, ())])
        own_kind = values.get("kind", "uss")
        if (SYSTEMS / f"{name}.yaml").exists():
            own = read_yaml(SYSTEMS / f"{name}.yaml")
            if "kind" not in own and own_kind != "uss":
                raise InputError(f"{name}: an ablation of USS, which this recipe does not train")
            known = class_of(own.get("kind", own_kind)).Config.model_fields
            values["model"] = {key: value for key, value in values.get("model", {}).items() if key in known}
            values = merged(values, own)
        elif name != own_kind and name not in changes:
            return None
        data = {"train": str(self.train), "valid": str(self.valid)}
        return merged(values, {"output": str(self.work / name), "data": data})

    def _score(self, name: str, run: Path) -> Entry:
        """The bare model's test scores, averaged over the run's best checkpoints."""
        decoding = self._tuned(run)
        entries = benchmark(
            self.test, sorted((run / "checkpoints").iterdir()), run / "test", decoding=decoding, **_BARE
        ).entries
        first = entries[0]
        rows = {metric: np.mean([entry.scores.rows[metric] for entry in entries], 0) for metric in first.scores.rows}
        scores = replace(first.scores, rows=rows, signature=f"{first.scores.signature}|checkpoints:{len(entries)}")
        return replace(first, name=name, scores=scores)

    def _tuned(self, run: Path) -> Decoding | None:
        if read_config(run / "best").decoding.beam == 1:
            return None
        rows = Dataset(self.valid, limit=read_yaml(run / "run.yaml")["data"].get("valid_rows", 200))

        def quality(decoding: Decoding) -> float:
            scores = benchmark(rows, [run / "best"], run / "tuning", decoding=decoding, **_BARE).entries[0].scores
            return sum(scores[metric] or 0 for metric in ("rouge1", "rouge2", "rougeLsum"))

        return max((Decoding(length_penalty=penalty) for penalty in LENGTH_PENALTIES), key=quality)
