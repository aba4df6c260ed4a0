import itertools
import random

import pytest
import torch

from topicsum.common.search import Decoding, Task, search
from topicsum.common.search.beam import beam_search

SIZE, END, BEGIN = 5, 0, 1


def logits_after(seed, tokens):
    return 2 * torch.randn(SIZE, generator=torch.Generator().manual_seed(hash((seed, *tokens)) % 2**31))


class RandomModel:
    def __init__(self, seeds):
        self.rows = [(seed, ()) for seed in seeds]

    def step(self, tokens):
        logits = [
            torch.stack([logits_after(seed, (*past, *fed[: place + 1])) for place in range(len(fed))])
            for (seed, past), fed in zip(self.rows, tokens.tolist(), strict=True)
        ]
        self.rows = [(seed, (*past, *fed)) for (seed, past), fed in zip(self.rows, tokens.tolist(), strict=True)]
        return torch.stack(logits)

    def keep(self, rows):
        self.rows = [self.rows[row] for row in rows]

    def rewind(self, counts):
        self.rows = [(seed, past[: len(past) - count]) for (seed, past), count in zip(self.rows, counts, strict=True)]


def run(seeds, tasks, **options):
    return search(RandomModel(seeds), tasks, [BEGIN], END, Decoding(**options))


@pytest.mark.parametrize("seed", range(25))
def test_limits_blocking_drafts_and_batches(seed):
    chance = random.Random(seed)
    seeds = [3 * seed + row for row in range(3)]
    tasks = [
        Task(chance.randint(0, 5), chance.randint(6, 12), chance.choices(range(1, SIZE), k=30), copy_bonus=bonus)
        for bonus in (0, 0, 2)
    ]
    for beam in (1, 3):
        outputs = run(seeds, tasks, beam=beam, draft=chance.randint(1, 6))
        assert outputs == [run([own], [task], beam=beam, draft=0)[0] for own, task in zip(seeds, tasks, strict=True)]
        for task, tokens in zip(tasks, outputs, strict=True):
            trigrams = list(zip(tokens, tokens[1:], tokens[2:], strict=False))
            assert task.shortest <= len(tokens) <= task.longest
            assert len(set(trigrams)) == len(trigrams)
    assert beam_search(RandomModel(seeds), tasks, [BEGIN], END, Decoding()) == run(seeds, tasks)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("alpha", [0, 0.8, 3])
def test_a_wide_beam_finds_the_best_by_wu_penalty(seed, alpha):
    def score(tokens):
        steps = [logits_after(seed, (BEGIN, *tokens[:place])).log_softmax(0)[t] for place, t in enumerate(tokens)]
        return sum(steps) / ((5 + len(tokens)) / 6) ** alpha

    words = range(2, SIZE)
    ended = [(*body, END) for size in range(3) for body in itertools.product(words, repeat=size)]
    best = max([*ended, *itertools.product(words, repeat=3)], key=score)
    (found,) = run([seed], [Task(0, 3, banned=[BEGIN])], beam=64, length_penalty=alpha, block_trigrams=False)
    assert found == [token for token in best if token != END]


@pytest.mark.parametrize("beam", [1, 3])
def test_a_large_bonus_copies_the_source(beam):
    source = [2, 3, 2, 4, 4, 3]
    assert run([1], [Task(6, 6, source)], beam=beam) != [source]
    assert run([1], [Task(6, 6, source, copy_bonus=99)], beam=beam) in ([source], [[2, 4, 4, 3, 2, 3]])


def test_a_task_may_end_itself():
    assert len(run([1], [Task(9, 20, enough=lambda tokens: len(tokens) == 4)])[0]) == 4
