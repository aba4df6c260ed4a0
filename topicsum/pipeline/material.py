"""One call's input, read. What costs time is worked out on first use."""

from functools import cached_property

import torch
from torch import Tensor

from topicsum.common.media.encoder import ImageEncoder
from topicsum.common.model import Source
from topicsum.common.text.embedding import ENGLISH, MULTILINGUAL, SentenceEncoder, sentence_encoder
from topicsum.common.text.features import SentenceFeatures
from topicsum.common.text.language import detect_language
from topicsum.common.text.prose import read_sentences
from topicsum.common.text.words import count_words
from topicsum.reading.documents import Documents, read_documents
from topicsum.reading.sides import Sides, read_side
from topicsum.summary import Span


class Material:
    def __init__(self, documents: Documents, side: Sides, image_encoder: ImageEncoder) -> None:
        self.documents = read_documents(documents)
        self.side = read_side(side, image_encoder)
        self.image_encoder = image_encoder
        self.texts = [document.text for document in self.documents]
        self.language = detect_language("\n".join(self.texts))
        self.sentences = read_sentences(self.texts, self.language)
        self.words = sum(map(count_words, self.texts))

    @property
    def sentence_encoder(self) -> SentenceEncoder:
        return sentence_encoder(ENGLISH if self.language == "en" else MULTILINGUAL)

    @cached_property
    def features(self) -> SentenceFeatures:
        return SentenceFeatures(self.sentences, self.sentence_encoder([sentence.text for sentence in self.sentences]))

    @cached_property
    def pictures(self) -> Tensor | None:
        crops = [picture.crop for picture in self.side.pictures]
        with torch.inference_mode(False):
            return self.image_encoder.encode(crops) if crops else None

    def whole_source(self) -> Source:
        return Source(self.texts, self.side.text, self.pictures)

    def span(self, index: int) -> Span:
        sentence = self.sentences[index]
        return self.documents[sentence.document].span(sentence.document, sentence.start, sentence.end)
