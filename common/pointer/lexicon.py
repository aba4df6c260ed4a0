"""Whole words, their vectors, and the extended vocabulary that lets a rare word be copied."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import regex
import torch
from torch import Tensor, nn
from torch.nn import functional

from topicsum.common.data.rows import open_text
from topicsum.common.errors import InputError, blame
from topicsum.common.files import require_file
from topicsum.common.text.sentences import close_sentence
from topicsum.common.text.vocabulary import Vocabulary
from topicsum.common.text.words import CJK
from topicsum.common.transformer.layers import embedding_table

PAD, UNKNOWN, BEGIN, END = range(4)
_SPECIAL = ["<pad>", "<unk>", "<s>", "</s>"]
_NEIGHBOURS = 5  # on each side

_WORD = regex.compile(rf"[{CJK}]|\d+(?:[.,:]\d+)+|['’]s\b|[\w--[{CJK}]]+(?:-\w+|['’](?!s\b)\w+)*|\S", regex.V1)
_TIGHT = regex.compile(rf" (?=[,.;:!?%)\]”{CJK}，。]|['’]s\b)|(?<=[(\[$“{CJK}，。]) ")


def split_words(text: str, limit: int | None = None) -> list[str]:
    return [match[0] for match in islice(_WORD.finditer(text), limit)]


def commonest_words(texts: Iterable[str], size: int) -> list[str]:
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(split_words(text.lower()))
    # A word seen once is left out, so that the model learns to copy.
    return _SPECIAL + [word for word, count in counts.most_common(size - len(_SPECIAL)) if count > 1]


class ExtendedVocabulary:
    """The vocabulary, followed by one document's own unknown words."""

    def __init__(self, vocabulary: Vocabulary, source_words: Sequence[str]) -> None:
        self._vocabulary = vocabulary
        self._extra = list(dict.fromkeys(w for w in map(str.lower, source_words) if w not in vocabulary.word_ids))
        self._extra_ids = {word: index for index, word in enumerate(self._extra, len(vocabulary.words))}
        self._spelling = {word.lower(): word for word, _ in reversed(Counter(source_words).most_common())}

    def ids(self, words: Iterable[str]) -> list[int]:
        known = self._vocabulary.word_ids
        return [known.get(word, self._extra_ids.get(word, UNKNOWN)) for word in map(str.lower, words)]

    def sentence(self, ids: Sequence[int]) -> str:
        """As text, with each word spelled as the source mostly spells it."""
        known = self._vocabulary.words
        words = [known[index] if index < len(known) else self._extra[index - len(known)] for index in ids]
        text = _TIGHT.sub("", " ".join(self._spelling.get(word, word) for word in words))
        return close_sentence(text[0].upper() + text[1:]) if text else ""


class WordVectors(nn.Module):
    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.table = embedding_table(size, width)
        self.table.weight.data *= 10  # about the size of GloVe's

    def forward(self, ids: Tensor) -> Tensor:
        """[..., N] extended ids -> [..., N, width]. An unknown word gets the mean of its ten neighbours."""
        known = (ids < self.table.num_embeddings) & (ids > UNKNOWN)
        vectors = self.table(ids * known) * known[..., None]
        rows, places = (~known & (ids != PAD)).nonzero(as_tuple=True)
        around = rows[:, None], places[:, None] + torch.arange(2 * _NEIGHBOURS + 1, device=ids.device)
        near = functional.pad(ids * known, (_NEIGHBOURS, _NEIGHBOURS))[around]  # [unknown, 11], PAD where not known
        total = (self.table(near) * (near != PAD)[..., None]).sum(1)
        return vectors.index_put((rows, places), total / (near != PAD).sum(1, keepdim=True).clamp_min(1))

    @torch.no_grad()
    def load_glove(self, path: Path, vocabulary: Vocabulary) -> None:
        require_file(path)
        width, found = self.table.embedding_dim, 0
        with open_text(path) as file:
            for number, line in enumerate(file, 1):
                word, _, rest = line.strip().partition(" ")
                if word in vocabulary.word_ids and len(values := rest.split()) == width:
                    with blame(f"{path}, line {number}", "not a word and its numbers", ValueError):
                        self.table.weight[vocabulary.word_ids[word]] = torch.tensor([float(value) for value in values])
                    found += 1
        if not found:
            raise InputError(f"{path}: no line has a known word and {width} numbers; check model.pointer.embedding")
