"""What was stored in format 1 opens, and gives what it gave. Release 0.1.0 made everything in `format1`."""

import json
import shutil

import pytest
import torch

from tests.tiny import ROOT
from topicsum import Summarizer, evaluate, summarize
from topicsum.common.checkpoint import load_checkpoint, read_config
from topicsum.common.model import Source
from topicsum.common.text import embedding
from topicsum.common.text.features import SentenceFeatures
from topicsum.common.text.units import read_units
from topicsum.common.transformer.loading import read_weights
from topicsum.kinds import class_of
from topicsum.uss.salience import Cue
from topicsum.uss.unified_topic_model import Bags

STORED = ROOT / "tests" / "format1"
DOCUMENT, SIDE, RESULTS = json.loads((STORED / "expected.json").read_text()).values()
WRITERS = [name for name, result in RESULTS.items() if isinstance(result, str)]


@pytest.fixture(autouse=True)
def tiny_models(monkeypatch):
    monkeypatch.setenv("TOPICSUM_MODELS", str(STORED / "models"))
    exact = embedding.SentenceEncoder("tiny/bert", "float32")
    monkeypatch.setattr("topicsum.twag.pretrained.sentence_encoder", lambda _: exact)
    with torch.no_grad():
        yield exact


def stored(name):
    assert read_config(STORED / name).format == 1
    return load_checkpoint(STORED / name, class_of)[0]


@pytest.mark.parametrize("name", WRITERS)
def test_a_writer_writes_the_same(name):
    bare = Summarizer(STORED / name, precision="float32", select=False, ground=False)
    assert bare(DOCUMENT, SIDE).text == RESULTS[name]


@pytest.mark.parametrize("name", WRITERS)
def test_a_writer_runs_in_the_pipeline(name):
    assert len(Summarizer(STORED / name)(DOCUMENT, SIDE, sentences=2).sentences) == 2


def test_the_salience_model_weighs_the_same(tiny_models):
    units = read_units([DOCUMENT])
    features = SentenceFeatures(units, tiny_models([unit.text for unit in units]))
    salience, belief = stored("salience").weigh(features, Cue(tiny_models([SIDE])[0], SIDE))
    assert [*salience.tolist(), belief] == pytest.approx(RESULTS["salience"], abs=1e-4)


def test_the_image_bridge_is_dropped():
    dropped = read_weights(STORED / "salience" / "model.safetensors").keys() - stored("salience").state_dict().keys()
    assert dropped == {"bridge.labels", "bridge.correction"}


def test_the_topic_model_and_the_detector_give_the_same():
    model = stored("topics")
    theta = model.utm.infer(Bags.of([Source([DOCUMENT], SIDE)], model.vocabulary, 4, model.device)).theta
    assert theta[0].tolist() == pytest.approx(RESULTS["topics"], abs=1e-4)
    assert stored("twag-detector").logits([DOCUMENT])[0].tolist() == pytest.approx(RESULTS["twag-detector"], abs=1e-4)


def test_a_checkpoint_keeps_its_own_salience_model(tmp_path):
    shutil.copytree(STORED / "uss", tmp_path / "uss")
    shutil.copytree(ROOT / "topicsum" / "weights" / "salience", tmp_path / "mine")
    config = json.loads((tmp_path / "uss" / "config.json").read_text())
    config["pipeline"] |= {"salience": "../mine", "words": 60}
    (tmp_path / "uss" / "config.json").write_text(json.dumps(config))
    assert "boat" in summarize(DOCUMENT, SIDE, model=tmp_path / "uss", sentences=1, wording="quote").text


def test_predictions_score_the_same():
    scores = evaluate(STORED / "predictions.jsonl", STORED / "rows.jsonl", bertscore=False)
    assert (scores["rouge2"], scores.missing) == (RESULTS["predictions"], 0) and "system:lead1" in scores.signature
