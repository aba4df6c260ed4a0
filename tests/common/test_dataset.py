import csv
import gzip
import io
import json
import random
import tracemalloc

import pyarrow
import pytest
from pyarrow import parquet

from tests.tiny import write_jsonl
from topicsum import Dataset, InputError

PIECES = ["café", 'say "hi"', "a,b", "x;y", "line\nbreak", "€5", "tab\there", "=1+1", "word"]


def random_rows(seed):
    chance = random.Random(seed)
    return [
        {"id": f"{number:03}", **{name: " ".join(chance.choices(PIECES, k=8)) for name in ("document", "summary")}}
        for number in range(5)
    ]


def contents(path, **options):
    return [{"id": e.id, "document": e.documents[0], "summary": e.references[0]} for e in Dataset(path, **options)]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_csv_as_spreadsheets_save_it(tmp_path, seed, encoding, delimiter):
    rows, buffer = random_rows(seed), io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(
        [["ID", "Document ", "Summary"], *(r.values() for r in rows), [""] * 3]
    )
    (tmp_path / "a.csv").write_bytes(buffer.getvalue().encode(encoding))
    assert contents(tmp_path / "a.csv") == rows


def test_jsonl_gzip_and_parquet_agree(tmp_path):
    rows = random_rows(0)
    plain = write_jsonl(tmp_path / "a.jsonl", rows)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf" + plain.read_bytes().replace(b"\n", b"\r\n")))
    parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet")
    assert contents(plain) == contents(tmp_path / "a.jsonl.gz") == contents(tmp_path / "a.parquet") == rows


def test_a_hub_data_set(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    write_jsonl(tmp_path / "set" / "test.jsonl", random_rows(1))
    assert contents(f"hf:{tmp_path / 'set'}:test") == random_rows(1)


def test_columns_references_and_media_paths(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"article": ["A", "B"], "summary": ["x", "y"], "images": "img\\a.png"}])
    (example,) = Dataset(path, {"document": "article"})
    assert (example.id, example.documents, example.references) == ("1", ("A", "B"), ("x", "y"))
    assert example.images == (tmp_path / "img" / "a.png",)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"document": "a"}\n\n{"document": ', r"a.jsonl, line 3: not one JSON object"),
        (
            "a.jsonl",
            '{"id": 1, "document": "a"}\n{"id": "1", "document": "b"}',
            "line 2: the id '1' is already on line 1",
        ),
        ("a.jsonl", '{"text": "a"}', "line 1: no 'document' column among text"),
        ("a.jsonl", '{"document": 5}', "line 1: document must be text"),
        ("a.csv", 'id,document\n1,"two\nlines"\n2,a,b', "line 4: 3 cells under 2 columns"),
        ("a.csv", 'id,document\n1,"never closed\n2,b', "line 2: a quote"),
        ("a.parquet", "text", "not a readable Parquet file"),
        ("a.jsonl.gz", "text", "cannot be read"),
        ("a.xlsx", "text", "not a data set"),
    ],
)
def test_a_bad_row_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        Dataset(tmp_path / name).count()


def test_it_streams(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text("".join(json.dumps({"id": n, "document": "word " * 200}) + "\n" for n in range(20_000)))
    Dataset(path, limit=1).count()
    tracemalloc.start()
    assert Dataset(path).count() == 20_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 10


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_is_refused_with_the_reason(tmp_path, indent):
    (tmp_path / "a.json").write_text(json.dumps([{"document": "One."}], indent=indent))
    with pytest.raises(InputError, match=r"line 1: a JSON array.*JSON Lines"):
        Dataset(tmp_path / "a.json").count()
