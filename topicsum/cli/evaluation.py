"""`topicsum predict`, `evaluate` and `benchmark`."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from topicsum.cli import options

_OVERRIDES = ("max_words", "sentences", "wording", "writer", "select", "ground", "domain", "precision", "device")


def predict(
    data: options.Data,
    output: Annotated[Path, Option("--output", "-o", metavar="OUT.jsonl")],
    model: options.Model = "uss",
    columns: options.Columns = None,
    limit: options.Limit = None,
    max_words: options.MaxWords = None,
    sentences: options.Sentences = None,
    wording: options.Wording = None,
    writer: options.Writer = None,
    decoding: options.Search = None,
    select: options.Select = None,
    ground: options.Ground = None,
    domain: options.Domain = None,
    precision: options.Precision = None,
    device: options.Device = None,
) -> None:
    """Summarize every row of a data set. Run it again to resume. The status is 1 if a row failed."""
    overrides = _overrides(locals())
    from topicsum.evaluation.predicting import predict

    result = predict(options.dataset(data, columns, limit), output, model, **overrides)
    if result.failed:
        _warn([f'{result.failed} of {result.rows} rows failed; see their "error" field in {output}'])
        raise Exit(1)


def evaluate(
    predictions: Annotated[Path, Argument(metavar="OUT.jsonl", help="Rows with id and summary.")],
    data: options.Data,
    columns: options.Columns = None,
    limit: options.Limit = None,
    bertscore: options.BertScore = True,
    bertscore_model: options.BertScoreModel = None,
    faithfulness: options.Faithfulness = False,
    as_json: options.Json = False,
) -> None:
    """Score predictions. Rows that are missing or failed score 0, and make the status 1."""
    from topicsum.evaluation.comparison import with_interval
    from topicsum.evaluation.scoring import METRICS, evaluate
    from topicsum.evaluation.tables import markdown_table

    scores = evaluate(
        predictions,
        options.dataset(data, columns, limit),
        bertscore=bertscore_model or bertscore,
        faithfulness=faithfulness,
    )
    if as_json:
        print(json.dumps(scores.to_dict(), indent=2))
    else:
        rows = [
            [metric, with_interval(scores[metric], scores.interval(metric), ".4f" if metric == "bertscore" else ".2f")]
            for metric in METRICS
            if scores[metric] is not None
        ]
        print(markdown_table(["Metric", "Mean (95% interval)"], rows), scores.signature, sep="\n\n")
    _warn(scores.warnings())
    if scores.missing or scores.failed:
        raise Exit(1)


def benchmark(
    data: options.Data,
    systems: Annotated[
        str, Option(help="With commas: names such as lead3, bart or uss@40, checkpoints and prediction files.")
    ] = "lead3,uss",
    output: Annotated[Path, Option("--output", "-o", help="For predictions and reports.")] = Path("runs/benchmark"),
    columns: options.Columns = None,
    limit: options.Limit = None,
    bertscore: options.BertScore = False,
    bertscore_model: options.BertScoreModel = None,
    faithfulness: options.Faithfulness = False,
    max_words: options.MaxWords = None,
    sentences: options.Sentences = None,
    wording: options.Wording = None,
    writer: options.Writer = None,
    decoding: options.Search = None,
    select: options.Select = None,
    ground: options.Ground = None,
    domain: options.Domain = None,
    precision: options.Precision = None,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Compare systems on a data set. Each is tested against the first."""
    overrides = _overrides(locals())
    from topicsum.evaluation.benchmarking import benchmark

    rows = options.dataset(data, columns, limit)
    result = benchmark(
        rows, systems, output, bertscore=bertscore_model or bertscore, faithfulness=faithfulness, **overrides
    )
    if result.files:
        print(json.dumps(result.to_dict(), indent=2) if as_json else result)
        print("Wrote", ", ".join(map(str, result.files)), file=sys.stderr)
        _warn(result.warnings())
    if any(entry.scores.missing or entry.scores.failed for entry in result.entries):
        raise Exit(1)


def _overrides(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: arguments[name] for name in _OVERRIDES} | {"decoding": options.decoding(arguments["decoding"])}


def _warn(lines: Iterable[str]) -> None:
    for line in lines:
        print(f"warning: {line}", file=sys.stderr)
