"""Reads filled-in rating sheets back."""

import json
import math
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from openpyxl import load_workbook
from scipy.stats import ttest_rel

from topicsum.common.errors import InputError, blame
from topicsum.evaluation.rating_sheets import ANSWER_SCORE, KEY, PROTOCOLS, QUALITY, QUESTIONS
from topicsum.evaluation.statistics import fleiss_kappa
from topicsum.evaluation.tables import markdown_table


def score_sheets(folder: Path) -> dict[str, Any]:
    """For each scale: Fleiss' kappa, and each system's mean with a paired t-test against the first, by document."""
    with blame(folder / KEY, "not the key of exported sheets", OSError, ValueError, KeyError, TypeError):
        key = json.loads((folder / KEY).read_bytes())
        protocol, systems, items = PROTOCOLS[key["protocol"]], key["systems"], key["items"]
    books = sorted(path for path in (folder / "sheets").glob("*.xlsx") if not path.name.startswith(("~$", ".")))
    if not books:
        raise InputError(f"{folder / 'sheets'}: holds no .xlsx workbook")
    raters = {book: _read_cells(book) for book in books}
    scales = dict.fromkeys(protocol.scales, (QUALITY, protocol.grades))
    results = {}
    for scale, (sheet, grades) in (scales | {ANSWER_SCORE: (QUESTIONS, protocol.answer_grades)}).items():
        if not (names := [name for name, item in items.items() if item[0] == sheet]):
            continue
        ratings = np.array(
            [[_grade(cells, book, name, scale, grades) for book, cells in raters.items()] for name in names]
        )
        by_system: dict[str, dict[str, list[float]]] = {system: defaultdict(list) for system in systems}
        for name, rating in zip(names, ratings.mean(1), strict=True):
            by_system[items[name][1]][items[name][2]].append(rating)
        means = {system: [np.mean(rows[row]) for row in sorted(rows)] for system, rows in by_system.items()}
        results[scale] = {
            "kappa": fleiss_kappa(ratings),
            "systems": {
                system: {
                    "mean": float(np.mean(np.concatenate(list(rows.values())))),
                    "p": _p(means[system], means[systems[0]]),
                }
                for system, rows in by_system.items()
            },
        }
    return results


def ratings_table(results: dict[str, Any]) -> str:
    def shown(figures: dict[str, Any]) -> str:
        return f"{figures['mean']:.2f}" + ("" if figures["p"] is None else f" (p {figures['p']:.3f})")

    systems = next(iter(results.values()))["systems"]
    rows = [[system, *(shown(scale["systems"][system]) for scale in results.values())] for system in systems]
    kappas = ["" if scale["kappa"] is None else f"{scale['kappa']:.2f}" for scale in results.values()]
    return markdown_table(["System", *results], [*rows, ["Fleiss' kappa", *kappas]])


def _read_cells(path: Path) -> dict[tuple[str, str], Any]:
    """By item and column, so that rows may be sorted and columns moved."""
    with blame(path, "not a readable workbook", Exception):
        book = load_workbook(path, data_only=True)
    cells: dict[tuple[str, str], Any] = {}
    for sheet in book:
        header, *rows = list(sheet.values) or [()]
        for row in rows:
            values = dict(zip((str(name).strip() for name in header), row, strict=False))
            cells |= {(str(values.get("Item")).strip(), column): value for column, value in values.items()}
    return cells


def _grade(cells: dict[tuple[str, str], Any], book: Path, item: str, scale: str, grades: tuple[float, ...]) -> float:
    value = cells.get((item, scale))
    for grade in grades:
        if str(value).strip().replace(",", ".") in (str(grade), str(float(grade))):
            return grade
    problem = "is not filled in" if value is None else f"is {value!r}, not one of {', '.join(map(str, grades))}"
    raise InputError(f"{book}, {item}: {scale} {problem}")


def _p(own: list[Any], first: list[Any]) -> float | None:
    with warnings.catch_warnings(action="ignore"):  # for equal ratings, where the test is undefined
        p = float(ttest_rel(own, first).pvalue)
    return None if math.isnan(p) else p
