"""Reads WikiCatSum: the original files, or the Hub copy."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

from topicsum.common.data.rows import HUB_PREFIX, open_text, read_rows
from topicsum.common.errors import InputError
from topicsum.common.pointer.lexicon import split_words

SPLITS = ("train", "valid", "test")


def in_release_style(text: str) -> str:
    """Lower-cased and tokenized, so that a detector cannot tell topics from NOISE by their style."""
    return " ".join(split_words(text.lower()))


def read_split(release: str, domain: str, split: str) -> Iterator[dict[str, Any]]:
    records = (
        _from_hub(release, domain, split)
        if release.startswith(HUB_PREFIX)
        else _from_files(Path(release, domain), split)
    )
    for number, title, paragraphs, sentences in records:
        paragraphs, sentences = ([text.strip() for text in texts if text.strip()] for texts in (paragraphs, sentences))
        if paragraphs and sentences:
            yield {"id": number, "document": paragraphs, "side": title.strip(), "summary": "\n".join(sentences)}


def _from_files(folder: Path, split: str) -> Iterator[tuple[int, str, list[str], list[str]]]:
    log = folder / ("ignoredIndices.log" if split == "train" else f"{split}_ignoredIndices.log")
    ignored = set(log.read_text(encoding="utf-8-sig").split()) if log.exists() else set()
    with open_text(folder / f"{split}.src") as sources, open_text(folder / f"{split}.tgt") as targets:
        for number, (source, target) in enumerate(zip_longest(sources, targets)):
            if source is None or target is None:
                raise InputError(f"{folder}: {split}.src and {split}.tgt have different numbers of lines")
            if str(number) not in ignored:
                title, _, body = source.rpartition("<EOT>")
                yield number, title, body.split("<EOP>"), target.replace("<EOP>", "<SNT>").split("<SNT>")


def _from_hub(name: str, domain: str, split: str) -> Iterator[tuple[int, str, list[str], list[str]]]:
    for number, row in enumerate(read_rows(f"{name}:{domain}:{'validation' if split == 'valid' else split}", ())):
        yield number, row.values["title"] or "", row.values["paragraphs"], row.values["summary"]["text"]
