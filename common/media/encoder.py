"""EfficientNet vectors for images and video frames."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from PIL import Image, ImageOps
from pydantic import PositiveInt
from torch import Tensor, nn

from topicsum.common.errors import InputError, blame, import_extra
from topicsum.common.files import content_digest, digest, require_file
from topicsum.common.hub import WEIGHTS, model_file
from topicsum.common.settings import Settings
from topicsum.common.tensor_cache import cached_tensors
from topicsum.common.transformer.loading import read_weights

_IMAGENET_MEAN, _IMAGENET_STD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
_CENTRE = 0.875  # the share of the shorter side that ImageNet models are evaluated on
_BATCH = 4


class VisionConfig(Settings):
    library: Literal["timm", "efficientnet-pytorch"] = "timm"
    model: str = "timm/efficientnet_b0.ra_in1k"
    """A Hub id or a folder, with config.json (`architecture`) and model.safetensors."""
    width: PositiveInt = 1280
    size: PositiveInt = 224
    video_reader: Literal["pyav", "decord", "opencv"] = "pyav"
    frames: PositiveInt = 125


def evenly(pictures: Tensor, limit: int) -> Tensor:
    """At most `limit` rows, spread over them all."""
    return pictures[torch.linspace(0, len(pictures) - 1, min(len(pictures), limit)).round().long()]


class ImageEncoder:
    """Loads its network on first use."""

    def __init__(self, config: VisionConfig) -> None:
        self.config = config

    def crop(self, image: Image.Image) -> np.ndarray:
        size = (self.config.size, self.config.size)
        return np.asarray(ImageOps.fit(image, size, Image.Resampling.BICUBIC, bleed=(1 - _CENTRE) / 2))

    @torch.no_grad()
    def encode(self, crops: Iterable[np.ndarray]) -> Tensor:
        """Pooled features, [images, width]."""
        vectors, remaining = [], iter(crops)
        while batch := list(islice(remaining, _BATCH)):
            pixels = (torch.from_numpy(np.stack(batch)) / 255 - _IMAGENET_MEAN) / _IMAGENET_STD
            vectors.append(self._network(pixels.permute(0, 3, 1, 2)))
        if (width := vectors[0].shape[1]) != self.config.width:
            raise InputError(f"vision.width: {self.config.model} gives {width} features, not {self.config.width}")
        return torch.cat(vectors)

    def encode_files(self, images: Sequence[Path], video: Path | None) -> Tensor | None:
        """The vectors of a data set's row. Each file is encoded once, and found again by its content."""
        from topicsum.common.media.images import read_image
        from topicsum.common.media.video import sample_frames

        def vectors(path: Path, is_video: bool) -> Tensor:
            def compute() -> dict[str, Tensor]:
                if is_video:
                    frames = sample_frames(path, self.config.frames, self.config.video_reader)
                    return {"vectors": self.encode(self.crop(read_image(frame.pixels)) for frame in frames)}
                return {"vectors": self.encode([self.crop(read_image(path))])}

            require_file(path)
            return cached_tensors("media", digest(content_digest(path), self.config), compute)["vectors"].clone()

        parts = [vectors(path, False) for path in images] + ([vectors(video, True)] if video else [])
        return torch.cat(parts) if parts else None

    @cached_property
    def _network(self) -> nn.Module:
        """Without its classifier."""
        name = self.config.model
        # Building draws random numbers, which must not shift a training run's.
        with torch.random.fork_rng(devices=[]), blame(name, "not an EfficientNet", KeyError, ValueError, RuntimeError):
            architecture = json.loads(model_file(name, "config.json").read_bytes())["architecture"]
            if self.config.library == "timm":
                import timm

                network, head = timm.create_model(architecture), "classifier"
            else:
                library = import_extra("efficientnet_pytorch", "efficientnet")
                network, head = library.EfficientNet.from_name(architecture, image_size=self.config.size), "_fc"
            network.load_state_dict(read_weights(model_file(name, WEIGHTS)))
        setattr(network, head, nn.Identity())
        return network.eval().to(memory_format=torch.channels_last)
