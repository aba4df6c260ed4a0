"""A predictions file: one JSON object a row, with `id` and either `summary` or `error`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from topicsum.common.data.dataset import as_id, claim_id
from topicsum.common.data.rows import read_rows
from topicsum.common.data.table import DiskTable
from topicsum.common.errors import InputError, blame
from topicsum.summary import Summary


def prediction_row(row_id: str, result: str | Summary) -> dict[str, Any]:
    if isinstance(result, str):
        return {"id": row_id, "summary": result}
    nearest = [
        asdict(span) | {"text": result.documents[span.document][span.start : span.end]} for span in result.nearest
    ]
    sides = [asdict(side) for side in result.sides]
    return {"id": row_id, "summary": result.text, "answered": result.answered, "nearest": nearest, "sides": sides}


def read_predictions(path: Path) -> DiskTable:
    """Each row's summary by id, or False for a row that failed."""
    summaries, places = DiskTable(), DiskTable()
    for row in read_rows(path, ("summary",)):
        place = f"{path}, {row.place}"
        if "id" not in row.values or not ("summary" in row.values or row.values.get("error")):
            raise InputError(f"{place}: a prediction needs an id and a summary, but has {', '.join(row.values)}")
        row_id, summary = as_id(row.values["id"], place), row.values.get("summary")
        claim_id(places, row_id, path, row.place)
        if not isinstance(summary, str | None):
            raise InputError(f"{place}: the summary must be text, not {type(summary).__name__}")
        summaries[row_id] = False if row.values.get("error") or summary is None else summary
    return summaries


def record_path(predictions: Path) -> Path:
    return predictions.with_name(f"{predictions.name}.run.json")


def read_record(predictions: Path) -> dict[str, Any]:
    """What `predict` noted beside the file: its settings and speed. Empty for another program's output."""
    path = record_path(predictions)
    if not path.exists():
        return {}
    with blame(path, "not a run's record", OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
