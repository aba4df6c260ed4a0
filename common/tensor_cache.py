"""Tensors that are computed once and kept on disk."""

from collections.abc import Callable

from filelock import FileLock
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from topicsum.common.errors import blame
from topicsum.common.files import atomic, cache_folder


def cached_tensors(subject: str, key: str, compute: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    """The tensors stored under `key`. If there are none, one process computes them while the others wait."""
    path = cache_folder(subject) / key[:2] / f"{key}.safetensors"

    def stored() -> dict[str, Tensor] | None:
        try:
            return load_file(path)
        except (FileNotFoundError, SafetensorError):
            return None

    if (tensors := stored()) is not None:
        return tensors
    with blame(path.parent, "cannot hold the cache; set TOPICSUM_CACHE to a folder that can", OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.parent / "lock"):
            if (tensors := stored()) is not None:
                return tensors
            with atomic(path) as scratch:
                save_file({name: tensor.detach().cpu().contiguous() for name, tensor in compute().items()}, scratch)
    return load_file(path)
