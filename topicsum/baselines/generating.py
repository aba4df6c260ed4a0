"""Any transformers seq2seq model, run by its own `generate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from topicsum.common.data.dataset import Example
from topicsum.common.errors import blame
from topicsum.common.hub import transformers_folder
from topicsum.common.search import Decoding
from topicsum.common.text.words import first_words
from topicsum.common.transformer.loading import choose_device
from topicsum.reading.documents import read_documents

_LONGEST_INPUT = 1024  # tokens, for a tokenizer that names no limit
_TOKENS_A_WORD = 1.5
_OPTION_NAMES = {
    "beam": "num_beams",
    "length_penalty": "length_penalty",
    "min_tokens": "min_new_tokens",
    "max_tokens": "max_new_tokens",
}


@dataclass(frozen=True)
class Generating:
    name: str
    with_side: bool = False
    words: int | None = None
    decoding: Decoding | None = None
    device: str | None = None

    def load(self) -> None:
        self._parts  # noqa: B018

    def __call__(self, examples: Sequence[Example]) -> list[str]:
        tokenizer, model = self._parts
        limit = min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", _LONGEST_INPUT))
        texts = []
        for example in examples:  # Padding a batch makes `generate` slower on a CPU.
            text = model_input(example, self.with_side)
            inputs = tokenizer(text, truncation=True, max_length=limit, return_tensors="pt").to(model.device)
            with torch.inference_mode():
                ids = model.generate(inputs["input_ids"], attention_mask=inputs["attention_mask"], **self._options())
            texts.append(tokenizer.decode(ids[0], skip_special_tokens=True).strip())
        return [first_words(text, self.words) if self.words else text for text in texts]

    def _options(self) -> dict[str, Any]:
        given = self.decoding.model_dump(exclude_unset=True) if self.decoding else {}
        options = {theirs: given[ours] for ours, theirs in _OPTION_NAMES.items() if ours in given}
        if "block_trigrams" in given:
            options["no_repeat_ngram_size"] = 3 if given["block_trigrams"] else 0
        if self.words:
            options |= dict.fromkeys(("min_new_tokens", "max_new_tokens"), int(_TOKENS_A_WORD * self.words) + 5)
        return options

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        folder = transformers_folder(self.name)
        with blame(self.name, "not a transformers seq2seq model", OSError, ValueError):
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model = AutoModelForSeq2SeqLM.from_pretrained(folder, use_safetensors=True, trust_remote_code=False)
        return tokenizer, model.to(choose_device(self.device))


def model_input(example: Example, with_side: bool) -> str:
    texts = [document.text for document in read_documents(example.documents)]
    return " ".join(" ".join([*(example.side if with_side else ()), *texts]).split())
