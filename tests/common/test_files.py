from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from filelock import FileLock

from topicsum.common.data.table import DiskTable
from topicsum.common.errors import InputError
from topicsum.common.files import atomic, cache_folder
from topicsum.common.tensor_cache import cached_tensors


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "a") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_cache_computes_once_and_mends_itself():
    calls = []

    def get(_=None):
        return cached_tensors("test", "abc", lambda: calls.append(1) or {"x": torch.arange(1000)})["x"].sum()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(get, range(4))) == [499500] * 4
    assert len(calls) == 1
    (cache_folder("test") / "ab" / "abc.safetensors").write_bytes(b"cut")
    assert get() == 499500


def test_what_a_killed_writer_left_is_deleted_but_not_a_living_ones_work():
    dead, living = (cache_folder("killed") / key / f".{key}.safetensors.1234abcd.tmp" for key in ("aa", "bb"))
    for scratch in (dead, living):
        scratch.parent.mkdir(parents=True)
        scratch.write_text("half")
    with FileLock(living.parent / "lock"):
        cached_tensors("killed", "cc", lambda: {"x": torch.zeros(1)})
    assert (dead.exists(), living.exists()) == (False, True)


def test_a_full_disk_is_named_and_nothing_stays():
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(InputError, match=r"cannot be written.*TOPICSUM_CACHE"):
            cached_tensors("full", "abc", lambda: {"x": torch.zeros(100_000)})
        with pytest.raises(InputError, match="TMPDIR"):
            DiskTable()["key"] = "x" * 10_000_000
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.name for path in (cache_folder("full") / "ab").iterdir() if path.name != "lock"] == []
