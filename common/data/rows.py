"""Streams the rows of a JSONL, CSV or Parquet file, or of a Hub data set, each with its place."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from topicsum.common.errors import InputError, blame, import_extra
from topicsum.common.files import require_file
from topicsum.common.text.encoding import encoding_of

HUB_PREFIX = "hf:"

_BLOCK = 1 << 18
_HEADER_SEARCH = 20  # lines
_LONGEST_CELL = 1 << 27


class Row(NamedTuple):
    place: str  # "line 3" or "row 3"
    values: dict[str, Any]  # by folded column name


def fold(column: object) -> str:
    return str(column).strip().casefold()


def read_rows(source: str | Path, key_columns: Iterable[str]) -> Iterator[Row]:
    """`key_columns` tell a CSV's header from any title above it: it holds one of them."""
    if isinstance(source, str) and source.startswith(HUB_PREFIX):
        return _numbered(_hub_rows(source))
    path = Path(source)
    require_file(path)
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind in (".jsonl", ".json", ".ndjson"):
        return _json_rows(path)
    if kind in (".csv", ".tsv"):
        return _csv_rows(path, {fold(column) for column in key_columns})
    if kind == ".parquet":
        return _numbered(_parquet_rows(path))
    raise InputError(f"{path}: not a data set; use .jsonl, .csv or .tsv (gzipped or not), or .parquet")


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    with (
        blame(path, "cannot be read", OSError, EOFError, zlib.error),
        blame(path, "mixes encodings; save it as UTF-8", UnicodeError),
        gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file,
    ):
        # ASCII says nothing about the encoding.
        blocks = iter(lambda: file.read(_BLOCK), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"") + file.read(_BLOCK)
        file.seek(0)
        yield io.TextIOWrapper(file, encoding_of(sample, path))


def _numbered(records: Iterable[dict[str, Any]]) -> Iterator[Row]:
    for number, record in enumerate(records, 1):
        yield Row(f"row {number}", {fold(column): value for column, value in record.items()})


def _json_rows(path: Path) -> Iterator[Row]:
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            if line.lstrip().startswith("["):
                raise InputError(
                    f"{path}, line {number}: a JSON array, but rows are read one at a time, so each must be an object "
                    "on a line of its own (JSON Lines). `jq -c '.[]'` converts it"
                )
            with blame(f"{path}, line {number}", "not one JSON object a line", ValueError, RecursionError):
                record = json.loads(line, strict=False)
            if not isinstance(record, dict):
                raise InputError(f"{path}, line {number}: expected a JSON object, not a {type(record).__name__}")
            yield Row(f"line {number}", {fold(column): value for column, value in record.items()})


def _csv_rows(path: Path, key_columns: set[str]) -> Iterator[Row]:
    csv.field_size_limit(_LONGEST_CELL)
    with open_text(path) as file:
        opening = list(islice(file, _HEADER_SEARCH))
        skipped, delimiter, header = _find_header(path, opening, key_columns)
        reader = csv.reader(chain(opening[skipped:], file), delimiter=delimiter, strict=True, skipinitialspace=True)
        while True:
            place = f"line {skipped + reader.line_num + 1}"
            with blame(f"{path}, {place}", "a quote is misplaced or never closed", csv.Error):
                cells = next(reader, None)
            if cells is None:
                return
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"{path}, {place}: {len(cells)} cells under {len(header)} columns; is a cell unquoted?"
                )
            if any(cell.strip() for cell in cells) and not key_columns.intersection(header[: len(cells)]):
                raise InputError(f"{path}, {place}: only {len(cells)} cells under {len(header)} columns")
            if any(cell.strip() for cell in cells) and [fold(cell) for cell in cells] != header:
                yield Row(place, dict(zip(header, chain(cells, [""] * len(header)), strict=False)))


def _find_header(path: Path, lines: list[str], key_columns: set[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            header = [fold(cell) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
            if key_columns.intersection(header):
                if repeated := sorted({column for column in header if column and header.count(column) > 1}):
                    raise InputError(f"{path}, line {number}: the column {repeated[0]!r} appears twice")
                return number, delimiter, header
    wanted = " or ".join(map(repr, sorted(key_columns)))
    raise InputError(f"{path}: no header with a {wanted} column; the file starts with {''.join(lines)[:80]!r}")


def _parquet_rows(path: Path) -> Iterator[dict[str, Any]]:
    from pyarrow import ArrowException, parquet

    with (
        blame(path, "not a readable Parquet file", ArrowException, OSError),
        parquet.ParquetFile(path, buffer_size=_BLOCK, pre_buffer=False) as file,
    ):
        for batch in file.iter_batches(batch_size=256):
            yield from batch.to_pylist()


def _hub_rows(source: str) -> Iterator[dict[str, Any]]:
    name, *rest = source.removeprefix(HUB_PREFIX).split(":")
    if len(rest) not in (1, 2):
        raise InputError(f"{source}: write a Hub data set as hf:NAME:SPLIT or hf:NAME:CONFIG:SPLIT")
    datasets = import_extra("datasets", "datasets")
    with blame(source, "cannot be loaded", Exception):
        yield from datasets.load_dataset(name, *rest[:-1], split=rest[-1], streaming=True)
