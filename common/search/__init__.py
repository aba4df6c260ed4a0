"""One batched search for every decoder."""

from collections.abc import Sequence

from topicsum.common.search.beam import beam_search
from topicsum.common.search.greedy import greedy_search
from topicsum.common.search.task import Decoding, Stepper, Task

__all__ = ["Decoding", "Stepper", "Task", "search"]


def search(stepper: Stepper, tasks: Sequence[Task], prefix: list[int], end: int, decoding: Decoding) -> list[list[int]]:
    """The tokens that follow `prefix` for each task, without the `end` token."""
    run = greedy_search if decoding.beam == 1 else beam_search
    return run(stepper, tasks, prefix, end, decoding)
