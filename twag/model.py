"""TWAG's `paper` preset: the topic encoder, the topic predictor and a pointer-generator."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import torch
from pydantic import PositiveInt
from torch import Tensor

from topicsum.common.checkpoint import load_checkpoint, read_config, run_checkpoint
from topicsum.common.errors import InputError
from topicsum.common.files import digest
from topicsum.common.model import Model, Source
from topicsum.common.pointer.decoder import PointerConfig, PointerDecoder
from topicsum.common.pointer.lexicon import END, ExtendedVocabulary, commonest_words, split_words
from topicsum.common.pointer.stepper import decode_sentences
from topicsum.common.search import Decoding
from topicsum.common.settings import Settings
from topicsum.common.tensor_cache import cached_tensors
from topicsum.common.text.sentences import join_sentences, paragraph_offsets
from topicsum.common.text.vocabulary import Vocabulary
from topicsum.twag.detector import Detector, DetectorConfig, labelled_passages
from topicsum.twag.redundancy import without_redundancy
from topicsum.twag.scheme import load_scheme
from topicsum.twag.topic_encoder import EncodedTopics, TopicEncoder
from topicsum.twag.topic_predictor import TopicPredictor


class TWAGConfig(Settings):
    detector: str | DetectorConfig
    """Stage one's run or checkpoint. It is frozen, and stored with this model."""
    pointer: PointerConfig = PointerConfig()
    hard_topics: bool = False
    topic_tokens: PositiveInt = 400
    sentences: PositiveInt = 10
    """The most in an abstract."""
    sentence_tokens: PositiveInt = 50

    @property
    def document_tokens(self) -> int:
        assert isinstance(self.detector, DetectorConfig)
        return self.topic_tokens * len(load_scheme(self.detector.scheme).topics)


class TWAG(Model):
    Config = TWAGConfig
    config: TWAGConfig

    def __init__(self, config: TWAGConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        assert isinstance(config.detector, DetectorConfig)
        self.detector = Detector(config.detector, vocabulary).requires_grad_(False)
        self.topics = self.detector.topics[:-1]
        self.topic_encoder = TopicEncoder(config.pointer)
        self.topic_predictor = TopicPredictor(config.pointer.hidden, len(self.topics), config.hard_topics)
        self.decoder = PointerDecoder(config.pointer, len(vocabulary.words))

    @classmethod
    def choose_words(cls, config: TWAGConfig, corpus: Iterable[Source]) -> list[str]:
        return commonest_words((f"{source.text} {source.summary}" for source in corpus), config.pointer.words)

    @classmethod
    def create(cls, config: TWAGConfig, words: list[str]) -> Self:
        folder = run_checkpoint(Path(str(config.detector)))
        if not isinstance(config.detector, str) or read_config(folder).kind != "twag-detector":
            raise InputError("model.detector: give the folder of a trained twag-detector")
        detector, _ = load_checkpoint(folder, lambda _: Detector)
        model = cls(config.replace(detector=detector.config), Vocabulary(detector.vocabulary.subwords, words))
        model.detector.load_state_dict(detector.state_dict())
        if config.pointer.glove:
            model.decoder.words.load_glove(Path(config.pointer.glove), model.vocabulary)
        return model.train()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.detector.eval()
        return self

    def group(self, source: Source) -> list[list[str]]:
        """Eq. 6: the words of each topic. The entity's name opens the first that has any."""
        if source.labels:
            pairs = labelled_passages(source, self.detector.topics)
        else:
            paragraphs = [text[start:end] for text in source.passages for start, end in paragraph_offsets(text)]
            pairs = list(zip(paragraphs, (self.detector.topics[z] for z in self._detect(paragraphs)), strict=True))
        texts = [" ".join(text for text, label in pairs if label == topic) for topic in self.topics]
        if not any(texts):  # All is NOISE, which is then better than nothing.
            texts[0] = source.text
        first = next((index for index, text in enumerate(texts) if text), 0)
        texts[first] = f"{source.side} {texts[first]}"
        return [split_words(text, self.config.topic_tokens) for text in texts]

    def _detect(self, paragraphs: list[str]) -> list[int]:
        if not self.training:
            return list(self.detector.detect(paragraphs).tolist())
        key = digest(self.detector.config, self.detector.linear.weight.tolist(), paragraphs)
        return list(cached_tensors("topics", key, lambda: {"z": self.detector.detect(paragraphs)})["z"].tolist())

    def encode(self, sources: Sequence[Source]) -> tuple[EncodedTopics, list[ExtendedVocabulary]]:
        documents = [self.group(source) for source in sources]
        lexicons = [ExtendedVocabulary(self.vocabulary, [w for group in groups for w in group]) for groups in documents]
        ids = [[lexicon.ids(group) for group in groups] for lexicon, groups in zip(lexicons, documents, strict=True)]
        ids = [groups if any(groups) else [[END], *groups[1:]] for groups in ids]
        return self.topic_encoder(ids, self.decoder), lexicons

    def losses(self, sources: Sequence[Source]) -> dict[str, Tensor]:
        config, (encoded, lexicons) = self.config, self.encode(sources)
        targets = [
            [
                lexicon.ids(split_words(sentence, config.sentence_tokens))
                for sentence in source.sentences[: config.sentences] or [""]
            ]
            for source, lexicon in zip(sources, lexicons, strict=True)
        ]
        lengths = [len(sentences) for sentences in targets]
        plan = self.topic_predictor(encoded.topics, encoded.present, max(lengths) + 1)
        starts = [rows[:length] for rows, length in zip(plan.starts, lengths, strict=True)]
        terms = self.decoder.losses(starts, targets, encoded.sources) | {"stop": plan.stop_loss(lengths)}
        return {"total": torch.stack(list(terms.values())).sum()} | terms

    @torch.inference_mode()
    def write(self, sources: Sequence[Source], decoding: Decoding) -> list[str]:
        encoded, lexicons = self.encode(sources)
        plan = self.topic_predictor(encoded.topics, encoded.present, self.config.sentences)
        starts = [rows[:length] for rows, length in zip(plan.starts, plan.lengths(), strict=True)]
        abstracts = decode_sentences(self.decoder, starts, encoded.sources, self.config.sentence_tokens, decoding)
        return [
            join_sentences(without_redundancy(map(lexicon.sentence, sentences)))
            for lexicon, sentences in zip(lexicons, abstracts, strict=True)
        ]
