"""Downloads, against a stand-in for the Hub that fills a real cache folder."""

import errno
import json
import re
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from huggingface_hub import errors

from tests.tiny import ROOT
from topicsum.common.errors import InputError
from topicsum.common.hub import PINS, WEIGHTS, model_file, transformers_folder
from topicsum.kinds import checkpoint_folder

NAME, MAIN = "some/model", "a" * 40
SMALL = {"config.json": '{"format": 2, "kind": "uss", "model": {}}', "tokenizer.json": "{}", "words.json": "[]"}
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
SHARDED = dict.fromkeys(SHARDS, "") | {f"{WEIGHTS}.index.json": json.dumps({"weight_map": dict(enumerate(SHARDS))})}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = SimpleNamespace(files={WEIGHTS: ""} | SMALL, failures={}, calls=[])

    def listing(model, revision):
        hub.calls.append(model)
        return list(hub.files)

    def download(model, filename, revision):
        hub.calls.append(model)
        if filename in hub.failures:
            raise hub.failures.pop(filename)
        root = tmp_path / f"models--{model.replace('/', '--')}"
        path = root / "snapshots" / (revision or MAIN) / filename
        for file, content in ((root / "refs" / "main", MAIN), (path, hub.files[filename])):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(content)
        return str(path)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.list_repo_files", listing)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    return hub


@pytest.mark.parametrize("lost", [WEIGHTS, "tokenizer.json", "selector/model.safetensors"])
def test_an_interrupted_checkpoint_is_completed(hub, lost):
    hub.files["selector/model.safetensors"], hub.failures[lost] = "", ConnectionError()
    with pytest.raises(InputError, match="cannot be downloaded"):
        checkpoint_folder(NAME)
    folder = checkpoint_folder(NAME)
    assert [name for name in hub.files if not (folder / name).exists()] == []


def test_shards_are_completed_and_then_need_no_network(hub):
    hub.files, hub.failures[SHARDS[1]] = SHARDED | SMALL, KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        transformers_folder(NAME)
    folder = transformers_folder(NAME)
    assert model_file(NAME, SHARDS[1]).exists()
    hub.calls.clear()
    assert (transformers_folder(NAME), hub.calls) == (folder, [])
    with pytest.raises(InputError, match="split over several files"):
        model_file(NAME, WEIGHTS)


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (errors.GatedRepoError("", response=Mock(headers={})), "gated. Accept its terms at .*some/model.*HF_TOKEN"),
        (errors.RepositoryNotFoundError("", response=Mock(headers={})), "nor a public model"),
        (OSError(errno.ENOSPC, "No space left on device"), "No space left.*HF_HOME"),
        (ConnectionError(), "with a network.*TOPICSUM_MODELS"),
    ],
)
def test_each_failure_gets_its_own_advice(hub, failure, advice):
    hub.failures["config.json"] = failure
    with pytest.raises(InputError, match=advice):
        transformers_folder(NAME)


def test_pickled_weights_are_refused_with_the_reason(hub, tmp_path, monkeypatch):
    hub.files = SMALL | {"pytorch_model.bin": ""}
    (tmp_path / "my/model").mkdir(parents=True)
    (tmp_path / "my/model/pytorch_model.bin").write_text("")
    monkeypatch.setenv("TOPICSUM_MODELS", str(tmp_path))
    for name in (NAME, "my/model"):
        with pytest.raises(InputError, match=r"only in \.bin files.*save_pretrained"):
            model_file(name, WEIGHTS)


def test_download_leaves_the_pinned_revisions_for_offline_use(hub, cli):
    status, output, _ = cli("download")
    assert status == 0 and " 1,628 MB  facebook/bart-large-cnn, for writing\n" in output and "albert" not in output
    hub.calls.clear()
    for name, pin in PINS.items():
        assert pin.is_research or model_file(name, WEIGHTS).parent.name == pin.revision
    assert cli("download", "--research", "--dry-run")[1].count("\n") == len(PINS) + 1 and hub.calls == []


def test_every_model_that_the_code_or_the_weights_name_is_pinned_and_documented():
    folders = [ROOT / name for name in ("common", "uss", "twag", "topicsum")]
    files = [path for folder in folders for kind in ("*.py", "config.json") for path in folder.rglob(kind)]
    text = "".join(path.read_text("utf-8") for path in files if path.name != "hub.py")
    # A model's name has a hyphen or an underscore, which paths and media types here do not.
    assert set(re.findall(r'"(\w[\w-]*/[\w.]+[-_][\w.-]+)"', text)) == set(PINS)
    install = (ROOT / "docs" / "install.md").read_text("utf-8")
    assert [name for name, pin in PINS.items() if f"`{name}` | {pin.megabytes:,} |" not in install] == []
