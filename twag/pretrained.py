"""TWAG's `pretrained` preset: heads on a sentence encoder plan the abstract, and a pretrained decoder writes it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Self

import regex
import torch
from pydantic import PositiveInt
from torch import Tensor

from common.errors import InputError
from common.model import Source
from common.search import Decoding
from common.text.embedding import ENGLISH, sentence_encoder
from common.text.prose import Sentence, read_sentences
from common.text.sentences import ends_sentence, join_sentences, split_sentences
from common.text.vocabulary import Vocabulary
from common.transformer.decoder import Memory
from common.transformer.layers import MASKED
from common.transformer.seq2seq import Seq2Seq, Seq2SeqConfig
from twag.evidence import Evidence, entity_name
from twag.head_losses import Lesson, head_losses, prepare
from twag.heads import MOST_SENTENCES, Heads
from twag.outline import Outline, Step, TopicModel, make_outline
from twag.redundancy import is_redundant
from twag.scheme import Scheme, load_scheme

_SHARPNESS = 1.0  # the weight of log q_t in the attention logits
_FOCUS = 5.0  # added to the logits of the sentence that a step starts from
_REMEMBERED_TOKENS = 60  # of the earlier sentences
_SHORTEST, _LONGEST = 8, 90  # tokens in a sentence
_LESSONS_KEPT = 4096


class PretrainedTWAGConfig(Seq2SeqConfig):
    backbone: str = "facebook/bart-large-cnn"
    frozen: bool = True
    encoder: str = ENGLISH
    encoder_width: PositiveInt = 384
    schemes: list[str | Scheme] = ["film", "company", "animal"]


class PretrainedTWAG(Seq2Seq):
    Config = PretrainedTWAGConfig
    config: PretrainedTWAGConfig

    def __init__(self, config: PretrainedTWAGConfig, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary)
        self.schemes = {scheme.name: scheme for scheme in map(load_scheme, config.schemes)}
        self.heads = Heads(config.encoder_width, list(self.schemes.values()))
        self._lesson = lru_cache(_LESSONS_KEPT)(self._prepare)

    @classmethod
    def create(cls, config: Seq2SeqConfig, words: list[str]) -> Self:
        assert isinstance(config, PretrainedTWAGConfig)
        return super().create(config.replace(schemes=[load_scheme(scheme) for scheme in config.schemes]), words)

    def to(self, *where: object, **options: object) -> Self:
        """The heads read what the CPU's sentence encoder gives, so they stay beside it."""
        self.backbone.to(*where, **options)  # type: ignore[call-overload]
        self.heads.float()
        return self

    def outline(
        self,
        sentences: Sequence[Sentence],
        side: str,
        domain: str | None = None,
        topic_model: TopicModel | None = None,
        most: int = MOST_SENTENCES,
    ) -> Outline:
        if domain is not None and str(domain).lower() not in self.heads.domain_names:
            raise InputError(f"domain: {domain!r} is not one of {', '.join(self.heads.domain_names)}")
        entity = entity_name(side)
        vectors = sentence_encoder(self.config.encoder)([entity, *(sentence.text for sentence in sentences)])
        evidence = Evidence(sentences, vectors[1:], entity, vectors[0] * bool(entity))
        return make_outline(self.heads, self.schemes, evidence, domain and domain.lower(), topic_model, most)

    def encode_groups(self, sentences: Sequence[Sentence], steps: Sequence[Step]) -> tuple[Memory, list[Tensor]]:
        """Each topic's sentences, encoded on their own; and each step's attention bias [N]."""
        states, owners = [], []  # for each token, the step whose sentence it is from
        for topic in dict.fromkeys(step.topic for step in steps):
            pieces = [
                (number, self.tokenize(sentences[step.anchor].spoken, 2 * _LONGEST, continued=bool(place)))
                for place, (number, step) in enumerate(pair for pair in enumerate(steps) if pair[1].topic == topic)
            ]
            ids = self.framed([token for _, tokens in pieces for token in tokens][: self.config.document_tokens - 2])
            states.append(self.encode_ids([ids]).states)
            inner = [number for number, tokens in pieces for _ in tokens][: len(ids) - 2]
            owners += [-1 - pieces[0][0], *inner, -1 - pieces[0][0]]
        owner = torch.tensor(owners)
        is_frame, owner = owner < 0, torch.where(owner < 0, -1 - owner, owner)
        topic_of = torch.tensor([step.topic for step in steps])[owner]
        biases = []
        for number, step in enumerate(steps):
            weights = step.mixture.clamp_min(1e-3).log()
            bias = _SHARPNESS * (weights - weights[step.topic]).clamp_max(0)[topic_of] - _FOCUS
            own = torch.where(is_frame, topic_of == step.topic, owner == number)
            biases.append(bias.masked_fill((owner < number) & ~is_frame, MASKED).masked_fill(own, 0).to(self.device))
        return self.plain_memory(torch.cat(states, 1), biases[0].view(1, 1, 1, -1)), biases

    @torch.inference_mode()
    def write_steps(self, sentences: Sequence[Sentence], steps: Sequence[Step], decoding: Decoding) -> Iterator[str]:
        """A sentence for each step, written after the earlier ones. It is empty where it would repeat one."""
        memory, biases = self.encode_groups(sentences, steps)
        decoding = decoding.replace(min_tokens=0, max_tokens=_LONGEST)
        written: list[str] = []
        for step, bias in zip(steps, biases, strict=True):
            anchor = sentences[step.anchor].spoken
            source = Source([anchor], enough=lambda text: len(split_sentences(text)) > 1, min_tokens=_SHORTEST)
            earlier = self.tokenize(join_sentences(written[-1:]), _REMEMBERED_TOKENS * 3)
            (ids,) = self.continue_from(earlier, [source], [replace(memory, bias=bias.view(1, 1, 1, -1))], decoding)
            text = next(iter(split_sentences(self.detokenize(ids))), "")
            text = text if ends_sentence(text) and is_redundant(text, [anchor]) else anchor
            written += [] if (repeats := is_redundant(text, written)) else [text]
            yield "" if repeats else text

    def with_name(self, sentence: str, side: str, domain: str) -> str:
        """An opening sentence, with the entity's name in place of "The film"."""
        if not side or domain not in self.schemes or not self.schemes[domain].nouns:
            return sentence
        nouns = "|".join(map(regex.escape, self.schemes[domain].nouns))
        subject = (
            rf"^(?:The|This) (?:{nouns})(?='s | (?:was|is|has|had|[a-z]+ed|stars|tells|follows|began|grew|made)\b)"
        )
        return regex.sub(subject, lambda _: entity_name(side), sentence)

    def write(self, sources: Sequence[Source], decoding: Decoding) -> list[str]:
        abstracts = []
        for source in sources:
            if not (sentences := read_sentences(source.passages)):
                abstracts.append("")
                continue
            outline = self.outline(sentences, source.side)
            first, *rest = self.write_steps(sentences, outline.steps[: outline.planned], decoding)
            abstracts.append(join_sentences([self.with_name(first, source.side, outline.domain), *filter(None, rest)]))
        return abstracts

    def losses(self, sources: Sequence[Source]) -> dict[str, Tensor]:
        lessons = [self._lesson(replace(s, passages=tuple(s.passages), labels=tuple(s.labels))) for s in sources]
        terms = head_losses(self.heads, lessons, self.schemes)
        taught = [
            (source, lesson) for source, lesson in zip(sources, lessons, strict=True) if lesson.oracles is not None
        ]
        if taught and not self.config.frozen:
            terms["nll"] = torch.stack([self._writing_loss(*pair) for pair in taught]).mean().cpu()
        return {"total": torch.stack(list(terms.values())).sum()} | terms

    def _prepare(self, source: Source) -> Lesson:
        return prepare(source, sentence_encoder(self.config.encoder), self.schemes)

    def _writing_loss(self, source: Source, lesson: Lesson) -> Tensor:
        """Teacher forcing, with each sentence attending by the topics of the source sentences that it overlaps."""
        assert lesson.content and lesson.domain and lesson.oracles is not None
        heads, evidence = self.heads.of(lesson.domain), lesson.content
        topic_of = heads.detect(evidence)[evidence.paragraph_of]
        mixtures = torch.zeros(len(lesson.oracles), len(heads.identity)).index_add(1, topic_of, lesson.oracles)
        anchors = lesson.oracles.argmax(1).tolist()
        steps = [
            Step(mixture, int(topic_of[anchor]), anchor) for mixture, anchor in zip(mixtures, anchors, strict=True)
        ]
        memory, biases = self.encode_groups(evidence.text.sentences, steps)
        lines = source.sentences[: len(steps)]
        sizes = [len(self.tokenize(line, self.config.summary_tokens, bool(n))) for n, line in enumerate(lines)]
        rows = [bias for bias, size in zip(biases, sizes, strict=True) for _ in range(size)]
        target = replace(source, summary=" ".join(lines))
        count = len(self.summary_ids(target)) - 1
        rows = ([biases[0]] * (len(self.architecture.prefix) - 1) + rows + [biases[-1]] * count)[:count]
        return self.predict_summaries([target], replace(memory, bias=torch.stack(rows)[None, None])).loss
