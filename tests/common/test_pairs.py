"""The cross-encoders and the judge give what transformers gives."""

import pytest
import torch
import transformers
from tokenizers import processors

from tests import tiny
from topicsum.common.text.judge import Judge
from topicsum.common.text.pairs import PairClassifier

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
DEBERTA = {
    "relative_attention": True,
    "position_buckets": 8,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
    "pooler_hidden_size": 32,
}
PAIRS = [("the red apple", "the boat is near the door . " * count) for count in (1, 6, 2)]


def tokenizer_in(folder, second_type):
    tokenizer = tiny.word_tokenizer(["[CLS]", "[PAD]", "[SEP]", "[UNK]"], "[CLS]", "[SEP]", "[UNK]")
    tokenizer.add_tokens(["yes", "no"])
    pair = f"[CLS] $A [SEP] $B:{second_type} [SEP]:{second_type}"
    tokenizer.post_processor = processors.TemplateProcessing("$A [SEP]", pair, [("[CLS]", 0), ("[SEP]", 2)])
    tokenizer.save(str(folder / "tokenizer.json"))
    return tokenizer


@pytest.mark.parametrize(("kind", "extra"), [("bert", {}), ("xlm-roberta", {}), ("deberta-v2", DEBERTA)])
def test_a_pair_classifier(tmp_path, kind, extra):
    tokenizer = tokenizer_in(tmp_path, int(kind == "bert"))
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=32, max_position_embeddings=64, initializer_range=0.3, num_labels=3, **SIZES, **extra
    )
    theirs = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    theirs.save_pretrained(tmp_path)
    rows = [tokenizer.encode(*pair) for pair in PAIRS]
    expected = [theirs(torch.tensor([row.ids]), token_type_ids=torch.tensor([row.type_ids])).logits for row in rows]
    torch.testing.assert_close(PairClassifier(str(tmp_path), "float32")(PAIRS), torch.cat(expected), atol=1e-3, rtol=0)


def test_the_judge(tmp_path):
    tokenizer = tokenizer_in(tmp_path, 0)
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 3}
    distances = {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 20}
    config = transformers.T5Config(vocab_size=32, feed_forward_proj="gated-gelu", **sizes, **distances)
    config.decoder_start_token_id, config.scale_decoder_outputs = 1, False
    theirs = transformers.T5ForConditionalGeneration(config).eval()
    theirs.lm_head.weight = torch.nn.Parameter(torch.randn(32, 32))
    theirs.save_pretrained(tmp_path)
    prompts = [" ".join(pair) for pair in PAIRS]
    rows = [torch.tensor([tokenizer.encode(prompt).ids]) for prompt in prompts]
    logits = torch.cat([theirs(row, decoder_input_ids=torch.tensor([[1]])).logits[:, 0] for row in rows])
    ours, (yes, no) = Judge(str(tmp_path), "float32"), map(tokenizer.token_to_id, ("yes", "no"))
    torch.testing.assert_close(ours(prompts), logits[:, yes] - logits[:, no], atol=1e-3, rtol=0)
