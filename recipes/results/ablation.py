"""What each trained part of the default USS adds."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from recipes.default.corpus import Corpus
from recipes.default.uss_stages import train_salience
from recipes.results.pictures import trials
from recipes.results.study import Study, mean_with_interval
from recipes.results.text_sides import focus
from topicsum import Summarizer, Summary
from topicsum.evaluation.rouge import rouge
from topicsum.evaluation.tables import markdown_table
from topicsum.kinds import SHIPPED
from topicsum.pipeline.draft import Draft, Job
from topicsum.pipeline.finish import finish
from topicsum.pipeline.length import DEFAULT_WORDS, Length
from topicsum.pipeline.material import Material
from topicsum.pipeline.select import Selector, Weights

_SHORT_RUN = ["data.train_rows=4000"]
_VARIANTS = {
    "default": [],
    "no-utm": ["model.unified_topics=false"],
    "no-graph": ["model.graph.layers=0"],
    "no-triplet": ["model.triplet_weight=0"],
}


class Rule(Selector):
    """Untrained: similarity to the side, centrality and position."""

    def weigh(self, material: Material) -> Weights:
        vectors = material.features.vectors
        scores = 4 * vectors @ functional.normalize(vectors.mean(0), dim=0) - 0.5 * torch.arange(len(vectors)).log1p()
        cues = self.cues(material, self.bridge(material))
        for cue in cues:
            scores += 10 * vectors @ cue.vector
        return Weights(scores.softmax(0), bool(cues))


def selector_ablation(study: Study) -> None:
    """Each selector's best sentences are quoted, so that the writer is no part of the difference."""
    corpus, work = Corpus(study.data), Path("runs/default")
    selectors = {
        name: Selector(train_salience(corpus, work, f"ablation-{name}", [*_SHORT_RUN, *changes]))
        for name, changes in _VARIANTS.items()
    }
    selectors["rule"] = Rule(SHIPPED / "salience")
    encoder = selectors["rule"].image_encoder

    def extracts(material: Material) -> list[Summary]:
        job = Job(material, Length.default(DEFAULT_WORDS, material.words))
        return [finish(job, Draft([], selector.weigh(material).ranked()), False) for selector in selectors.values()]

    columns = {}  # [samples, selectors]
    for name in ("cnndm", "newts", "qmsum"):
        rows = list(study.valid(name))
        texts = [[summary.text for summary in extracts(Material(row.documents, row.sides, encoder))] for row in rows]

        def scores(references: list[tuple[str, ...]], texts: list[list[str]] = texts) -> np.ndarray:
            return np.array(
                [[rouge(t, own)["rouge1"] for t in row] for row, own in zip(texts, references, strict=True)]
            )

        columns[name] = scores([row.references for row in rows])
        if name == "newts":
            other = scores([row.references for row in study.valid(name, summary="other_summary")])
            columns["newts focus"] = (columns[name] - other).reshape(-1, 2, len(selectors)).mean(1)
    hits = [[t.is_hit(summary) for summary in extracts(Material(t.document, t.photo, encoder))] for t in trials(study)]
    columns["dishes, %"] = 100 * np.array(hits).reshape(-1, 4, len(selectors)).mean(1)

    table = [["default", *(f"{values[:, 0].mean():.1f}" for values in columns.values())]]
    for place, name in list(enumerate(selectors))[1:]:
        table.append([name, *(mean_with_interval(values[:, place] - values[:, 0]) for values in columns.values())])
    print(f"\n### Selector ablation\n\n{markdown_table(['Selector', *columns], table)}")


def writer_ablation(study: Study) -> None:
    closed, rows = Summarizer("uss"), study.valid("newts")
    for name, weight in closed.model.named_parameters():
        if name.endswith("gate"):
            weight.data.zero_()
    without = study.summaries("newts-closed", rows, closed)
    systems = {"uss": study.summaries("newts", rows, study.uss), "gates closed": without}
    study.compare("The writer's gates on newts", rows, systems)
    print(f"\nFocus with the gates closed: {focus(study, without)}")
