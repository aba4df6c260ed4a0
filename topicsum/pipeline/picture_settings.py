"""The thresholds for images and video."""

from pydantic import PositiveInt

from topicsum.common.settings import Settings


class PictureSettings(Settings):
    model: str = "google/siglip-base-patch16-224"
    """The image-text model, a SigLIP."""
    passages: PositiveInt = 12
    """The most passages that it reads for one side."""
