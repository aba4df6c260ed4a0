"""The topic predictor (eq. 9 to 14 and 22): plans each sentence's topics, and when to stop."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from topicsum.common.transformer.layers import MASKED, masked_mean


class Plan(NamedTuple):
    mixtures: Tensor  # q_t, [B, steps, K]
    starts: Tensor  # r_t, [B, steps, hidden]
    stop: Tensor  # logits of p_stop, [B, steps]

    def lengths(self) -> list[int]:
        """How many sentences come before p_stop first passes 0.5. At least one."""
        return list((1 + (self.stop[:, 1:] <= 0).cumprod(1).sum(1)).tolist())

    def median_lengths(self) -> list[int]:
        """The same, ending once it is more likely than not that some step so far has stopped."""
        return list((1 + ((-self.stop[:, 1:]).sigmoid().cumprod(1) > 0.5).sum(1)).tolist())

    def stop_loss(self, lengths: Sequence[int]) -> Tensor:
        """Eq. 22, over each abstract's m sentences and the step after them."""
        counts = torch.tensor(lengths, device=self.stop.device)[:, None]
        steps = torch.arange(self.stop.shape[1], device=self.stop.device)
        losses = functional.binary_cross_entropy_with_logits(
            self.stop.float(), (steps >= counts).float(), reduction="none"
        )
        return (losses * (steps <= counts) / (counts + 1)).sum(1).mean()


class TopicPredictor(nn.Module):
    def __init__(self, hidden: int, topics: int, hard: bool = False) -> None:
        super().__init__()
        self.hard = hard
        self.cell = nn.GRUCell(hidden, hidden)
        self.topic = nn.Linear(hidden, topics)
        self.stop = nn.Linear(hidden, 1)

    def forward(self, topics: Tensor, present: Tensor, steps: int) -> Plan:
        state = masked_mean(topics, present)  # h_0
        topical = torch.zeros_like(state)  # e_0
        planned = []
        for _ in range(steps):
            state = self.cell(topical, state)  # eq. 9
            mixture = self.topic(state).float().masked_fill(~present, MASKED).softmax(-1)  # eq. 10
            weights = mixture
            if self.hard:  # eq. 11, with the soft form's gradient
                weights = functional.one_hot(mixture.argmax(-1), mixture.shape[-1]) + (mixture - mixture.detach())
            topical = (weights[:, None].to(topics) @ topics)[:, 0]  # eq. 12
            planned.append((mixture, state + topical, self.stop(state)[:, 0]))  # eq. 13 and 14
        return Plan(*(torch.stack(part, 1) for part in zip(*planned, strict=True)))
