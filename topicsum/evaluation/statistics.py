"""Seeded intervals and tests, so that a report is the same every time."""

from collections.abc import Iterator

import numpy as np

RESAMPLES = 2000
_CELLS = 1 << 22  # drawn at a time


def interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of the mean."""
    random = np.random.default_rng(0)
    means = [values[random.integers(len(values), size=shape)].mean(1) for shape in _chunks(len(values))]
    low, high = np.percentile(np.concatenate(means), [2.5, 97.5])
    return float(low), float(high)


def paired_p_value(differences: np.ndarray) -> float:
    """Two-sided, by approximate randomization: how often random signs give as large a mean."""
    random, observed = np.random.default_rng(0), abs(differences.sum()) - 1e-9
    sums = np.concatenate([random.choice((-1, 1), shape) @ differences for shape in _chunks(len(differences))])
    return float((np.sum(np.abs(sums) >= observed) + 1) / (RESAMPLES + 1))


def fleiss_kappa(ratings: np.ndarray) -> float | None:
    """Of [items, raters]. None where it is undefined: with one rater, or one value throughout."""
    raters = ratings.shape[1]
    counts = (ratings[..., None] == np.unique(ratings)).sum(1)  # [items, values]
    if raters < 2 or counts.shape[1] < 2:
        return None
    observed = (counts * (counts - 1)).sum(1).mean() / (raters * (raters - 1))
    expected = np.square(counts.sum(0) / counts.sum()).sum()
    return float((observed - expected) / (1 - expected))


def _chunks(rows: int) -> Iterator[tuple[int, int]]:
    step = max(1, _CELLS // rows)
    return ((min(step, RESAMPLES - start), rows) for start in range(0, RESAMPLES, step))
