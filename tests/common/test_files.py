from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from topicsum.common.errors import InputError
from topicsum.common.files import atomic, cache_folder
from topicsum.common.hub import model_file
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


def test_offline_the_error_says_what_to_do_and_cached_files_need_no_network(tmp_path, monkeypatch):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    cached = model_file(name, "config.json")

    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    assert model_file(name, "config.json") == cached
    with pytest.raises(InputError, match=r"some/model.*TOPICSUM_MODELS"):
        model_file("some/model", "config.json")
    (tmp_path / "some/model").mkdir(parents=True)
    (tmp_path / "some/model/config.json").write_text("{}")
    monkeypatch.setenv("TOPICSUM_MODELS", str(tmp_path))
    assert model_file("some/model", "config.json").parent == tmp_path / "some/model"
