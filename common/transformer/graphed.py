"""The stepper for a GPU, where launching kernels costs more than running them: each step replays a CUDA graph."""

from collections.abc import Sequence

import torch
from torch import Tensor

from topicsum.common.transformer.decoder import Decoder, Memory
from topicsum.common.transformer.stepper import Predict, TransformerStepper


class GraphedStepper(TransformerStepper):
    """A graph needs fixed shapes, so a finished document's rows stay in the batch, unread."""

    def __init__(self, predict: Predict, decoder: Decoder, memories: Sequence[Memory], capacity: int) -> None:
        super().__init__(predict, decoder, memories, capacity)
        self._live = list(range(len(memories)))  # where each of the search's rows is
        self._shape: torch.Size | None = None  # of the last step
        self._captured: tuple[torch.cuda.CUDAGraph, Tensor, Tensor, Tensor] | None = None

    def step(self, tokens: Tensor) -> Tensor:
        everyone = tokens.new_zeros(len(self._documents), tokens.shape[1])
        everyone[self._live] = tokens
        filled = torch.zeros_like(self._filled)
        filled[self._live] = self._filled[self._live]
        self._filled = filled  # so that finished rows never run past the cache
        return super().step(everyone)[self._live]

    def keep(self, rows: list[int]) -> None:
        origins = [self._live[row] for row in rows]
        documents = dict.fromkeys(self._documents[origin] for origin in origins)
        places = [place for place, document in enumerate(self._documents) if document in documents]
        if len(places) == len(origins):
            moved = dict(zip(places, origins, strict=True))
            super().keep([moved.get(place, place) for place in range(len(self._documents))])
            self._live = places
        else:  # A beam has widened.
            super().keep(origins)
            self._live, self._shape = list(range(len(origins))), None

    def rewind(self, counts: list[int]) -> None:
        by_place = dict(zip(self._live, counts, strict=True))
        super().rewind([by_place.get(place, 0) for place in range(len(self._documents))])

    def _run(self, tokens: Tensor, positions: Tensor) -> Tensor:
        if tokens.shape != self._shape or not tokens.is_cuda:
            # The first step of each shape runs as usual, which also lets the libraries set themselves up.
            self._shape, self._captured = tokens.shape, None
            return self._predict_on(tokens, positions)
        with torch.cuda.device(tokens.device):
            if self._captured is None:
                graph, inputs = torch.cuda.CUDAGraph(), (tokens.clone(), positions.clone())
                with torch.cuda.graph(graph, stream=torch.cuda.Stream(), capture_error_mode="thread_local"):
                    self._captured = graph, *inputs, self._predict_on(*inputs)
            graph, own_tokens, own_positions, logits = self._captured
            own_tokens.copy_(tokens)
            own_positions.copy_(positions)
            graph.replay()
        return logits
