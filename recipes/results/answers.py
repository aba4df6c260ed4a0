"""Whether the default answers what was asked, and refuses what its sources do not answer."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import Any

import regex

from recipes.default.corpus import rows_of
from recipes.experiment import write_once
from recipes.results.study import Study, mean_with_interval, mean_words, records
from topicsum.baselines.extractive import Extractive, query_similarity
from topicsum.common.data.dataset import Dataset
from topicsum.common.text.words import count_words, first_words, terms
from topicsum.evaluation.tables import markdown_table

Row = dict[str, Any]

_WITHIN = 90  # words of a summary that count
_ANSWER_WORDS = 60
_WINDOW = 280
_OUTCOME_REQUEST = "decisions and action items"
_HEADER = ["Measure", "Rows", "topicsum, %", "Plain similarity, %", "Words"]


def matches(row: Row, text: str) -> bool:
    def has(pattern: str) -> bool:
        return bool(regex.search(pattern, " ".join(text.split()), regex.IGNORECASE))

    return all(map(has, row["must"])) and not any(map(has, row["must_not"]))


def holds_answer(row: Row, text: str) -> bool:
    """Half of the word pairs of the marked answer's start or, of a very short one, half of its words."""
    answer, own = terms(first_words(row["summary"], _ANSWER_WORDS)), terms(text)
    wanted, held = (set(answer), set(own)) if len(answer) < 5 else (set(pairwise(answer)), set(pairwise(own)))
    return 2 * len(wanted & held) >= len(wanted)


def answers(study: Study) -> None:
    def measure(
        title: str, name: str, counts: Callable[[Row], bool], is_right: Callable[[Row, str], bool]
    ) -> list[Any]:
        trials = [trial for trial in _trials(study, name) if counts(trial[0])]
        words = round(sum(count_words(own["summary"]) for _, own, _ in trials) / len(trials))
        ours = [own["answered"] and is_right(row, first_words(own["summary"], _WITHIN)) for row, own, _ in trials]
        plain = [is_right(row, first_words(text, _WITHIN)) for row, _, text in trials]
        return [title, len(trials), _percent(ours), _percent(plain), words]

    table = [
        measure("documents: questions answered", "documents", lambda row: row["answerable"] and row["side"], matches),
        measure("documents: the gist, with no side", "documents", lambda row: not row["side"], matches),
        measure("contracts: holds the marked answer", "contracts", bool, holds_answer),
        measure("qasper: holds the marked answer", "qasper", bool, holds_answer),
    ]
    for name in ("documents", "clapnq", "contracts", "qasper"):
        asked = [(row, own) for row, own, _ in _trials(study, name) if row["side"]]
        for answerable in (False, True):
            if refused := [not own["answered"] for row, own in asked if row.get("answerable", True) == answerable]:
                title = f"{name}: {'answerable' if answerable else 'unanswerable'} questions refused"
                table.append([title, len(refused), _percent(refused), "0", ""])
    print(f"\n### Questions\n\n{markdown_table(_HEADER, table)}")


def _trials(study: Study, name: str) -> list[tuple[Row, Row, str]]:
    """Each row, with our prediction and that of plain similarity at our mean length."""
    rows = study.valid(name)
    ours = records(study.summaries(name, rows, study.uss))
    lengths = [count_words(own["summary"]) for own in ours if own["answered"]]
    baseline = Extractive(query_similarity, None, round(sum(lengths) / len(lengths)))
    plain = write_once(study.work / "plain" / f"{name}.jsonl", ({"summary": baseline([row])[0]} for row in rows))
    return list(zip(rows_of(study.data, name, "valid"), ours, (row["summary"] for row in records(plain)), strict=True))


def meeting_evidence(study: Study) -> None:
    """The share of a query's evidence turns that a quoted summary of 280 words cites, for every second row."""

    def shares() -> Iterator[Row]:
        baseline = Extractive(query_similarity, None, _WINDOW)
        rows = zip(rows_of(study.data, "meetings", "valid"), study.valid("meetings"), strict=True)
        for row, example in islice(rows, 0, None, 2):
            wanted = {piece["line"] for support in row.get("support") or () for piece in support["evidence"]}
            if not (row.get("lines") and wanted):
                continue
            summary = study.uss(example.documents, example.sides, max_words=_WINDOW, wording="quote")
            lines = summary.documents[0].split("\n")
            starts = list(accumulate(len(line) + 1 for line in lines))
            cited = {bisect_right(starts, span.start) for own in summary.sentences for span in own.sources}
            plain = [own for own in baseline.sentences_of(example) if count_words(own) > 3]
            held = {number for number in wanted if any(own in " ".join(lines[number].split()) for own in plain)}
            yield {
                "ours": len(cited & wanted) / len(wanted),
                "plain": len(held) / len(wanted),
                "words": count_words(summary.text),
            }

    found = records(write_once(study.work / "meeting-evidence.jsonl", shares()))
    cells = [_percent([row[key] for row in found]) for key in ("ours", "plain")]
    words = round(sum(row["words"] for row in found) / len(found))
    print(f"\n### Evidence\n\n{markdown_table(_HEADER, [['meetings: evidence turns', len(found), *cells, words]])}")


def minutes(study: Study) -> None:
    """A request for decisions and action items, against the minutes' own."""
    rows = []
    for row in rows_of(study.data, "meetings", "valid-minutes"):
        if outcomes := [support["sentence"] for support in row["support"] if support.get("part") == "outcome"]:
            file = str((study.data / "meetings" / row["file"]).resolve())
            rows.append({"id": row["id"], "file": file, "summary": " ".join(outcomes)})
    plain = Dataset(write_once(study.work / "data" / "minutes.jsonl", rows))
    asked = Dataset(write_once(study.work / "data" / "outcomes.jsonl", (r | {"side": _OUTCOME_REQUEST} for r in rows)))
    ours = study.summaries("outcomes", asked, study.uss)
    systems: dict[str, str | Path] = {"no side": study.summaries("minutes", plain, study.uss), _OUTCOME_REQUEST: ours}
    study.compare("minutes", asked, systems | {"plain similarity": f"query@{mean_words(ours)}"})


def other_languages(study: Study) -> None:
    for name in ("orangesum", "thucnews"):
        rows = study.valid(name)
        ours = study.summaries(name, rows, study.uss)
        study.compare(name, rows, {"uss": ours} | {s: f"{s}@{mean_words(ours)}" for s in ("query", "lead")})


def _percent(values: Sequence[float]) -> str:
    return mean_with_interval([100 * value for value in values], ".0f")
