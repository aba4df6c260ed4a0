"""Maps EfficientNet's view of a picture into the sentence encoder's space."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

_CLASSES = 1000
_TEMPERATURE = 1.5
_RIDGE = 0.5
_TEXT_WEIGHT = 1.5


class ImageBridge(nn.Module):
    """The expected embedding of the picture's ImageNet label, plus a linear correction learned from pairs."""

    labels: Tensor
    correction: Tensor

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.register_buffer("labels", torch.zeros(_CLASSES, width))
        self.register_buffer("correction", torch.zeros(features, width))

    def forward(self, vectors: Tensor, logits: Tensor) -> Tensor:
        return functional.normalize(self._from_labels(logits) + functional.normalize(vectors) @ self.correction)

    def fit(self, labels: Tensor, vectors: Tensor, logits: Tensor, texts: Tensor) -> None:
        """Ridge regression towards what sets each picture's text apart from the others'."""
        self.labels = labels - labels.mean(0)
        wanted = _TEXT_WEIGHT * (texts - texts.mean(0)) - 0.7 * self._from_labels(logits).mean(0)
        # With no intercept, pictures unlike these are hardly corrected.
        inputs = functional.normalize(vectors)
        self.correction = inputs.T @ torch.linalg.solve(inputs @ inputs.T + _RIDGE * torch.eye(len(inputs)), wanted)

    def through_labels(self, logits: Tensor, encode: Callable[[list[str]], Tensor]) -> Tensor:
        """The same for any other encoder, by embedding the likeliest labels' names with it."""
        weights, best = (logits / _TEMPERATURE).softmax(1).topk(10)
        names = label_names(detailed=False)
        vectors = encode([names[index] for index in best.flatten().tolist()]).unflatten(0, best.shape)
        return functional.normalize((weights[..., None] * vectors).sum(1))

    def _from_labels(self, logits: Tensor) -> Tensor:
        return functional.normalize((logits / _TEMPERATURE).softmax(1) @ self.labels)


def label_names(detailed: bool) -> list[str]:
    from timm.data import ImageNetInfo

    info = ImageNetInfo()
    return [info.index_to_description(index, detailed=detailed) for index in range(_CLASSES)]
