"""Each recipe, end to end, on small files in its release's format."""

import csv
import json
import random
from functools import partial

import numpy as np
import pytest

from recipes.cnn import run as cnn
from recipes.custom import run as custom
from recipes.vmsmo import run as vmsmo
from recipes.wikicatsum import run as wikicatsum
from recipes.wikihow import run as wikihow
from tests import tiny
from topicsum.cli.errors import run_command
from topicsum.kinds import class_of
from topicsum.training.config import load_config


@pytest.fixture
def run(cli, tmp_path):
    def run(recipe, *arguments, systems):
        options = "--systems", systems, "--work", tmp_path / "work"
        status, output, messages = cli(*arguments, *options, entry=partial(run_command, recipe.main))
        assert status == 0, messages
        assert [line.split()[1] for line in output.splitlines()[2:]] == systems.split(",")
        return messages

    return run


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    "path",
    [path for path in sorted((tiny.ROOT / "recipes").glob("*/*.yaml")) if path.parent.name != "systems"],
    ids=str,
)
def test_configs_are_valid(path):
    config = load_config(path, ["output=x", "data.train=x"])
    required = {"detector": "x"} if config.kind == "twag" else {}
    assert class_of(config.kind).Config(**config.model, **required)


def test_cnn(tmp_path, run, bert):
    write(tmp_path / "words.txt", "4 2\nthe 0 0\nboat 0 0\nsank 0 0\nred 0 0\n")
    for split in cnn.SPLITS:
        for part, lines in (("doc", "2 3 4 0\n2 1 3"), ("image", "5 3")):
            write(
                tmp_path / f"cnn/{split}.org_ent.{part}",
                "".join(f"/x/{split}{n}.summary.final\n{lines}\n\n" for n in range(3)),
            )
        for n in range(3):
            if split == "training":
                write(
                    tmp_path / f"stories/{split}{n}.story",
                    "Text.\n\n@highlight\n\nboat sank\n\n@highlight\n\nred boat\n",
                )
            else:
                write(tmp_path / f"gold-cnn-{split}-org/{split}{n}.gold", "boat sank\nred boat\n")
    files = tmp_path, tmp_path / "stories", tmp_path / "words.txt"
    run(cnn, *files, f"model.backbone={bert}", "--config", "tiny", systems="uss,no-graph,no-utm,no-triplet,lead3")
    for split in cnn.SPLITS:
        expected = {
            "id": f"{split}0",
            "document": "the boat sank\n\nthe boat",
            "side": ["red boat"],
            "summary": "boat sank\nred boat",
        }
        assert tiny.read_jsonl(tmp_path / f"work/data/{split}.jsonl")[0] == expected
    assert "checkpoints:2" in (tmp_path / "work/results.md").read_text()


def test_wikihow(tmp_path, run):
    text = " Cut the apple into thin slices with a sharp knife.;\n, Put the slices in a wide pan.,"
    titles = ["How to Sauté1", "How to Sauté2", "How to Use Windows 7", "How to Bake"]
    rows = [["\nCut it.,\nFry it.", title, text] for title in titles] + [
        ["Long " * 30, "How to Talk", text],
        ["", "", ""],
    ]
    with (tmp_path / "wikihowAll.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["headline", "title", "text"], *rows])
    for split, keys in zip(
        wikihow.SPLITS, ["HowtoSauté1\nHowtoSauté2\nHowtoTalk\n", "HowtoUseWindows7\n", "HowtoBake\n"], strict=True
    ):
        write(tmp_path / f"all_{split}.txt", keys)
    run(wikihow, tmp_path, "--config", "tiny", systems="bertsumabs-concat,uss")
    prepared = [row for split in ("train", "val") for row in tiny.read_jsonl(tmp_path / f"work/data/{split}.jsonl")]
    assert [row["side"] for row in prepared] == ["How to Sauté", "How to Sauté", "How to Use Windows 7"]
    assert prepared[0]["summary"] == "Cut it.\nFry it."
    assert (
        prepared[0]["document"] == "Cut the apple into thin slices with a sharp knife.\nPut the slices in a wide pan."
    )


def test_vmsmo(tmp_path, run, bert):
    rows = [{"ID": n, "content": "今天天气很好。", "title": "天气好", "video_uRL": "gone"} for n in range(3)]
    write(tmp_path / "train.json", json.dumps(rows, indent=1))
    for split in ("valid", "test"):
        tiny.write_jsonl(tmp_path / f"{split}.json", rows)
    write(tmp_path / "videos/1.mp4", "broken")
    tiny.write_video(tmp_path / "videos/0.mp4", [np.zeros((32, 32, 3), np.uint8)] * 30)
    arguments = tmp_path, tmp_path / "videos", f"model.backbone={bert}", "--config", "tiny"
    assert "train: 2 of 3 videos are missing" in run(vmsmo, *arguments, systems="uss,bertsumabs-concat,lead1")
    assert ["video" in row for row in tiny.read_jsonl(tmp_path / "work/data/train.jsonl")] == [True, False, False]


def test_wikicatsum(tmp_path, run):
    chance = random.Random(0)
    for split, log in zip(wikicatsum.SPLITS, ("", "valid_", "test_"), strict=True):
        body = f"{tiny.text(chance, 2)} <EOP> sign in <EOP> {tiny.text(chance, 1)}"
        write(tmp_path / f"film/{split}.src", f"heat <EOT> {body}\nskipped\n{body}\n")
        write(tmp_path / f"film/{split}.tgt", "heat is a film . <SNT> it is red . <EOP> the end .\n" * 3)
        write(tmp_path / f"film/{log}ignoredIndices.log", "1\n")
    write(
        tmp_path / "film/train.TitleText.txt",
        "Plot\t\tA [[Thief|thief]] runs.::;He hides.\nCast\t\tAl as Vincent.\n" * 2,
    )
    run(wikicatsum, tmp_path, "--domain", "film", "--config", "tiny", systems="twag,hard,headings1,pointer-generator")
    first, second = tiny.read_jsonl(tmp_path / "work/film/data/test.jsonl")
    assert (first["side"], second["side"], len(first["document"]), first["summary"].count("\n")) == ("heat", "", 3, 2)
    pairs = tiny.read_jsonl(tmp_path / "work/film/data/paragraphs-1.jsonl")
    assert pairs[0]["document"] == "a thief runs ." and {pair["labels"][0] for pair in pairs} == {"Plot", "NOISE"}


def test_custom(tmp_path, run, bart):
    data = tiny.write_jsonl(tmp_path / "rows.jsonl", tiny.rows(4))
    run(custom, data, data, data, f"model.backbone={bart}", "model.summary_tokens=8", systems="prepended,backbone,uss")
    assert len((tiny.ROOT / "recipes/custom/finetune.yaml").read_text().splitlines()) == 5
