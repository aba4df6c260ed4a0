"""Length-bucketed batches, in an order that depends only on the seed, so that a run can resume anywhere."""

from collections.abc import Sequence

import numpy as np

_BUCKET = 32  # batches whose rows are sorted by length together


class Batches:
    def __init__(self, lengths: Sequence[int], size: int, seed: int) -> None:
        self._lengths, self._size, self._seed = np.asarray(lengths), size, seed
        self.per_epoch = -(-len(lengths) // size)
        self._epoch, self._order = -1, list[list[int]]()

    def __getitem__(self, number: int) -> list[int]:
        """The rows of the run's `number`th batch."""
        epoch, place = divmod(number, self.per_epoch)
        if epoch != self._epoch:
            self._epoch, self._order = epoch, self._shuffled(epoch)
        return self._order[place]

    def _shuffled(self, epoch: int) -> list[list[int]]:
        random = np.random.default_rng([self._seed, epoch])
        rows, span = random.permutation(len(self._lengths)), self._size * _BUCKET
        batches = []
        for start in range(0, len(rows), span):
            bucket = rows[start : start + span]
            bucket = bucket[self._lengths[bucket].argsort(kind="stable")].tolist()
            batches += [bucket[first : first + self._size] for first in range(0, len(bucket), self._size)]
        return [batches[index] for index in random.permutation(len(batches))]
