"""Holds a decoder to its source's words. It then cannot slip in a likelier word, and has far fewer to score."""

from typing import NamedTuple

import regex
import torch
from tokenizers import Tokenizer
from torch import Tensor

from topicsum.common.text.english import REPORTING_WORDS, STOP_WORDS
from topicsum.common.text.words import inflections

_WORD = regex.compile(r"\w+")
_GLUE = """. , ; : ? ! " ' ( ) - 's 't ." ," .' ,' """
# These change what a sentence claims, so they too must come from the source.
_NEVER_FREE = frozenset(
    _WORD.findall(
        """not no never neither nor none cannot without nothing one us than more most less least only all every
        always again because despite unless until before against may might must should"""
    )
)


class Shortlist(NamedTuple):
    ids: Tensor  # [S]
    weight: Tensor  # [S, D]
    bias: Tensor  # [S]

    def logits(self, states: Tensor, size: int) -> Tensor:
        """[..., D] -> [..., V], with −∞ off the list."""
        scores = torch.nn.functional.linear(states, self.weight, self.bias)
        return scores.new_full((*scores.shape[:-1], size), -torch.inf).index_copy_(-1, self.ids, scores)


def free_tokens(tokenizer: Tokenizer) -> frozenset[int]:
    """Function words and punctuation, which any summary may use. Only whole words, so that none is pieced together."""
    forms = _forms(
        [*(word for word in STOP_WORDS - _NEVER_FREE if len(word) > 1), "a", *REPORTING_WORDS, *_GLUE.split()]
    )
    encodings = tokenizer.encode_batch_fast(forms, add_special_tokens=False)
    return frozenset(encoding.ids[0] for encoding in encodings if len(encoding.ids) == 1)


def source_tokens(tokenizer: Tokenizer, text: str) -> set[int]:
    """Those of the text's words wherever they stand in a sentence, and of their plain inflections."""
    words = set(_WORD.findall(text))
    exact = tokenizer.encode_batch_fast([text, *_forms([*words, *text.split()])], add_special_tokens=False)
    inflected = [f" {form}" for word in words if word.islower() for form in inflections(word)]
    whole = (encoding.ids for encoding in tokenizer.encode_batch_fast(inflected, add_special_tokens=False))
    return {token for encoding in exact for token in encoding.ids} | {ids[0] for ids in whole if len(ids) == 1}


def _forms(words: list[str]) -> list[str]:
    """After a space in either case, and as a text's first word."""
    capitals = {word[0].upper() + word[1:] for word in words}
    return [*capitals, *(f" {case}" for case in capitals.union(word[0].lower() + word[1:] for word in words))]
