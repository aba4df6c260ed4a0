"""Images and video as sides."""

from collections.abc import Callable
from functools import cache
from itertools import groupby

from torch import Tensor
from torch.nn import functional

from topicsum.common.media.encoder import ImageEncoder
from topicsum.pipeline.material import Material
from topicsum.pipeline.settings import PipelineSettings
from topicsum.uss.salience import Cue, Salience

_encoder_for = cache(ImageEncoder)


def weigh_pictures(
    material: Material, model: Salience, pipeline: PipelineSettings, steer: Callable[[str], Tensor | None]
) -> tuple[Tensor | None, dict[int, Tensor]]:
    """The pictures in the sentence encoder's space, and the units' salience for each side that has to do with them."""
    if not material.side.pictures:
        return None, {}
    settings, text, vectors = pipeline.selection, material.text, _bridged(model, material)
    match = (vectors @ text.features.vectors.T).amax(1)
    items = [picture.item for picture in material.side.pictures]
    groups = [(item, list(rows)) for item, rows in groupby(range(len(items)), items.__getitem__)]
    saliences = {}
    for item, rows in sorted(groups, key=lambda group: -float(match[group[1]].max()))[: settings.cascade.sides]:
        # A video's frames count by how well they match the text.
        cue = Cue(functional.normalize((10 * match[rows]).softmax(0) @ vectors[rows], dim=0))
        salience, belief = model.weigh(text.features, cue, text.is_english)
        if belief >= settings.picture_related_above:
            saliences[item] = salience
    return vectors, saliences


def _bridged(model: Salience, material: Material) -> Tensor:
    is_same = material.image_encoder.config == model.vision
    encoder = material.image_encoder if is_same else _encoder_for(model.vision)
    vectors = material.pictures if is_same else encoder.encode(picture.crop for picture in material.side.pictures)
    assert vectors is not None
    logits = encoder.classify(vectors)
    if material.text.is_english:
        return model.bridge(vectors, logits)
    return model.bridge.through_labels(logits, material.text.encoder)
