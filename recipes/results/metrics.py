"""Our metrics against the libraries that they rest on, on real pairs."""

import numpy as np

from recipes.results.study import Study, records
from topicsum.evaluation.bertscore import BertScore, default_model
from topicsum.evaluation.rouge import VARIANTS, one_sentence_a_line, rouge


def agreement(study: Study) -> None:
    from bert_score import BERTScorer
    from rouge_score.rouge_scorer import RougeScorer
    from transformers import AutoTokenizer

    rows = study.valid("cnndm")
    summaries = [row["summary"] for row in records(study.bart("cnndm", rows))]
    references = [example.references[0] for example in rows]
    plain, unequal = RougeScorer(VARIANTS, use_stemmer=True), []
    for summary, reference in zip(summaries, references, strict=True):
        theirs = plain.score(one_sentence_a_line(reference), one_sentence_a_line(summary))
        if any(abs(100 * theirs[name].fmeasure - value) > 1e-9 for name, value in rouge(summary, [reference]).items()):
            unequal.append(summary + reference)
    print(f"\n### Metrics\n\nROUGE differs from rouge-score on {len(unequal)} of {len(summaries)} pairs.")
    print(f"{sum(not text.isascii() for text in unequal)} of those hold characters outside ASCII.")

    name = default_model("en")
    ours, library = BertScore(name)(summaries, [[text] for text in references]), BERTScorer(name, num_layers=10)
    for label in ("as installed", "with the prefix space"):
        gap = np.abs(library.score(summaries, references, batch_size=16)[2].numpy() - ours).max()
        print(f"BERTScore differs from bert-score {label} by at most {gap:.1e}.")
        library._tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
