"""Runs the pointer-generator for the shared search: every sentence of every document in one batch."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import torch
from torch import Tensor

from topicsum.common.pointer.decoder import Copyable, PointerDecoder
from topicsum.common.pointer.lexicon import BEGIN, END, PAD, UNKNOWN
from topicsum.common.search import Decoding, Task, search


def decode_sentences(
    decoder: PointerDecoder, starts: Sequence[Tensor], sources: Sequence[Copyable], longest: int, decoding: Decoding
) -> list[list[list[int]]]:
    """For each document, the extended ids of one sentence for each row of its `starts` [sentences, hidden]."""
    task = Task(max(1, decoding.min_tokens), decoding.max_tokens or longest, banned=(PAD, UNKNOWN, BEGIN))
    stepper = PointerStepper(decoder, starts, sources)
    sentences = iter(search(stepper, [task] * sum(map(len, starts)), [BEGIN], END, decoding))
    return [list(islice(sentences, len(rows))) for rows in starts]


class PointerStepper:
    def __init__(self, decoder: PointerDecoder, starts: Sequence[Tensor], sources: Sequence[Copyable]) -> None:
        self._decoder, self._sources = decoder, sources
        self._state = torch.cat(list(starts))
        self._documents = [document for document, rows in enumerate(starts) for _ in rows]  # of each row
        self._coverage = torch.zeros(len(self._state), max(len(s.ids) for s in sources), device=self._state.device)

    def step(self, tokens: Tensor) -> Tensor:
        decoder, counts = self._decoder, Counter(self._documents)
        sources, sizes = [self._sources[document] for document in counts], list(counts.values())
        last = tokens[:, -1].to(self._state.device).split(sizes)
        inputs = torch.cat([decoder.embed(ids, source) for ids, source in zip(last, sources, strict=True)])
        self._state = decoder.gru(inputs[:, None], self._state[None])[1][0]
        mixtures = []
        by_document = (part.split(sizes) for part in (inputs, self._state, self._coverage))
        for source, own_inputs, states, coverage in zip(sources, *by_document, strict=True):
            covered = coverage[:, : len(source.ids)]
            attention = decoder.attend(states, source, covered)
            covered += attention
            mixtures.append(decoder.mixture(own_inputs, states, attention, source))
        return decoder.distribution(mixtures, sources).log_()[:, None]

    def keep(self, rows: list[int]) -> None:
        self._state, self._coverage = self._state[rows], self._coverage[rows]
        self._documents = [self._documents[row] for row in rows]

    def rewind(self, counts: list[int]) -> None:
        raise TypeError("a recurrent state cannot be rewound, so its tasks take no drafts")
