import json
import random
import shutil
import socket
import subprocess
import sys
import time

import pytest
import torch
import yaml
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from recipes.experiment import Experiment
from tests import tiny
from topicsum import Dataset, InputError, Summarizer, train
from topicsum.common.model import Source
from topicsum.common.training.batches import Batches
from topicsum.common.training.trainer import Trainer
from topicsum.common.transformer.encoder import Encoder


@pytest.fixture
def config(tmp_path, bart):
    values = {
        "output": str(tmp_path / "run"),
        "model": tiny.uss_settings(bart, graph={"layers": 1, "width": 16, "dropout": 0.2}),
        "data": {"train": str(tiny.write_jsonl(tmp_path / "train.jsonl", tiny.rows(40)))},
        "training": {"steps": 12, "batch_size": 3, "accumulate": 2, "validate_every": 2, "save_every": 3},
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(values))
    return tmp_path / "config.yaml"


def last_weights(run):
    (state,) = run.glob("state-*")
    return load_file(state / "model.safetensors")


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, config, monkeypatch):
    train(config, [f"output={tmp_path / 'whole'}"])
    step = Trainer._step
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            Trainer, "_step", lambda *given: step(*given) if given[4] < 7 else (_ for _ in ()).throw(KeyboardInterrupt)
        )
        train(config)
    train(config)
    torch.testing.assert_close(last_weights(tmp_path / "run"), last_weights(tmp_path / "whole"), rtol=0, atol=0)
    scores = json.loads(next((tmp_path / "run").glob("state-*/progress.json")).read_text())["scores"]
    kept = {path.name for path in (tmp_path / "run/checkpoints").iterdir()}
    assert len(kept) == 5 and min(scores[name] for name in kept) >= max(scores[name] for name in scores.keys() - kept)
    curves = EventAccumulator(str(tmp_path / "run/tensorboard")).Reload()
    assert all(len(curves.Scalars(f"loss/{name}")) == 12 for name in ("nll", "utm", "triplet"))


def test_two_processes_under_accelerate_train_and_resume(tmp_path, config):
    def launch(output):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        launcher = (
            f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port} -m topicsum train"
        )
        settings = [config, f"output={output}", "training.steps=60", "training.validate_every=30"]
        return subprocess.Popen([sys.executable, *launcher.split(), *settings])

    assert launch(tmp_path / "whole").wait() == 0
    with launch(tmp_path / "run") as process:
        while process.poll() is None and not list(tmp_path.glob("run/state-*")):
            time.sleep(0.01)
        process.terminate()
    assert not (tmp_path / "run/state-000000060").exists()
    assert launch(tmp_path / "run").wait() == 0
    torch.testing.assert_close(last_weights(tmp_path / "run"), last_weights(tmp_path / "whole"), rtol=0, atol=0)


def test_a_checkpoint_moves_and_runs_through_the_pipeline(tmp_path, config, cli):
    best = cli("train", config, "training.steps=1")[1].strip()
    assert "Mean C_v" in cli("topics", best)[1]
    moved = shutil.move(best, tmp_path / "elsewhere")
    shutil.rmtree(tmp_path / "run")
    assert len(Summarizer(moved)(tiny.TRAM, "rents", sentences=2).sentences) == 2
    stored = json.loads((moved / "config.json").read_text())
    assert stored["format"] == 2 and {path.suffix for path in moved.iterdir()} == {".json", ".safetensors"}
    (moved / "config.json").write_text(json.dumps(stored | {"format": 3}))
    with pytest.raises(InputError, match="format 3 is newer"):
        Summarizer(moved)


def test_adapters_learn_on_a_frozen_backbone_and_are_all_that_is_stored(tmp_path, config):
    settings = ["model.frozen=true", "model.adapters={rank: 4, alone: true}", "training.learning_rate=0.02"]
    best = train(config, [*settings, "training.steps=60", "training.validate_every=60", "training.save_every=60"])
    weights = load_file(best / "model.safetensors")
    assert not any(name.startswith("backbone") for name in weights)
    source = [Source([tiny.rows(1)[0]["document"]], summary=tiny.rows(1)[0]["summary"])]
    exact, fast = (Summarizer(best, precision=precision).model for precision in ("float32", "int8"))
    with torch.no_grad():
        learned, on_fast_path = (float(model.losses(source)["total"]) for model in (exact, fast))
        exact.adapters = torch.nn.ModuleList()
        assert learned < float(exact.losses(source)["total"]) - 0.3
    assert on_fast_path == pytest.approx(learned, abs=0.1)


def test_frozen_states_are_computed_once(config, monkeypatch):
    calls, forward = [], Encoder.forward
    monkeypatch.setattr(Encoder, "forward", lambda self, *given: calls.append(1) or forward(self, *given))
    train(config, ["model.frozen=true", "data.train_rows=4", "training.validate_every=99"])
    assert 0 < len(calls) <= 8  # a document and a side for each row


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("training.stpes=3", "training.stpes: unknown key"),
        ("model.graph.heads=5", r"model.graph: heads \(5\) must divide width"),
        ("model.topics.count=many", "model.topics.count: .*integer"),
        ("kind=gpt", "kind: 'gpt' is not one of"),
        ("training.learning_rate=1e30", r"step \d: .* is not finite"),
    ],
)
def test_errors_name_the_cause(config, override, message):
    with pytest.raises(InputError, match=message):
        train(config, [override])


def test_a_new_run_never_overwrites_an_old_one(tmp_path, config):
    best = train(config, ["training.steps=1"])
    assert train(config, ["training.steps=1", f"data.train={tmp_path}/run/../train.jsonl"]) == best
    with pytest.raises(InputError, match="holds a run with a different training"):
        train(config, ["training.steps=2"])
    with pytest.raises(InputError, match="is not empty"):
        train(config, [f"output={tmp_path}"])


def test_batches_cover_each_row_once_and_group_by_length():
    lengths = random.Random(0).sample(range(100), 100)
    batches = [Batches(lengths, 4, 0)[number] for number in range(25)]
    assert sorted(row for batch in batches for row in batch) == list(range(100))
    assert all(max(lengths[row] for row in batch) - min(lengths[row] for row in batch) == 3 for batch in batches)


@pytest.mark.parametrize(
    "system", ["bertsumext", "sidenet", "bertsumabs", "bertsumabs-concat", "pointer-generator", "tf-s2s"]
)
def test_each_baseline_learns_a_small_task(tmp_path, bert, system):
    """Generators must give the last thing named, and extractors the one sentence that has "near"."""
    chance, extracts = random.Random(0), system in ("bertsumext", "sidenet")

    def row():
        thing, lines = chance.choice(tiny.THINGS), [tiny.text(chance, 1).capitalize() for _ in range(5)]
        if not extracts:
            return {"document": f"the {chance.choice(tiny.COLOURS)} {thing}", "side": "red", "summary": thing}
        lines[chance.randrange(3, 5)] = "Near and near."
        return {"document": lines, "summary": "Near and near."}

    small = {"pointer": {"embedding": 16, "hidden": 32}, "embedding": 16, "filters": 4, "hidden": 16}
    settings = {
        "model": tiny.uss_settings(bert, "paper") | small,
        "training": {"steps": 100, "learning_rate": 0.005, "pretrained_learning_rate": 0.002},
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(settings))
    data, test = (
        tiny.write_jsonl(tmp_path / name, [row() for _ in range(size)])
        for name, size in (("a.jsonl", 200), ("b.jsonl", 20))
    )
    result = Experiment(tmp_path / "config.yaml", tmp_path, data, test, Dataset(test)).run(system)
    outputs = zip(tiny.read_jsonl(result.entries[0].predictions), tiny.read_jsonl(test), strict=True)
    hits = [wanted["summary"].lower() in found["summary"].lower() for found, wanted in outputs]
    assert sum(hits) >= 18 and result[system]["words"] <= (11 if extracts else 1)
