"""Greedy search that checks a draft in each pass, and keeps the part that it would have chosen anyway."""

from collections.abc import Sequence

import torch

from topicsum.common.search.task import Decoding, Stepper, Task


def greedy_search(
    stepper: Stepper, tasks: Sequence[Task], prefix: list[int], end: int, decoding: Decoding
) -> list[list[int]]:
    draft_size = decoding.draft if all(task.source for task in tasks) else 0
    outputs: list[list[int]] = [[] for _ in tasks]
    live = list(range(len(tasks)))

    def accept(index: int, logits: torch.Tensor, draft: list[int]) -> bool:
        """Extend one output by logits [1 + draft, V], and say whether it goes on."""
        task, tokens = tasks[index], outputs[index]
        for scores, guess in zip(logits.numpy(), [*draft, None], strict=True):  # numpy is faster on single rows
            scores[task.forbidden(prefix, tokens, end, decoding.block_trigrams)] = -torch.inf
            if task.copy_bonus:
                scores[task.favoured(tokens)] += task.copy_bonus
            token = int(scores.argmax())
            if token == end:
                return False
            tokens.append(token)
            if task.is_over(tokens):
                return False
            if token != guess:
                break
        return True

    while live:
        lengths = [len(outputs[index]) for index in live]
        drafts = [tasks[index].copier.draft(outputs[index], draft_size) for index in live]
        fed = [(outputs[index][-1:] or prefix) + draft for index, draft in zip(live, drafts, strict=True)]
        logits = stepper.step(torch.tensor(fed))[:, -1 - draft_size :].float().cpu()
        going = [row for row, index in enumerate(live) if accept(index, logits[row], drafts[row])]
        if draft_size:
            gains = [len(outputs[index]) - length for index, length in zip(live, lengths, strict=True)]
            stepper.rewind([1 + draft_size - gain for gain in gains])
        if 0 < len(going) < len(live):
            stepper.keep(going)
        live = [live[row] for row in going]
    return outputs
