"""Timing, and the rows of the speed table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

import torch

from topicsum.common.data.dataset import Dataset, Example
from topicsum.common.text.words import count_words
from topicsum.evaluation.rouge import rouge

HEADER = ["Work", "System", "Seconds", "Times ours", "Words", "ROUGE-1 / -2 / -Lsum", "Peak MB"]


@dataclass
class Timing:
    seconds: float
    outputs: list[Any] = field(default_factory=list)
    megabytes: float | None = None


def examples(data: Path, name: str, count: int, skip: int = 0) -> list[Example]:
    return list(Dataset(data / name / "valid.jsonl.gz", limit=skip + count))[skip:]


def timed(work: Callable[[], Any]) -> Timing:
    started = time.perf_counter()
    result = work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return Timing(time.perf_counter() - started, [result])


def best_of(count: int, work: Callable[[], Any]) -> Timing:
    return min((timed(work) for _ in range(count)), key=lambda timing: timing.seconds)


def in_turn(systems: Mapping[str, Callable[[Any], Any]], items: Sequence[Any], warm_up: Any) -> dict[str, Timing]:
    """Mean seconds an item. The systems take turns, so that a slow spell of the machine hits them all."""
    for system in systems.values():
        system(warm_up)
    totals = {name: Timing(0) for name in systems}
    for item in items:
        for name, system in systems.items():
            time.sleep(0.05)  # The last system's threads are still spinning.
            timing = timed(partial(system, item))
            totals[name].seconds += timing.seconds / len(items)
            totals[name].outputs += timing.outputs
    return totals


def fresh_process(*arguments: str | Path, runs: int = 3) -> Timing:
    """The median time of a Python command, and its peak memory."""
    # A child's peak starts from its parent's, so it is started by a small process.
    launcher = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command, environment = [sys.executable, "-c", launcher, *map(str, arguments)], os.environ | {"TQDM_DISABLE": "1"}
    results = [subprocess.check_output(command, env=environment).split() for _ in range(runs)]
    unit = 1 if sys.platform == "darwin" else 1024
    return Timing(
        median(float(seconds) for seconds, _ in results), [], max(int(peak) for _, peak in results) * unit / 1e6
    )


def rows_of(work: str, timings: Mapping[str, Timing], references: Sequence[Example] = ()) -> list[list[str]]:
    """Ratios are to the first."""
    ours, rows = next(iter(timings.values())), []
    for name, timing in timings.items():
        texts = [output for output in timing.outputs if isinstance(output, str)]
        scores = [rouge(text, example.references) for text, example in zip(texts, references, strict=False)]
        rows.append(
            [
                work if timing is ours else "",
                name,
                f"{timing.seconds:.3f}",
                "" if timing is ours else f"{timing.seconds / ours.seconds:.2f}",
                f"{fmean(map(count_words, texts)):.0f}" if texts else "",
                " / ".join(
                    f"{fmean(s[key] for s in scores):.1f}" for key in ("rouge1", "rouge2", "rougeLsum") if scores
                ),
                f"{timing.megabytes:.0f}" if timing.megabytes else "",
            ]
        )
    return rows
