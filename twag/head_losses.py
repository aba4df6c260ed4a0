"""Trains the pretrained preset's heads from articles whose paragraphs are labelled.

A label is "NOISE", "DOMAIN:TOPIC", "DOMAIN:" for prose under another heading, or "?" where nothing is known.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from topicsum.common.errors import InputError
from topicsum.common.model import Source
from topicsum.common.text.embedding import SentenceEncoder
from topicsum.common.text.prose import read_sentences
from topicsum.twag.evidence import Evidence, entity_name
from topicsum.twag.heads import MOST_SENTENCES, OTHER, Heads
from topicsum.twag.scheme import NOISE, Scheme

UNKNOWN = "?"


class Lesson(NamedTuple):
    """One row, ready for every head."""

    everything: Evidence
    labels: list[str]  # of its paragraphs
    content: Evidence | None  # without NOISE
    domain: str | None
    oracles: Tensor | None  # [summary sentences, content's sentences]


def prepare(source: Source, encoder: SentenceEncoder, schemes: Mapping[str, Scheme]) -> Lesson:
    allowed = {NOISE, UNKNOWN, ":", f"{OTHER}:"}
    allowed |= {f"{name}:{topic}" for name, scheme in schemes.items() for topic in ("", *scheme.topics)}
    if wrong := sorted({label for _, label in source.labelled_passages()} - allowed):
        raise InputError(f"labels: {wrong[0]!r} is not one of {', '.join(sorted(allowed))}")
    sentences = [sentence._replace(paragraph=sentence.document) for sentence in read_sentences(source.passages)]
    entity = entity_name(source.side)
    vectors = encoder.stored([entity, *(sentence.text for sentence in sentences)])
    everything = Evidence(sentences, vectors[1:], entity, vectors[0])
    labels = [source.labels[paragraph] for paragraph in sorted({sentence.paragraph for sentence in sentences})]
    kept = [index for index, sentence in enumerate(sentences) if source.labels[sentence.paragraph] != NOISE]
    content = everything.only(kept) if kept else None
    domain = next((name for label in labels if (name := label.partition(":")[0]) not in ("", NOISE, UNKNOWN)), None)
    lines = source.sentences[:MOST_SENTENCES] if domain in schemes else []
    oracles = content.text.oracles(lines) if content and lines else None
    return Lesson(everything, labels, content, domain, oracles)


def head_losses(heads: Heads, lessons: list[Lesson], schemes: Mapping[str, Scheme]) -> dict[str, Tensor]:
    parts: dict[str, list[Tensor]] = defaultdict(list)
    for lesson in lessons:
        known = [label != UNKNOWN for label in lesson.labels]
        is_noise = torch.tensor([float(label == NOISE) for label in lesson.labels])
        losses = functional.binary_cross_entropy_with_logits(
            heads.noise_logits(lesson.everything), is_noise, reduction="none"
        )
        parts["noise"].append(losses[known])
        if lesson.content and lesson.domain:
            log_domains = heads.domain_logits(lesson.content).log_softmax(0)
            parts["domain"].append(-log_domains[heads.domain_names.index(lesson.domain)][None])
        if lesson.domain and lesson.domain in schemes:
            parts["detector"].append(_detector_losses(heads, lesson, schemes[lesson.domain]))
        for name, loss in _planning_losses(heads, lesson).items():
            parts[name].append(loss[None])
    return {name: values.mean() for name, losses in parts.items() if len(values := torch.cat(losses))}


def _detector_losses(heads: Heads, lesson: Lesson, scheme: Scheme) -> Tensor:
    own, evidence = heads.of(scheme.name), lesson.everything
    numbers = {f"{scheme.name}:{topic}": number for number, topic in enumerate(scheme.topics)}
    topics = torch.tensor([numbers.get(label, -100) for label in lesson.labels])
    labelled = topics >= 0
    losses = functional.cross_entropy(own.topic_logits(evidence), topics, reduction="none")
    return losses[labelled] + own.prior_loss(topics[labelled]) / labelled.sum().clamp_min(1)


def _planning_losses(heads: Heads, lesson: Lesson) -> dict[str, Tensor]:
    if lesson.oracles is None or lesson.content is None or lesson.domain is None:
        return {}
    evidence, own, count = lesson.content, heads.of(lesson.domain), len(lesson.oracles)
    whole, opening = heads.salience_logits(evidence).log_softmax(0).unbind(1)
    topic_of = own.detect(evidence)[evidence.paragraph_of]
    plan = own.plan(evidence, topic_of, whole.detach().exp())
    oracles = functional.normalize(lesson.oracles, p=1)
    mixtures = torch.zeros(count, len(own.identity)).index_add(1, topic_of, oracles)
    return {
        "salience": -(functional.normalize(lesson.oracles.sum(0), p=1, dim=0) @ whole + 0.5 * oracles[0] @ opening),
        "topics": -(mixtures * plan.mixtures[0, :count].clamp_min(1e-9).log()).sum(1).mean(),
        "stop": plan.stop_loss([count]),
    }
