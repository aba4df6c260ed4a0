"""Sentence embeddings from a mean-pooled BERT, such as MiniLM."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby

import torch
from torch import Tensor, nn
from torch.nn import functional

from common.files import digest, file_identity
from common.hub import WEIGHTS, model_file
from common.tensor_cache import cached_tensors
from common.text.vocabulary import load_tokenizer
from common.transformer.encoder import Encoder
from common.transformer.layers import embedding_table
from common.transformer.loading import choose_precision, fill
from common.transformer.pretrained import bert_shape, bert_weights, read_config

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_LONGEST = 128  # tokens
_BATCH_TOKENS = 1024  # small enough for the activations to stay in the CPU's cache
_LENGTH_STEP = 4


class SentenceEncoder(nn.Module):
    def __init__(self, model: str, precision: str | None = None) -> None:
        super().__init__()
        config = read_config(model, "bert")
        shape = bert_shape(config)
        self.width = shape.width
        self._identity = file_identity(model_file(model, WEIGHTS))
        self.tokenizer = load_tokenizer(model)
        self.tokenizer.enable_truncation(min(_LONGEST, shape.positions - _LENGTH_STEP))
        with torch.device("meta"):
            self.source_tokens = embedding_table(config["vocab_size"], shape.width)
            self.encoder = Encoder(shape)
        fill(self, model_file(model, WEIGHTS), choose_precision(precision, torch.device("cpu")), bert_weights)
        self.eval()

    @torch.no_grad()
    def forward(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors, [texts, D]."""
        distinct = {text: index for index, text in enumerate(dict.fromkeys(texts))}
        rows = [encoding.ids for encoding in self.tokenizer.encode_batch_fast(list(distinct))]
        widths = [-(-len(row) // _LENGTH_STEP) * _LENGTH_STEP for row in rows]
        vectors = torch.zeros(len(rows), self.width)
        for width, group in groupby(sorted(range(len(rows)), key=widths.__getitem__), widths.__getitem__):
            for batch in torch.tensor(list(group)).split(_BATCH_TOKENS // width):
                ids = torch.tensor([rows[index] + [-1] * (width - len(rows[index])) for index in batch.tolist()])
                mask = ids >= 0
                vectors[batch] = (self.encoder(self.source_tokens(ids * mask), mask) * mask[..., None]).sum(1)
        return functional.normalize(vectors, dim=1)[[distinct[text] for text in texts]]

    def stored(self, texts: Sequence[str]) -> Tensor:
        """The same vectors, kept on disk. For training data, which is read many times."""
        key = digest(self._identity, list(texts))
        return cached_tensors("sentences", key, lambda: {"vectors": self(texts).half()})["vectors"].float()


@cache
def sentence_encoder(model: str) -> SentenceEncoder:
    return SentenceEncoder(model)
