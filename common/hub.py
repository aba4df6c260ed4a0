"""Finds a pretrained model's files: in a local folder, in the Hugging Face cache, or else by download."""

import os
from pathlib import Path

from topicsum.common.errors import InputError, blame

WEIGHTS = "model.safetensors"


def model_file(model: str, filename: str) -> Path:
    """One file of `model`, a folder or a Hub id. The network is used only if the file is nowhere on disk."""
    if folder := local_folder(model):
        if not (folder / filename).is_file():
            raise InputError(f"{folder}: the model folder has no {filename}")
        return folder / filename

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, filename)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, filename))
    except Exception as error:  # The Hub client lets its HTTP library's errors through.
        raise InputError(
            f"{model}: not a folder, and its {filename} is not cached and cannot be downloaded "
            f"({type(error).__name__}). Without a network, copy the model's files to FOLDER/{model} "
            "and set TOPICSUM_MODELS=FOLDER"
        ) from error


def local_folder(model: str) -> Path | None:
    places = [Path(model)]
    if root := os.environ.get("TOPICSUM_MODELS"):
        places.append(Path(root, model))
    return next((place for place in places if place.is_dir()), None)


def transformers_folder(model: str, weights: bool = True) -> str:
    """A folder that `from_pretrained` can load `model` from without the network, fetched first if need be."""
    folder = model_file(model, "config.json").parent
    needed = [WEIGHTS, "tokenizer.json"] if weights else ["tokenizer.json"]
    if not local_folder(model) and not all((folder / name).exists() for name in needed):
        from huggingface_hub import snapshot_download

        with blame(model, "cannot be downloaded", Exception):
            patterns = ["*.json", "*.txt", "*.model", *(["model*.safetensors"] if weights else [])]
            return str(snapshot_download(model, allow_patterns=patterns))
    return str(folder)
