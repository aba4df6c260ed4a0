"""The default USS on news and meetings, with a side, without one, and with an unrelated one."""

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from statistics import fmean

import regex

from recipes.experiment import write_once
from recipes.results.study import Study, mean_with_interval, mean_words, records
from topicsum import evaluate
from topicsum.common.data.dataset import Dataset
from topicsum.common.hub import transformers_folder
from topicsum.common.text.sentences import split_sentences
from topicsum.evaluation.tables import markdown_table

SETS = ("cnndm", "newts", "qmsum")

_TAGGER = "dslim/bert-base-NER"


def focus(study: Study, predictions: Path) -> str:
    """ROUGE-1 against the asked topic's summary, less that against the other topic's."""
    asked, other = (
        evaluate(predictions, study.valid("newts", summary=column), bertscore=False).rows["rouge1"]
        for column in ("summary", "other_summary")
    )
    return mean_with_interval((asked - other).reshape(-1, 2).mean(1))  # An article's two rows are one sample.


def text_sides(study: Study) -> None:
    for name in SETS:
        rows = study.valid(name)
        ours = study.summaries(name, rows, study.uss)
        words = mean_words(ours)
        baselines = ["lead3", f"lead@{words}", "query3", f"query@{words}", "lexrank3", "textrank3", "oracle"]
        baselines = [system for system in baselines if name != "qmsum" or "rank" not in system]
        systems: dict[str, str | Path] = {"uss": ours, "bart-large-cnn": study.bart(name, rows)}
        comparison = study.compare(name, rows, systems | dict(zip(baselines, baselines, strict=True)))
        if name == "newts":
            margins = [[entry.name, focus(study, entry.predictions)] for entry in comparison.entries[:6]]
            print("\n" + markdown_table(["System", "Asked topic less the other, ROUGE-1"], margins))


def all_of_newts(study: Study) -> None:
    """Three quarters of these rows were used in tuning."""
    whole = Study(study.data, study.work, every_row=True)
    rows = whole.valid("newts")
    ours = whole.summaries("newts-all", rows, study.uss)
    whole.compare("newts, all rows", rows, {"uss": ours, "lead3": "lead3", "lead, as long": f"lead@{mean_words(ours)}"})
    print(f"\nAsked topic less the other: {focus(whole, ours)}")


def unrelated_sides(study: Study) -> None:
    """News gets meetings' queries, and meetings get news topics."""
    for name, donor in (("cnndm", "qmsum"), ("qmsum", "newts")):
        rows, sides = study.valid(name), cycle(example.side for example in study.valid(donor))
        plain = [{"id": row.id, "document": row.documents, "summary": row.references} for row in rows]
        variants = {"no side": plain, "unrelated side": [row | {"side": next(sides)} for row in plain]}
        systems = {}
        for label, variant in variants.items():
            key = name if (name, label) == ("cnndm", "no side") else f"{name}-{label.replace(' ', '-')}"
            systems[label] = study.summaries(
                key, Dataset(write_once(study.work / "data" / f"{key}.jsonl", variant)), study.uss
            )
        study.compare(f"{name} with an unrelated side", rows, systems)


def facts(study: Study) -> None:
    """Names come from a tagger and numbers from a pattern, so the check shares nothing with the pipeline's guard."""
    from transformers import pipeline

    tagger = pipeline("token-classification", transformers_folder(_TAGGER), aggregation_strategy="first")

    def squashed(text: str) -> str:
        return regex.sub(r"\W+", "", text.casefold())

    def lacking(summary: str, source: str) -> Iterator[str]:
        names = [word for entity in tagger(summary) for word in summary[entity["start"] : entity["end"]].split()]
        numbers = {squashed(number) for number in regex.findall(r"\d+(?:[.,]\d+)*", source)}
        yield from (name for name in names if squashed(name.removesuffix("'s")) not in squashed(source))
        yield from (number for number in regex.findall(r"\d+(?:[.,]\d+)*", summary) if squashed(number) not in numbers)

    table = []
    for name in (*SETS, "wikipedia-film"):
        if not (path := study.work / "ours" / f"{name}.jsonl").exists():
            continue
        outputs = records(path)
        sources = [
            " ".join([*map(str, row.documents), *row.side[: name.startswith("wiki")]]) for row in study.valid(name)
        ]
        found = [list(lacking(row["summary"], source)) for row, source in zip(outputs, sources, strict=True)]
        replaced = fmean(bool(sentence["reason"]) for row in outputs for sentence in row["sentences"])
        copied = [
            squashed(sentence) in squashed(source)
            for row, source in zip(outputs, sources, strict=True)
            for sentence in split_sentences(row["summary"])
        ]
        which = ", ".join(word for words in found for word in words)
        table.append([name, len(outputs), sum(map(bool, found)), which, f"{replaced:.1%}", f"{fmean(copied):.0%}"])
    header = ["Data", "Summaries", "With a name or number that the source lacks", "Which"]
    header += ["Sentences replaced", "Sentences that are one unbroken run of the source"]
    print(f"\n### Facts\n\n{markdown_table(header, table)}")
