"""The data that shipped weights may learn from: the `train` rows of five sources, each a folder under one root."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from recipes.default.sides import Article, Row
from topicsum.common.data.rows import read_rows

DOMAINS = ("film", "company", "animal")


def rows_of(root: Path, name: str, split: str) -> list[Row]:
    return [row.values for row in read_rows(root / name / f"{split}.jsonl.gz", ())]


@dataclass
class Corpus:
    root: Path

    def train(self, name: str) -> list[Row]:
        return rows_of(self.root, name, "train")

    @cached_property
    def news(self) -> list[Article]:
        return [Article(row["document"], row["summary"].splitlines()) for row in self.train("cnn")]

    @cached_property
    def encyclopedia(self) -> list[Row]:
        rows = [row for domain in DOMAINS for row in self.train(f"wikipedia-{domain}")]
        return [row for row in rows if any(section["paragraphs"] for section in row["sections"])]

    @cached_property
    def papers(self) -> list[Row]:
        return self.train("scitldr")

    @cached_property
    def dishes(self) -> list[Row]:
        folder = (self.root / "dishes").resolve()
        return [row | {"images": [str(folder / name) for name in row["images"]]} for row in self.train("dishes")]
