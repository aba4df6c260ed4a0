"""Exports the papers' human evaluation as blind, shuffled workbooks."""

import json
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import regex
from openpyxl import Workbook
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet.datavalidation import DataValidation

from topicsum.common.data.dataset import Dataset, Example, as_id
from topicsum.common.data.rows import read_rows
from topicsum.common.errors import InputError
from topicsum.common.files import atomic
from topicsum.evaluation.benchmarking import Systems, labelled
from topicsum.evaluation.predictions import read_predictions
from topicsum.reading.documents import read_documents

KEY = "key.json"
QUALITY, QUESTIONS, ANSWER_SCORE = "Quality", "Questions", "Correct"

_LONGEST_CELL = 32_000
_NOT_IN_XML = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Protocol(NamedTuple):
    scales: tuple[str, ...]
    grades: tuple[float, ...]
    answer_grades: tuple[float, ...]
    guide: tuple[str, ...]


PROTOCOLS = {
    "uss": Protocol(
        ("Informativeness", "Coherence", "Succinctness"),
        (1, 2, 3),
        (0, 1),
        (
            "Quality: give each summary 1 (worst) to 3 (best) on each scale.",
            "Informativeness: it gives the main facts. Coherence: it reads well. Succinctness: it does not repeat.",
            "Questions: answer from the summary alone. Give 1 if that matches the expected answer, and 0 if not.",
        ),
    ),
    "twag": Protocol(
        ("Completeness", "Fluency", "Succinctness"),
        (1, 2, 3, 4, 5),
        (0, 0.1, 0.5, 1),
        (
            "Quality: give each summary 1 (worst) to 5 (best) on each scale.",
            "Completeness: it says enough. Fluency: it reads well. Succinctness: it does not repeat.",
            "Questions: answer from the summary alone. Right is 1, partly right 0.5, wrong 0.1, no answer 0.",
        ),
    ),
}


def export_sheets(
    data: Dataset,
    systems: Systems,
    output: Path,
    *,
    protocol: str = "uss",
    questions: Path | None = None,
    rows: int = 30,
    raters: int = 3,
    seed: int = 0,
) -> list[Path]:
    if protocol not in PROTOCOLS:
        raise InputError(f"protocol: {protocol!r} is not {' or '.join(PROTOCOLS)}")
    if output.exists():
        raise InputError(f"{output}: already exists, and may hold ratings; choose another folder")
    outputs = {label: read_predictions(Path(path)) for label, path in labelled(systems).items()}
    asked, chance = _read_questions(questions) if questions else {}, random.Random(seed)
    ids = [example.id for example in data if not asked or example.id in asked]
    if not ids:
        raise InputError(f"{questions}: none of its ids is in the data")
    sampled = set(chance.sample(ids, min(rows, len(ids))))

    items: list[tuple[str, str, str, list[str]]] = []  # sheet, system, row id, cells
    for example in (example for example in data if example.id in sampled):
        for label, summaries in outputs.items():
            if not isinstance(summary := summaries.get(example.id), str):
                raise InputError(f"{label}: no summary for the row {example.id!r}")
            items.append((QUALITY, label, example.id, [_source_of(example), " ".join(example.side), summary]))
            items += [(QUESTIONS, label, example.id, [summary, *pair]) for pair in asked.get(example.id, ())]
    chance.shuffle(items)  # so that an item's number tells nothing
    named = {f"item-{number}": item for number, item in enumerate(items, 1)}
    names = [f"rater-{number}.xlsx" for number in range(1, raters + 1)]
    with atomic(output) as scratch:
        (scratch / "sheets").mkdir(parents=True)
        for name in names:
            order = chance.sample(list(named), len(named))
            _workbook([(item, named[item][0], named[item][3]) for item in order], PROTOCOLS[protocol]).save(
                scratch / "sheets" / name
            )
        key = {
            "protocol": protocol,
            "systems": list(outputs),
            "items": {name: item[:3] for name, item in named.items()},
        }
        (scratch / KEY).write_text(json.dumps(key, indent=1), encoding="ascii")
    return [output / "sheets" / name for name in names]


def _source_of(example: Example) -> str:
    return "\n\n".join(document.text for document in read_documents(example.documents))


def _read_questions(path: Path) -> dict[str, list[tuple[str, str]]]:
    asked = defaultdict(list)
    for row in read_rows(path, ("question",)):
        if lacking := [name for name in ("id", "question", "answer") if row.values.get(name) in (None, "")]:
            raise InputError(f"{path}, {row.place}: no {lacking[0]}")
        row_id = as_id(row.values["id"], f"{path}, {row.place}")
        asked[row_id].append((str(row.values["question"]), str(row.values["answer"])))
    return dict(asked)


def _workbook(items: Sequence[tuple[str, str, list[str]]], protocol: Protocol) -> Workbook:
    book = Workbook()
    book.remove(book.worksheets[0])
    _add_sheet(book, "Guide", {"How to rate": 120}, [[line] for line in protocol.guide], (), ())
    layouts = (
        (QUALITY, {"Document": 90, "Side": 25, "Summary": 60}, protocol.scales, protocol.grades),
        (QUESTIONS, {"Summary": 70, "Question": 40, "Expected answer": 30}, (ANSWER_SCORE,), protocol.answer_grades),
    )
    for title, widths, scales, grades in layouts:
        if rows := [[name, *cells] for name, sheet, cells in items if sheet == title]:
            _add_sheet(book, title, {"Item": 10} | widths, rows, scales, grades)
    return book


def _add_sheet(
    book: Workbook,
    title: str,
    widths: dict[str, int],
    rows: list[list[str]],
    scales: Sequence[str],
    grades: Sequence[float],
) -> None:
    sheet: Any = book.create_sheet(title)
    sheet.append([*widths, *scales])
    sheet.freeze_panes = "A2"
    for cell in sheet[1]:
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = widths.get(cell.value, 17)
    for number, row in enumerate(rows, 2):
        for column, text in enumerate(row, 1):
            shown = text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]} [cut: a cell holds no more]"
            cell = sheet.cell(number, column, _NOT_IN_XML.sub(" ", shown))
            cell.data_type, cell.number_format = "s", "@"  # never a formula, whatever it starts with
            cell.alignment = Alignment(wrap_text=True, vertical="top")
    if scales:
        choice = DataValidation(type="list", formula1=f'"{",".join(map(str, grades))}"', showErrorMessage=True)
        corners = sheet.cell(2, len(widths) + 1), sheet.cell(len(rows) + 1, len(widths) + len(scales))
        choice.add(":".join(cell.coordinate for cell in corners))
        sheet.add_data_validation(choice)
