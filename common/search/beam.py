"""Beam search. A task ends once `beam` of its hypotheses have."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from topicsum.common.search.task import Decoding, Stepper, Task


class _Hypothesis(NamedTuple):
    score: float
    tokens: list[int]
    row: int  # in the stepper, before this hypothesis' last token


def beam_search(
    stepper: Stepper, tasks: Sequence[Task], prefix: list[int], end: int, decoding: Decoding
) -> list[list[int]]:
    beams = {index: [_Hypothesis(0.0, [], index)] for index in range(len(tasks))}
    finished: list[list[_Hypothesis]] = [[] for _ in tasks]
    while beams:
        rows = [(tasks[index], hypothesis) for index, beam in beams.items() for hypothesis in beam]
        fed = torch.tensor([hypothesis.tokens[-1:] or prefix for _, hypothesis in rows])
        logits = stepper.step(fed)[:, -1].float()  # [rows, V]
        for own, (task, hypothesis) in zip(logits, rows, strict=True):
            if task.copy_bonus:
                own[task.favoured(hypothesis.tokens)] += task.copy_bonus
        scores = logits.log_softmax(-1)
        forbidden = [
            row * scores.shape[1] + token
            for row, (task, hypothesis) in enumerate(rows)
            for token in task.forbidden(prefix, hypothesis.tokens, end, decoding.block_trigrams)
        ]
        scores.view(-1)[forbidden] = -torch.inf
        best, tokens = (part.tolist() for part in scores.topk(min(decoding.beam + 1, scores.shape[1])))

        first = 0
        for index, beam in list(beams.items()):
            candidates = [
                _Hypothesis(hypothesis.score + score, [*hypothesis.tokens, token], row)
                for row, hypothesis in enumerate(beam, first)
                for score, token in zip(best[row], tokens[row], strict=True)
            ]
            first += len(beam)
            beams[index] = _advance(tasks[index], candidates, finished[index], end, decoding.beam)
            if not beams[index]:
                del beams[index]
        if beams:
            stepper.keep([hypothesis.row for beam in beams.values() for hypothesis in beam])

    def penalized(hypothesis: _Hypothesis) -> float:
        return float(hypothesis.score / ((5 + len(hypothesis.tokens)) / 6) ** decoding.length_penalty)

    return [[token for token in max(ended, key=penalized).tokens if token != end] for ended in finished]


def _advance(
    task: Task, candidates: list[_Hypothesis], finished: list[_Hypothesis], end: int, width: int
) -> list[_Hypothesis]:
    """The next beam, or none if the task is over. Candidates that end go to `finished`."""
    beam: list[_Hypothesis] = []
    for rank, candidate in enumerate(sorted(candidates, key=lambda candidate: -candidate.score)):
        if len(beam) == width or (candidate.score == -torch.inf and (beam or finished)):
            break
        if candidate.tokens[-1] != end and not task.is_over(candidate.tokens):
            beam.append(candidate)
        elif rank < width:
            finished.append(candidate)
    if len(finished) >= width or not beam:
        return []
    # Every task must keep the same number of rows.
    return beam + [beam[0]._replace(score=-torch.inf)] * (width - len(beam))
