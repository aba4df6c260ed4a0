"""`topicsum human export` and `topicsum human score`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from topicsum.cli import options
from topicsum.cli.errors import new_app

app = new_app()


@app.callback(no_args_is_help=True)
def _about() -> None:
    """Export blind rating sheets, and score them once they are filled in."""


@app.command()
def export(
    data: options.Data,
    systems: Annotated[str, Option(help="Prediction files with commas between, each perhaps as LABEL=FILE.")],
    output: Annotated[Path, Option("--output", "-o", help="A new folder.")],
    protocol: Annotated[str, Option(help="Whose scales to use: uss or twag.")] = "uss",
    questions: Annotated[Path | None, Option(help="Rows with id, question and answer, for question answering.")] = None,
    rows: Annotated[int, Option(min=1, help="How many to sample.")] = 30,
    raters: Annotated[int, Option(min=1)] = 3,
    seed: int = 0,
    columns: options.Columns = None,
) -> None:
    """Write a shuffled workbook for each rater, and a key that they must not see."""
    from topicsum.evaluation.rating_sheets import export_sheets

    dataset = options.dataset(data, columns, None)
    sheets = export_sheets(
        dataset, systems, output, protocol=protocol, questions=questions, rows=rows, raters=raters, seed=seed
    )
    print(*sheets, sep="\n")


@app.command()
def score(
    folder: Annotated[Path, Argument(help="As exported, with the sheets filled in.")], as_json: options.Json = False
) -> None:
    """Means, Fleiss' kappa, and paired t-tests against the first system."""
    from topicsum.evaluation.ratings import ratings_table, score_sheets

    results = score_sheets(folder)
    print(json.dumps(results, indent=2, ensure_ascii=False) if as_json else ratings_table(results))
