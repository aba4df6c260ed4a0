"""What each trained part of the default USS adds."""

from pathlib import Path

from recipes.default.corpus import Corpus
from recipes.default.uss_stages import train_salience
from recipes.results.study import Study
from recipes.results.text_sides import SETS, focus
from topicsum import Summarizer

_SHORT_RUN = ["data.train_rows=4000"]
_VARIANTS = {
    "default": [],
    "no-utm": ["model.unified_topics=false"],
    "no-graph": ["model.graph.layers=0"],
    "no-triplet": ["model.triplet_weight=0"],
}


def selector_ablation(study: Study) -> None:
    """Each salience model's units are quoted, so that the writer is no part of the difference."""
    corpus, work = Corpus(study.data), Path("runs/default")
    models = {name: Summarizer("uss") for name in _VARIANTS}
    for name, changes in _VARIANTS.items():
        salience = train_salience(corpus, work, f"ablation-{name}", [*_SHORT_RUN, *changes])
        models[name].pipeline = models[name].pipeline.replace(salience=str(salience.resolve()))
    for data in SETS:
        rows = study.valid(data)
        quoted = {name: study.summaries(f"{data}-{name}", rows, model, "quote") for name, model in models.items()}
        study.compare(f"Selector ablation on {data}", rows, quoted)
        if data == "newts":
            print(*(f"Focus of {name}: {focus(study, path)}" for name, path in quoted.items()), sep="\n")


def writer_ablation(study: Study) -> None:
    """The writer against quoting what it was given."""
    for data in SETS:
        rows = study.valid(data)
        systems = {
            "uss": study.summaries(data, rows, study.uss),
            "quote": study.summaries(f"{data}-quote", rows, study.uss, "quote"),
        }
        study.compare(f"Writing against quoting on {data}", rows, systems)
