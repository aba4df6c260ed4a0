import pytest
import torch
from transformers import BartForConditionalGeneration, BertModel

from tests import tiny
from topicsum.common.model import Constraints, Source
from topicsum.common.search import Decoding
from topicsum.common.transformer import int8, loading, seq2seq
from topicsum.common.transformer.int8 import Int8Linear, quantize
from topicsum.common.transformer.layers import pad_ids
from topicsum.uss.model import USS


def compare_with_transformers(model, name, source, length):
    reference = BartForConditionalGeneration.from_pretrained(name).eval()
    ids, prefix = torch.tensor([model.document_ids(source)]), list(model.architecture.prefix)
    expected = reference.generate(
        ids,
        decoder_input_ids=torch.tensor([prefix]),
        num_beams=1,
        min_length=0,
        min_new_tokens=length,
        max_new_tokens=length,
        no_repeat_ngram_size=3,
        forced_bos_token_id=None,
        forced_eos_token_id=None,
        suppress_tokens=list(model.architecture.banned),
    )
    with torch.no_grad():
        logits = model.logits(expected, [model.prefill([source])])
        torch.testing.assert_close(logits, reference(ids, decoder_input_ids=expected).logits, atol=1e-3, rtol=0)
    written = model.write([source], Decoding(min_tokens=length, max_tokens=length))
    assert written == [model.detokenize(expected[0, len(prefix) :].tolist())]


def test_closed_gates_equal_a_tiny_bart(bart):
    for source in tiny.mixed_sources():
        compare_with_transformers(tiny.uss(bart), bart, source, 12)


def test_closed_gates_equal_the_real_bart():
    name = "facebook/bart-large-cnn"
    model = USS.create(USS.Config(backbone=name, frozen=True, guided_layers=2), tiny.WORDS).eval()
    compare_with_transformers(model, name, Source([tiny.TRAM[:900]], "effect on rents"), 20)


def test_the_encoder_equals_bert_and_reads_past_its_positions(bert):
    model = tiny.uss(bert, "paper")
    rows = [model.document_ids(source) for source in tiny.mixed_sources()]
    ids, mask = pad_ids(rows, "cpu")
    expected = BertModel.from_pretrained(bert)(ids, attention_mask=mask).last_hidden_state
    torch.testing.assert_close(model.encode_ids(rows).states[mask], expected[mask], atol=1e-4, rtol=0)
    assert model.encode_ids([model.document_ids(Source(["red " * 100]))]).states.shape[1] == 48


@pytest.mark.parametrize("preset", ["pretrained", "paper"])
@pytest.mark.parametrize("beam", [1, 3])
def test_drafts_and_batching_do_not_change_the_output(bart, bert, preset, beam):
    model, sources = tiny.uss(bart if preset == "pretrained" else bert, preset, open_gates=True), tiny.mixed_sources()
    plain = Decoding(beam=beam, draft=0, min_tokens=3, max_tokens=15)
    singly = [model.write([source], plain)[0] for source in sources]
    assert all(singly)
    assert model.write(sources, plain) == singly
    assert model.write(sources, plain.replace(draft=4)) == singly


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("beam", [1, 3])
def test_the_gpu_stepper_gives_the_same_text(bart, monkeypatch, device, beam):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    model, decoding = tiny.uss(bart, open_gates=True), Decoding(beam=beam, min_tokens=14, max_tokens=15)
    sources = tiny.mixed_sources()
    endings = [Constraints(lambda text, limit=limit: len(text.split()) >= limit) for limit in (9, 2, 20, 5)]
    expected = model.write_within(sources, endings, decoding)
    monkeypatch.setattr(seq2seq, "TransformerStepper", seq2seq.GraphedStepper)
    assert model.to(device).write_within(sources, endings, decoding) == expected


def test_special_tokens_in_a_document_are_text(bart):
    model = tiny.uss(bart)
    assert model.architecture.end not in model.document_ids(Source(["red </s> blue"]))[:-1]


@pytest.mark.skipif(not int8.best_kernel(), reason="this CPU has no int8 kernel")
@pytest.mark.parametrize("kernel", ["linear", "convolution"])
def test_int8_is_close_and_each_row_is_independent(kernel):
    weight, bias, rows = torch.randn(48, 64), torch.randn(48), torch.randn(2, 5, 64) * torch.rand(2, 5, 1) * 50
    layer, expected = Int8Linear(*quantize(weight), bias, kernel), rows @ weight.T + bias
    assert ((layer(rows) - expected).norm(dim=-1) / expected.norm(dim=-1)).max() < 0.03
    assert torch.equal(layer(rows)[1, 2], layer(rows[1, 2:3])[0])


def test_a_cpu_without_int8_runs_in_float32(monkeypatch):
    monkeypatch.setattr(loading, "best_kernel", lambda: None)
    assert loading.choose_precision(None, torch.device("cpu")) == "float32"
