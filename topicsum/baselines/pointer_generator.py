"""A plain pointer-generator (See et al. 2017): TWAG's decoder with no topics, writing the summary in one go."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import torch
from pydantic import PositiveInt
from torch import Tensor

from topicsum.common.model import Model, Source
from topicsum.common.pointer.decoder import Copyable, PointerConfig, PointerDecoder
from topicsum.common.pointer.encoder import BiGRU
from topicsum.common.pointer.lexicon import END, ExtendedVocabulary, commonest_words, split_words
from topicsum.common.pointer.stepper import decode_sentences
from topicsum.common.search import Decoding
from topicsum.common.settings import Settings
from topicsum.common.text.vocabulary import Vocabulary
from topicsum.common.transformer.layers import pad_ids


class PointerGeneratorConfig(Settings):
    pointer: PointerConfig = PointerConfig()
    document_tokens: PositiveInt = 400
    summary_tokens: PositiveInt = 100


class PlainPointerGenerator(Model):
    Config = PointerGeneratorConfig
    config: PointerGeneratorConfig

    def __init__(self, config: PointerGeneratorConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        self.encoder = BiGRU(config.pointer.embedding, config.pointer.hidden)
        self.decoder = PointerDecoder(config.pointer, len(vocabulary.words))

    @classmethod
    def choose_words(cls, config: PointerGeneratorConfig, corpus: Iterable[Source]) -> list[str]:
        return commonest_words((f"{source.text} {source.summary}" for source in corpus), config.pointer.words)

    @classmethod
    def create(cls, config: PointerGeneratorConfig, words: list[str]) -> Self:
        model = super().create(config, words)
        if config.pointer.glove:
            model.decoder.words.load_glove(Path(config.pointer.glove), model.vocabulary)
        return model

    def _encode(self, sources: Sequence[Source]) -> tuple[list[Tensor], list[Copyable], list[ExtendedVocabulary]]:
        texts = [split_words(source.text, self.config.document_tokens) for source in sources]
        lexicons = [ExtendedVocabulary(self.vocabulary, words) for words in texts]
        ids, mask = pad_ids(
            [lexicon.ids(words) or [END] for lexicon, words in zip(lexicons, texts, strict=True)], self.device
        )
        vectors = self.decoder.words(ids)
        states, final = self.encoder(self.decoder.dropout(vectors), mask)
        copyable = [
            self.decoder.copyable(ids[row, real], vectors[row, real], states[row, real])
            for row, real in enumerate(mask)
        ]
        return list(final[:, None]), copyable, lexicons

    def losses(self, sources: Sequence[Source]) -> dict[str, Tensor]:
        starts, copyable, lexicons = self._encode(sources)
        targets = [
            [lexicon.ids(split_words(source.summary, self.config.summary_tokens))]
            for source, lexicon in zip(sources, lexicons, strict=True)
        ]
        terms = self.decoder.losses(starts, targets, copyable)
        return {"total": torch.stack(list(terms.values())).sum()} | terms

    @torch.inference_mode()
    def write(self, sources: Sequence[Source], decoding: Decoding) -> list[str]:
        starts, copyable, lexicons = self._encode(sources)
        summaries = decode_sentences(self.decoder, starts, copyable, self.config.summary_tokens, decoding)
        return [lexicon.sentence(ids) for lexicon, (ids,) in zip(lexicons, summaries, strict=True)]
