"""The triplet contrastive loss, which draws an example's document, side and summary together."""

import torch
from torch import Tensor
from torch.nn import functional

from topicsum.common.transformer.layers import MASKED


def info_nce(anchors: Tensor, positives: Tensor, negatives: Tensor, rows: Tensor, usable: Tensor, tau: float) -> Tensor:
    """The mean over `rows` [B] of −log softmax(cosine / τ) at the positive, against other rows' `usable` negatives."""
    anchors, positives, negatives = (functional.normalize(part.float()) for part in (anchors, positives, negatives))
    others = usable[None] & ~torch.eye(len(anchors), dtype=torch.bool, device=anchors.device)
    scores = torch.cat([(anchors * positives).sum(1, keepdim=True), anchors @ negatives.T], 1) / tau
    scores = scores + functional.pad(torch.where(others, 0.0, MASKED), (1, 0))
    return -(scores.log_softmax(1)[:, 0] * rows).sum() / rows.sum().clamp_min(1)


def triplet_loss(
    joint: tuple[Tensor, Tensor], alone: tuple[Tensor, Tensor], summary: Tensor, has_side: Tensor, tau: float
) -> Tensor:
    """Positives (D, S), (S, G) and (G, D). `joint` is D and S after the graph, and `alone` is them without it."""
    (document, side), (lone_document, lone_side) = joint, alone
    every = torch.ones_like(has_side)
    return (
        info_nce(document, side, lone_side, has_side, has_side, tau)
        + info_nce(side, summary, summary, has_side, every, tau)
        + info_nce(summary, document, lone_document, every, every, tau)
    )


def alignment_loss(document: Tensor, side: Tensor, has_side: Tensor, tau: float) -> Tensor:
    """(D, S) once more, both without the graph, which could otherwise satisfy the loss by copying one to the other."""
    return info_nce(document, side, side, has_side, has_side, tau)
